// The serde form of `Audit` in audit/src/report.rs, as far as the page reads it.

interface Audit {
  rules_dated: string;
  deferred_tool_count: number;
  session: { steps: number; searches: number };
  models: ModelTax[];
  servers: { server: string; tool_count: number }[];
  tools: ToolTax[];
  rules: RuleCount[];
  findings: Finding[];
  baseline: Changes | null;
  usage?: Usage;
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
  tokens_by_model: Record<string, number>;
  parts: Parts;
}

interface RuleCount {
  name: string;
  severity: Severity;
  summary: string;
  why: string;
  finding_count: number;
  tool_count: number;
  saving_o200k_tokens: number;
}

interface Finding {
  rule: string;
  severity: Severity;
  tool: string;
  parameter: string | null;
  message: string;
  fix: string | null;
  saving_o200k_tokens: number | null;
}

interface Changes {
  model: string;
  before: number;
  after: number;
  tools: { id: string; change: "grew" | "shrank" | "came" | "went"; before: number; after: number }[];
}

interface Usage {
  days: number;
  sessions: number;
  searches: number;
  calls: number;
  saving: { all_listed: number; with_search: number; saved: number };
  never_called: { tool_count: number; tokens: number };
  never_found: { tool_count: number; tokens: number };
  empty_searches: Miss[];
  unknown_ids: Miss[];
  tools: ToolUse[];
}

interface Miss {
  text: string;
  count: number;
}

interface ToolUse {
  id: string;
  tokens: number;
  found: number;
  calls: number;
  found_not_called: number;
  called_wrongly: number;
  not_recovered: number;
}
