// What `globals.js` adds to the engine, and the parts of the engine that TypeScript does not know.

/** A value of the script's, which can be anything. */
type ScriptValue = any;

type Returned = { text: string | null; has_gaps: boolean; has_lost_calls?: boolean };
type Thrown = { stage: string; message: string; line: number | null };
/** How the script ended, as the parent is told. */
type Ending = { returned?: Returned; threw?: Thrown } | ("out_of_memory" & { returned?: undefined });
type OpenCall = { id: string; resolve(value: unknown): void; reject(error: unknown): void; error: Error };

declare var call: (id: string, values?: unknown) => Promise<unknown>;
declare var setTimeout: (callback: (...values: unknown[]) => unknown, delay: number, ...values: unknown[]) => number;
declare var clearTimeout: (number: number) => void;
declare var console: Record<string, (...values: unknown[]) => void>;
declare var performance: { now(): number };
declare var __noteRejection: (promise: Promise<unknown>, reason: unknown, isHandled: boolean) => unknown;
declare var InternalError: ErrorConstructor;

interface JSON {
  rawJSON(text: string): unknown;
}

interface BigInt {
  toJSON(): unknown;
}
