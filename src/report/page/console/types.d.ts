// The replies of src/http/api/, as far as the console reads them.

interface Servers {
  model: string;
  overhead_tokens: number;
  servers: ServerStatus[];
}

interface ServerStatus {
  name: string;
  state: "ok" | "starting" | "down" | "needs_login" | "disabled" | "file";
  protocol: string | null;
  tools: number;
  hidden: number;
  tokens: number;
  instruction_tokens: number;
  error: string | null;
  remedy: string | null;
}

interface Listed {
  tools: DirectTool[];
  prompts: ListedItem[];
  resources: ListedItem[];
}

type DirectTool = { name: string; id: string; calls: number | null };
type ListedItem = { server: string; name: string; title: string | null; description: string | null };

interface Approvals {
  waiting: WaitingCall[];
  always: StandingApproval[];
}

type WaitingCall = { code: string; token: string | null; question: string };
type StandingApproval = { id: string; token: string | null; allowed: string; holds: boolean };

/** `/v1/find` with `explain`. */
interface Search {
  match: "strong" | "weak" | "none";
  tools: FoundTool[];
  next_offset: number | null;
  answer: string;
  answer_tokens: number;
  catalog_tokens: number;
  evidence: { cosine: number | null; coverage: number; words: number; unknown: string[] };
  definitions?: unknown[];
  loaded_tokens?: number;
  content?: unknown[];
  output?: unknown;
}

interface FoundTool {
  id: string;
  form: "definition" | "signature" | "line" | "twin";
  score: number;
  why: {
    share: number;
    bm25f: number;
    lent: number;
    phrase?: string | null;
    named: "id" | "name" | "typo" | "prefix" | null;
    terms: { term: string; field: string }[];
    /** The ranking's other voters. */
    [part: string]: unknown;
  };
}

interface Start {
  tools: { name: string; description?: string }[];
  tool_count: number;
}

/** What the URL holds. A field that it lacks is empty. */
type Address = Record<"view" | "query" | "server" | "format" | "dialect" | "max_tokens" | "offset" | "tax_model" | "tax_server", string>;

// Not in every browser, nor in TypeScript's library.
interface JSON {
  rawJSON?: (text: string) => unknown;
}
