// The parts of the page that show a reply, the wait for it, or why there is none.

/** After this long without a reply, what was shown before would pass for the answer, so it goes. */
const slowMillis = 3000;
/** How often a view of something that changes asks again. */
const refreshMillis = 5000;

/** A part of the page that shows the outcome of its latest request. @param {string} waiting */
function loader(waiting) {
  const element = el("div", { class: "loaded" });
  let latest = new AbortController();

  /**
   * What was shown before stays, dimmed, until the reply is there or is late.
   * @template Data
   * @param {(signal: AbortSignal) => Promise<Data>} request
   * @param {(data: Data) => void} draw Fills `element`.
   */
  async function load(request, draw) {
    latest.abort();
    const { signal } = (latest = new AbortController());
    const retry = () => load(request, draw);
    element.ariaBusy = "true";
    if (!element.hasChildNodes()) fill(element, el("p", { class: "waiting", role: "status" }, waiting));
    const timer = setTimeout(() => signal.aborted || fill(element, lateReply(waiting, retry)), slowMillis);
    try {
      const data = await request(signal);
      if (!signal.aborted) draw(data);
    } catch (error) {
      if (!signal.aborted) fill(element, failure(error, retry));
    }
    clearTimeout(timer);
    if (!signal.aborted) element.ariaBusy = "false";
  }

  return { element, load };
}

/**
 * Keeps a view current while someone can see it, until `until` is aborted.
 * @template Data
 * @param {string} waiting
 * @param {(signal: AbortSignal) => Promise<Data>} request
 * @param {{element: HTMLElement, show: (data: Data) => void}} view
 * @param {AbortSignal} until
 */
function watch(waiting, request, view, until) {
  const { element, load } = loader(waiting);
  let drawn = "";
  const update = () =>
    load(request, (data) => {
      // Drawing the same again would end a selection of text.
      if (drawn !== (drawn = JSON.stringify(data))) view.show(data);
      if (view.element.parentNode !== element) fill(element, view.element);
    });
  const refresh = () => document.hidden || element.ariaBusy === "true" || update();
  const timer = setInterval(refresh, refreshMillis);
  document.addEventListener("visibilitychange", refresh, { signal: until });
  until.addEventListener("abort", () => clearInterval(timer));
  update();
  return element;
}

/** @type {(waiting: string, retry: () => void) => HTMLElement} */
const lateReply = (waiting, retry) =>
  el(
    "div",
    { class: "waiting", role: "status" },
    el("p", {}, `${waiting} toolcrib has not answered yet. It may be busy with a large catalog, or stuck.`),
    button("Ask again", retry),
  );

/** @type {(error: unknown, retry: () => void) => HTMLElement} */
function failure(error, retry) {
  const message = withCode(error instanceof Error ? error.message : String(error));
  return el("div", { class: "failure", role: "alert" }, el("p", {}, message), button("Try again", retry));
}
