// What a search gives the agent, and what that costs.

const verdicts = {
  strong: { label: "Strong match", colour: "good" },
  weak: { label: "Weak match", colour: "warning" },
  none: { label: "No match", colour: "error" },
};

/** @type {(search: Search) => HTMLElement} */
function costCard({ answer_tokens, catalog_tokens }) {
  /** @type {(label: string, tokens: number) => Child[]} */
  const bar = (label, tokens) => [
    el("span", {}, label),
    meter(tokens / Math.max(answer_tokens, catalog_tokens)),
    el("span", { class: "numeric" }, whole(tokens)),
  ];
  const comparison =
    answer_tokens < catalog_tokens
      ? `${percent(answer_tokens / catalog_tokens)} of the whole catalog`
      : "no fewer than the whole catalog";
  return el(
    "article",
    { class: "card", "aria-label": "Tokens" },
    el("p", { class: "figure" }, el("b", {}, whole(answer_tokens)), ` tokens, ${comparison}`),
    el("div", { class: "bars cost" }, bar("This answer", answer_tokens), bar("Every tool, as JSON", catalog_tokens)),
  );
}

/** @type {(search: Search) => HTMLElement} */
function matchCard({ match, evidence: { cosine, coverage, unknown } }) {
  /** @type {(label: string, value: number | null, hint: string) => Child[]} */
  const bar = (label, value, hint) => [
    el("span", { title: hint }, label),
    value === null ? el("span", {}, "not used in this search") : meter(Math.max(value, 0)),
    el("span", { class: "numeric" }, value?.toFixed(2)),
  ];
  const missing = unknown.length > 0 && [" no tool mentions ", ...codeList(unknown.slice(0, 5))];
  return el(
    "article",
    { class: "card", "aria-label": "Match" },
    el(
      "p",
      { class: "figure" },
      el("b", { class: verdicts[match].colour }, verdicts[match].label),
      missing,
      unknown.length > 5 && ` and ${unknown.length - 5} more`,
    ),
    el(
      "div",
      { class: "bars" },
      bar("By meaning", cosine, "The best cosine among the leading tools"),
      bar("By words", coverage, "Their best BM25F score, as a share of what the query's words could earn"),
    ),
  );
}

/** @type {(search: Search) => HTMLElement} */
function answerSection({ answer, tools, definitions, content, output }) {
  /** @type {(title: string, value: unknown) => Child[]} */
  const json = (title, value) => [el("h3", {}, title), listing(JSON.stringify(value, null, 2), jsonLine)];
  const ids = tools.flatMap((tool) => [tool.id, JSON.stringify(tool.id)].map((id) => visible(id)));
  const text = answer && listing(answer, (line) => signatureLine(line, ids));
  if (!definitions) return section("What the agent gets", "The result of find_tools, to the letter.", text);
  return section(
    "What the agent gets",
    "Tools are loaded as definitions. The JSON is indented here for reading.",
    content && json("The content of the tool_result", content),
    output ? json("The item to send back", output) : json("The definitions that are loaded", definitions),
    text && [el("h3", {}, "Remarks beside them"), text],
  );
}

/** Text in colours, with nothing added or left out. @type {(text: string, colour: (line: string) => Child[]) => HTMLElement} */
function listing(text, colour) {
  const lines = visible(text).split(/(?<=\n)/);
  /** @param {string} line */
  function draw(line) {
    const element = el("span", {}, colour(line));
    element.style.setProperty("--hang", `${Math.min(line.search(/[^ ]|$/), 16) + 3}ch`);
    return element;
  }
  // It scrolls, so the keyboard has to be able to reach it.
  return el("pre", { class: "listing", tabindex: "0" }, lines.map(draw));
}

/** @type {(line: string, ids: string[]) => Child[]} */
function signatureLine(line, ids) {
  const id = ids.find((id) => line.startsWith(id) && /^[(\s]?$/.test(line.charAt(id.length))) ?? "";
  const rest = line.slice(id.length);
  const at = rest.search(/(^|\s)\/\/ |$/);
  return [id && el("b", {}, id), rest.slice(0, at), at < rest.length && el("i", {}, rest.slice(at))];
}

/** @type {(line: string) => Child[]} */
function jsonLine(line) {
  const key = line.match(/^ *"[\w$]+":/)?.[0] ?? "";
  const value = line.slice(key.length);
  return [el("i", {}, key), /"(tool_)?name"/.test(key) ? el("b", {}, value) : value];
}
