// The serde form of `Audit` in audit/src/report.rs, as far as the page reads it.

interface Audit {
  rules_dated: string;
  deferred_tool_count: number;
  session: SessionAssumptions;
  models: ModelTax[];
  servers: ServerTax[];
  tools: ToolTax[];
  only_rules?: Rule[];
  rules: RuleCount[];
  findings: Finding[];
  fixes: Fix[];
  fixed?: Fix[];
  baseline: BaselineDiff | null;
  usage?: UsageReport;
}

/** The model and the server that the page shows. */
interface AuditChoice {
  /** Of that server, or of all. */
  audit: Audit;
  /** A place in `audit.models`. */
  model: number;
  /** Empty for all. */
  server: string;
  tax: ModelTax;
  tokens: (item: ToolTax | ServerTax) => number;
}

type TokenParts = Record<"description" | "parameter_prose" | "enums" | "structure", number>;
type Severity = "error" | "warning" | "note";

interface ModelTax {
  model: string;
  provider: string;
  total_tokens: number;
  overhead_tokens: number;
  instruction_tokens: number;
  parts: TokenParts;
  context_window: number;
  context_percent: number;
  session: SessionCost;
}

type SessionAssumptions = Record<"steps" | "searches" | "context_tokens" | "answer_tokens", number>;

interface SessionCost {
  all_listed: InputCost;
  with_search: InputCost;
  break_even_tokens: number;
  break_even_tools: number;
  search_pays: boolean;
  search_pays_cached: boolean;
}

interface InputCost {
  requests: number;
  tokens: number;
  cached_equivalent_tokens: number;
  cached_equivalent_slope: number;
  uncached_cost: number | null;
  cached_cost: number | null;
}

interface ServerTax {
  server: string;
  tool_count: number;
  tokens: number;
  tokens_by_model: Record<string, number>;
  instruction_tokens: number;
}

interface ToolTax {
  id: string;
  server: string;
  name: string;
  description: string;
  tokens_by_model: Record<string, number>;
  parts: TokenParts;
  other_parts: number[][];
}

interface Rule {
  name: string;
  severity: Severity;
  summary: string;
  why: string;
}

interface RuleCount extends Rule {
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

interface Fix {
  tool: string;
  is_safe: boolean;
  changes: string[];
  saving_by_model: Record<string, number>;
  diff: string;
}

interface BaselineDiff {
  model: string;
  before: number;
  after: number;
  instructions_before: number;
  instructions_after: number;
  tools: { id: string; server: string; change: "grew" | "shrank" | "came" | "went"; before: number; after: number }[];
  other_models?: BaselineDiff[];
}

interface UsageReport {
  days: number;
  sessions: number;
  searches: number;
  calls: number;
  saving: TokenSaving;
  cached_saving: TokenSaving;
  empty_searches: FailedLookup[];
  unknown_ids: FailedLookup[];
  tools: ToolUsage[];
}

type TokenSaving = Record<"all_listed" | "with_search" | "saved", number>;

interface FailedLookup {
  text: string;
  count: number;
}

interface ToolUsage {
  id: string;
  tokens: number;
  found: number;
  calls: number;
  found_not_called: number;
  called_wrongly: number;
  not_recovered: number;
}

/** A model and a server by their names. Empty ones are the first model and all servers. */
type NamedChoice = Record<"model" | "server", string>;
