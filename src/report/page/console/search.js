// The search view: a form that writes the address, and the result of whatever the address asks.

/** A search waits this long for the next key, since each one counts towards the token's rate. */
const typingMillis = 200;
/** Keys that follow each other within this make one entry in the history. After a pause, the answer was read. */
const typingRunMillis = 1500;

const answerFormats = [
  ["", "Text (signatures)"],
  ["anthropic", "Anthropic tool references"],
  ["openai", "OpenAI tool search"],
  ...["mcp", "anthropic", "openai", "openai-responses", "gemini"].map((to) => [`definitions ${to}`, `Definitions: ${to}`]),
];

function searchView() {
  const result = loader("Searching…");
  const spoken = el("p", { class: "spoken", role: "status" });
  const query = el("input", {
    type: "search",
    "aria-label": "Query",
    "aria-keyshortcuts": "/",
    placeholder: "What should a tool do?",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const server = dropdown("Server", [["", "All servers"]], choose);
  const format = dropdown("Format", answerFormats, choose);
  const budget = el("input", { type: "number", step: "100", min: "100", placeholder: "default" });
  /** @type {(text: string, control: HTMLElement) => HTMLElement} */
  const labelled = (text, control) => el("label", {}, el("span", {}, text), control);
  const form = el(
    "form",
    { class: "search", role: "search", novalidate: "" },
    labelled("Query", query),
    labelled("Server", server),
    labelled("Format", format),
    labelled("Token budget", budget),
    el("button", { hidden: "" }),
  );

  let timer = 0;
  /** Whether the present entry of the history is of a query that is still being typed. */
  let isTyping = false;
  let lastKey = 0;
  /** By the URL of a page, the offset of the one before it. Pages differ in length, so that cannot be computed. */
  const previousOffsets = new Map();

  function submit(typed = false) {
    clearTimeout(timer);
    const [chosen, dialect = ""] = format.value.split(" ");
    go({ query: query.value, server: server.value, format: chosen, dialect, max_tokens: budget.value, offset: "" }, isTyping);
    isTyping = typed;
  }
  function choose() {
    isTyping = false;
    submit();
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  budget.addEventListener("change", choose);
  query.addEventListener("input", ({ timeStamp }) => {
    isTyping &&= timeStamp - lastKey < typingRunMillis;
    lastKey = timeStamp;
    clearTimeout(timer);
    timer = setTimeout(() => submit(true), typingMillis);
  });

  /** @type {(offset: number, search: Search) => Child} */
  function pager(offset, { tools, next_offset }) {
    if (next_offset !== null) previousOffsets.set(href({ offset: `${next_offset}` }), offset);
    const previous = previousOffsets.get(href({}));
    /** @type {(label: string, to: number) => HTMLElement} */
    const turn = (label, to) => button(label, () => go({ offset: to ? `${to}` : "" }));
    return el(
      "div",
      { class: "pager" },
      `Results ${whole(offset + 1)}–${whole(offset + tools.length)}`,
      offset > 0 && (previous === undefined ? turn("First", 0) : turn("Previous", previous)),
      next_offset !== null && turn("Next", next_offset),
    );
  }

  /** @type {(search: Search, offset: number) => void} */
  function draw(search, offset) {
    const hadFocus = result.element.contains(document.activeElement);
    fill(
      result.element,
      el("div", { class: "columns" }, costCard(search), matchCard(search)),
      el("div", { class: "columns panes" }, answerSection(search), rankingSection(search, offset, pager(offset, search))),
    );
    const size = `${counted(search.tools.length, "tool")} in ${counted(answerTokens(search), "token")}`;
    fill(spoken, `${verdicts[search.match].label}: ${size}.`);
    if (hadFocus) result.element.querySelector("summary")?.focus();
  }

  /** A link may name a server that the list lacks, and the form should still say what was asked. @param {string} name */
  function chooseServer(name) {
    server.value = name;
    if (server.value !== name) server.add(new Option(visible(name), name, false, true));
  }

  return {
    element: el("div", { class: "loaded" }, el("h1", { class: "spoken" }, "Search"), form, spoken, result.element),
    focus() {
      query.focus();
      query.select();
    },
    /** Drops a search that is waiting for the next key. */
    settle() {
      clearTimeout(timer);
      isTyping = false;
    },
    /** @param {ServerStatus[]} servers */
    offer(servers) {
      const names = servers.filter(({ tools }) => tools > 0).map(({ name }) => name);
      fill(server, server.options[0], names.sort().map((name) => new Option(visible(name), name)));
      chooseServer(address().server);
    },
    /** @param {Address} asked */
    show(asked) {
      // Setting the same value would still move the caret, or end a composition.
      if (query.value !== asked.query) query.value = asked.query;
      if (budget.value !== asked.max_tokens) budget.value = asked.max_tokens;
      chooseServer(asked.server);
      const chosen = asked.format === "definitions" ? `definitions ${asked.dialect || "mcp"}` : asked.format;
      format.selectedIndex = Math.max(answerFormats.findIndex(([value]) => value === chosen), 0);
      fill(spoken);
      if (!asked.query.trim()) {
        return result.load((signal) => ask("tools", signal), (start) => fill(result.element, startSection(start)));
      }
      return result.load((signal) => ask("find", signal, findRequest(asked)), (search) => draw(search, Number(asked.offset)));
    },
  };
}

/** @param {Address} asked */
function findRequest({ query, server, format, dialect, max_tokens, offset }) {
  const call_id = format === "openai" ? "CALL_ID" : "";
  const fields = Object.entries({ query, server, format, dialect, max_tokens, offset, call_id, explain: true });
  return Object.fromEntries(fields.filter(([, value]) => value !== ""));
}

/** Before a search: what the agent holds in place of the catalog. @param {Start} start */
function startSection({ tools, tool_count }) {
  if (!tool_count) return section("There are no tools to search", "Servers shows whether one is down or still starting.");
  const held = tools.map(({ name, description }) =>
    el("div", { class: "side" }, el("code", {}, el("b", {}, visible(name))), el("p", { class: "prose" }, visible(description ?? ""))),
  );
  return section(
    "Type a query to see what an agent would get",
    `Name one step in a few words, or give a tool's id. In place of ${counted(tool_count, "tool")}, an agent starts with:`,
    held,
  );
}
