// The serde form of `Audit` in audit/src/report.rs, as far as the page reads it.

interface Audit {
  rules_dated: string;
  session: { steps: number; searches: number };
  models: ModelTax[];
  servers: { name: string; tool_count: number }[];
  tools: ToolTax[];
  rules: RuleCount[];
  findings: Finding[];
  baseline: Changes | null;
}

type Parts = Record<"description" | "parameter_prose" | "enums" | "structure", number>;
type Severity = "error" | "warning" | "note";

interface ModelTax {
  model: string;
  provider: string;
  total_tokens: number;
  overhead_tokens: number;
  parts: Parts;
  context_window: number;
  context_percent: number;
  session: {
    all_listed: Spend;
    with_search: Spend;
    break_even_tokens: number;
    break_even_tools: number;
    search_pays: boolean;
  };
}

interface Spend {
  tokens: number;
  uncached_cost: number | null;
  cached_cost: number | null;
}

interface ToolTax {
  id: string;
  server: string;
  name: string;
  description: string;
  tokens_by_model: number[];
  parts: Parts;
}

interface RuleCount {
  name: string;
  severity: Severity;
  summary: string;
  why: string;
  findings: number;
  tools: number;
  saving: number;
}

interface Finding {
  rule: string;
  severity: Severity;
  tool: string;
  parameter: string | null;
  message: string;
  fix: string | null;
  saving: number | null;
}

interface Changes {
  model: string;
  before: number;
  after: number;
  tools: { id: string; change: "grew" | "shrank" | "came" | "went"; before: number; after: number }[];
}
