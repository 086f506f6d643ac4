// The serde form of `Pruning` in audit/src/prune/report.rs, and what src/report/compared.rs adds to it.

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
type Family = { members: string[]; varying: string[]; tokens: number };
type Parameter = { name: string; type: string; required: boolean; constraints?: string; description?: string };

interface Compared {
  id: string;
  server: string;
  name: string;
  description: string;
  hints?: string;
  parameters: Parameter[];
  is_cut?: boolean;
}

interface DroppedTool extends Pick<Pair, "relation" | "confidence" | "reasons"> {
  id: string;
  replacement: string;
  tokens: number;
  lost_parameters: string[];
  planned: boolean;
}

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
  /** Null if only a plan pairs the two. */
  relation: "duplicate" | "subsumed" | "analog" | null;
  confidence: number;
  reasons: string[];
  confusable: boolean;
  access_differs: boolean;
}

/** A pair with what became of it. `left` is the tool that goes, or could. */
interface Outcome {
  pair: Pair;
  left: string;
  right: string;
  kind: "drop" | "planned" | "held" | "unsure" | "confusable" | "analog" | "moot";
  note: string;
  tokens: number;
}
