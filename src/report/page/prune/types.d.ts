// The serde form of `Pruning` in audit/src/prune/report.rs, and what src/report/html.rs adds to it.

interface Pruning {
  tool_count: number;
  server_count: number;
  model: string;
  total_tokens: number;
  tokens_saved: number;
  threshold: number;
  servers: CoveredServer[];
  groups: { keep: string; why: string }[];
  drops: DroppedTool[];
  held: { id: string; covered_by: string; why: KeepReason }[];
  pairs: Pair[];
  families: Family[];
  recall: { shared: number; before: Share | null; after: Share | null; better: unknown[]; worse: unknown[] } | null;
  tools: Compared[];
}

type KeepReason =
  | "keep"
  | "plan"
  | "preferred"
  | "instance"
  | "deprecated"
  | "no_schema"
  | "read_only"
  | "destructive"
  | "arguments"
  | "stateful"
  | "chain";
type Share = { percent: number };
type DroppedTool = { id: string; replacement: string; tokens: number; lost_parameters: string[] };
type Family = { members: string[]; varying: string[]; tokens: number };
type Parameter = { name: string; type: string; required: boolean };
type Compared = { id: string; server: string; name: string; description: string; parameters: Parameter[] };

interface CoveredServer {
  server: string;
  by: string[];
  tool_count: number;
  covered: number;
  dropped: number;
  tokens: number;
  lost: string[];
  unsure: string[];
  lost_parameters: string[];
  identical: boolean;
}

interface Pair {
  a: string;
  b: string;
  relation: "duplicate" | "subsumed" | "analog";
  confidence: number;
  reasons: string[];
  confusable: boolean;
}

/** A pair with what became of it. `left` is the tool that goes, or could. */
interface Outcome {
  pair: Pair;
  left: string;
  right: string;
  kind: "drop" | "held" | "unsure" | "confusable" | "analog" | "moot";
  note: string;
  tokens: number;
}
