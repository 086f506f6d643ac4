// Gives a script `call`, `console` and timers, and gives engine.rs its hooks. messages.rs has the protocol.
// Nothing here is trusted: the parent enforces every limit and rule.
/**
 * @param {(line: string) => void} sendLine
 * @param {number} now
 * @param {number} seed
 * @param {number} maxTimers
 */
(sendLine, now, seed, maxTimers) => {
  const { parse, stringify, rawJSON } = JSON;
  /** @type {(key: string, value: unknown) => unknown} */
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  // Once the script has its outcome, nothing else is sent.
  /** @type {Ending | undefined} */
  let outcome;
  /** @param {unknown} event */
  const send = (event) => {
    if (!outcome || event === outcome) sendLine(stringify(event, wellFormed));
  };

  // Numbers that a float would change keep their digits: integers as BigInt, and others as this.
  class LongNumber extends Number {
    #digits;
    /** @param {string} digits */
    constructor(digits) {
      super(digits);
      this.#digits = digits;
    }
    toString() {
      return this.#digits;
    }
    toJSON() {
      return rawJSON(this.#digits);
    }
  }
  BigInt.prototype.toJSON = function () {
    return rawJSON(String(this));
  };
  /** @param {unknown} value */
  const isUnsafe = (value) => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  /** @param {string} text */
  const significantDigits = (text) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  /** @type {(key: string, value: unknown, ...context: ScriptValue[]) => unknown} */
  const keepDigits = (_, value, { source }) => {
    if (typeof value !== "number") return value;
    if (isUnsafe(value)) return /^-?\d+$/.test(source) ? BigInt(source) : new LongNumber(source);
    return significantDigits(source) === significantDigits(String(value)) ? value : new LongNumber(source);
  };
  const mayHaveLongNumber = /\d[\d.]{15}|\d[eE][+-]?\d\d/;
  /** @type {JSON["parse"]} */
  JSON.parse = (text, reviver) => parse(text, reviver ?? (mayHaveLongNumber.test(text) ? keepDigits : undefined));

  // A replay has to take the same course, so time and chance come from the parent. Each reading of the clock
  // moves it a little, or a loop that waits for it would never end.
  const readClock = () => Math.floor((now += 0.001));
  Date.now = readClock;
  globalThis.Date = new Proxy(Date, {
    construct: (real, parts, target) => Reflect.construct(real, parts.length ? parts : [readClock()], target),
    apply: (real) => new real(readClock()).toString(),
  });
  globalThis.performance = { now: readClock };
  Math.random = () => {
    // Mulberry32.
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };

  // JSON.stringify would write each of these as {}.
  /** @param {unknown} value */
  const plain = (value) => {
    if (typeof value !== "object") return wellFormed("", value);
    if (value instanceof Promise) throw new TypeError("a value is still a promise; use await or Promise.all");
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || value instanceof Iterator) return [...value];
    return value instanceof Error ? String(value) : value;
  };
  /** @type {(key: string, value: unknown) => unknown} */
  const asArgument = (key, value) => {
    if (isUnsafe(value) || Number.isNaN(value)) {
      throw new RangeError(`"${key}" is ${value}, which is not exact; write a large integer as a BigInt, such as 123n`);
    }
    return plain(value);
  };
  let hasGaps = false;
  /** @type {(key: string, value: unknown) => unknown} */
  const asOutput = (_, value) => {
    hasGaps ||= value === undefined || Number.isNaN(value);
    return plain(value);
  };
  /** @param {unknown} value */
  const show = (value) => {
    const text = typeof value === "object" && !(value instanceof Error) ? stringify(value, asOutput) : String(value);
    hasGaps ||= /^(\[\]|\{\}|null|)$|undefined|NaN|\[object Object\]/.test(text);
    return text;
  };
  /** @param {unknown[]} values */
  const log = (...values) => send({ log: values.map(show).join(" ") });
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  class CallError extends Error {}
  /** @type {[Map<number, OpenCall>, Map<number, () => Promise<unknown>>, Map<Promise<unknown>, unknown>]} */
  const [calls, timers, unhandled] = [new Map(), new Map(), new Map()];
  let requests = 0;
  globalThis.call = (id, values) => {
    if (typeof id !== "string") throw new TypeError('call takes an id and arguments: call("server__tool", {})');
    const json = typeof values === "string" ? values : stringify(values ?? {}, asArgument);
    // Made now, while the stack has the script's line.
    const [number, error] = [requests++, new CallError()];
    send({ call: { number, id, arguments: json ?? "null" } });
    return new Promise((resolve, reject) => calls.set(number, { id, resolve, reject, error }));
  };
  globalThis.setTimeout = (callback, delay, ...values) => {
    const number = requests++;
    timers.set(number, async () => callback(...values));
    send({ timer: { number, milliseconds: Math.max(delay | 0, 0) } });
    return number;
  };
  globalThis.clearTimeout = (number) => void timers.delete(number);
  globalThis.__noteRejection = (promise, reason, isHandled) =>
    isHandled ? unhandled.delete(promise) : unhandled.set(promise, reason);

  /** @type {WeakMap<Error, string>} */
  const failedIds = new WeakMap();
  /** @param {ScriptValue} error */
  const describe = (error) => {
    if (failedIds.has(error)) return { stage: "calling", message: `${failedIds.get(error)} failed: ${error.message}` };
    return { stage: error instanceof ReferenceError ? "naming" : "running", message: show(error) };
  };
  /** @type {Ending | undefined} */
  let ending;
  /** @type {(error: ScriptValue, stage?: string) => void} */
  const fail = (error, stage) => {
    // The engine throws null when it has no room even for an error.
    if (error === null || (error instanceof InternalError && /memory|too long/.test(error.message))) {
      ending = "out_of_memory";
      return;
    }
    const line = Number(/[( ]script:(\d+)/.exec(error?.stack)?.[1]) || null;
    ending = { threw: { ...describe(error), line, ...(stage && { stage }) } };
  };
  /** @param {unknown} [value] */
  const finish = (value) => {
    ending = { returned: { text: value === undefined ? null : show(value), has_gaps: hasGaps } };
  };

  // Calls that the script did not await still finish, and their errors are not lost.
  const findOutcome = () => {
    if (ending?.returned && calls.size > 0) return undefined;
    if (ending?.returned && unhandled.size > 0) fail(unhandled.values().next().value);
    return ending;
  };

  /** @param {() => Promise<unknown>} script */
  const run = async (script) => {
    const value = await script();
    finish(typeof value === "function" ? await value() : value);
  };

  return {
    /** @type {(script: () => Promise<unknown>, isDryRun: boolean) => void} */
    start: (script, isDryRun) => void (isDryRun ? finish() : run(script).catch(fail)),
    /** @param {unknown} error */
    reject: (error) => fail(error, "compiling"),
    /** @param {string} line */
    receive(line) {
      const reply = parse(line);
      const [waiting, timer] = [calls.get(reply.number), timers.get(reply.number)];
      calls.delete(reply.number);
      timers.delete(reply.number);
      now = Math.max(now, reply.now);
      if (!waiting) return void timer?.().catch(fail);
      if (reply.kind === "error") {
        failedIds.set(waiting.error, waiting.id);
        return waiting.reject(Object.assign(waiting.error, { message: reply.text }));
      }
      try {
        waiting.resolve(reply.kind === "json" ? JSON.parse(reply.text) : reply.text);
      } catch (error) {
        waiting.reject(error);
      }
    },
    // A timer that is left when the script returns is mostly a timeout. Running it now, unheard, shows whether a
    // call waited for it. Says whether one ran.
    tryLeftoverTimer() {
      outcome ??= findOutcome();
      if (!outcome?.returned || calls.size > 0 || timers.size === 0 || maxTimers-- === 0) return false;
      const [[number, timer]] = timers;
      timers.delete(number);
      timer();
      return true;
    },
    endTurn() {
      if (outcome?.returned) outcome.returned.has_lost_calls = calls.size > 0;
      send(outcome ?? "idle");
    },
  };
};
