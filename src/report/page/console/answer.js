// What a search gives the agent, and what that costs.

const verdicts = {
  strong: { label: "Strong match", colour: "good" },
  weak: { label: "Weak match", colour: "warning" },
  none: { label: "No match", colour: "error" },
};

/** In the format that was asked for. @param {Search} search */
const answerTokens = (search) => search.loaded_tokens ?? search.answer_tokens;

/** @type {(search: Search) => HTMLElement} */
function costCard(search) {
  const [answer, catalog] = [answerTokens(search), search.catalog_tokens];
  /** @type {(label: string, tokens: number) => Child[]} */
  const bar = (label, tokens) => [
    el("span", {}, label),
    meter(tokens / Math.max(answer, catalog)),
    el("span", { class: "numeric" }, whole(tokens)),
  ];
  const comparison = answer < catalog ? `${percent(answer / catalog)} of the whole catalog` : "no fewer than the whole catalog";
  return el(
    "article",
    { class: "card", "aria-label": "Tokens" },
    el("p", { class: "figure" }, el("b", {}, whole(answer)), ` o200k tokens, ${comparison}`),
    el("div", { class: "bars cost" }, bar("This answer", answer), bar("Every tool, as JSON", catalog)),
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
  const ids = tools.flatMap((tool) => [tool.id, JSON.stringify(tool.id)].map((id) => visible(id)));
  /** @type {(title: string) => Child[]} */
  const text = (title) => copyableListing(title, answer, (line) => signatureLine(line, ids));
  /** @type {(title: string, value: unknown) => Child[]} */
  const json = (title, value) => copyableListing(title, visibleJson(value), jsonLine);
  if (!definitions) return section("What the agent gets", null, text("The result of find_tools, to the letter"));
  return section(
    "What the agent gets",
    "Tools are loaded as definitions. The JSON is indented here for reading.",
    content && json("The content of the tool_result", content),
    output ? json("The item to send back", output) : json("The definitions that are loaded", definitions),
    answer && text("Remarks beside them"),
  );
}
