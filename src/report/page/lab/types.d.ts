// The serde form of `LabReport` in src/lab/report.rs.

interface LabReport {
  model: string;
  unfinished: string[];
  variants: LabVariant[];
  tasks: LabTask[];
}

interface LabVariant {
  name: string;
  setup: string;
  succeeded: number;
  success: { percent: number; low: number; high: number };
  first_try: number;
  had_error: number;
  recovered: number;
  against_baseline: { better: string[]; worse: string[]; p_value: number } | null;
  failures: { found_not_called: number; called_wrongly: number; not_recovered: number };
  billed: { requests: number; input_tokens: number; output_tokens: number; estimated_requests: number };
  cost: number | null;
}

type LabTask = { id: string; request: string; trials: LabTrial[] };
type LabTrial = { failure: string | null; turns: LabTurn[] };

interface LabTurn {
  user?: string;
  model?: { text: string; calls: { name: string; arguments: unknown }[] };
  results?: { text: string; is_error: boolean }[];
}
