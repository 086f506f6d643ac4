// Why each tool of an answer ranks where it does.

const namings = {
  id: "the query has its id",
  name: "the query has its name",
  typo: "the query is nearly its name",
  prefix: "its name starts with the query",
};

const forms = {
  definition: "The agent gets its definition.",
  signature: "The agent gets its signature.",
  line: "The agent gets one line about it.",
  twin: "The agent gets only its id, under the same tool on another server.",
};

/** @type {(search: Search, offset: number, pager: Child) => HTMLElement} */
function rankingSection({ tools }, offset, pager) {
  if (!tools.length) return section("Why", "No tool is near enough to be shown. Try other words.");
  const note = "Each tool's share of the votes, and the word stems that matched. Open one to read it.";
  const rows = tools.map((tool, at) => rankedTool(tool, offset + at + 1));
  return section("Why", note, el("div", { class: "ranking", tabindex: "-1" }, rows), pager);
}

/** @type {(tool: FoundTool, rank: number) => HTMLElement} */
function rankedTool({ id, form, score, why }, rank) {
  const terms = [...groupBy(why.terms, (found) => found.field)].map(([field, found]) =>
    el("span", {}, found.flatMap(({ term }) => [el("mark", {}, visible(term)), " "]), `in ${field}`),
  );
  const reasons = [
    why.named && badge("good", namings[why.named]),
    why.lent > score / 2 && badge("note", "finds ids that others need"),
    form === "twin" && badge("note", "twin"),
    why.cosine !== null && el("span", {}, `cosine ${why.cosine.toFixed(2)}`),
    ...terms,
  ];
  const summary = el(
    "summary",
    {},
    el("span", { class: "rank" }, `${rank}`),
    el("code", {}, visible(id)),
    el("span", { class: "share" }, meter(score), percent(score)),
    el("span", { class: "why" }, reasons),
  );
  const signature = loader("Loading its signature…");
  const figures = `${forms[form]} Its BM25F score is ${why.bm25f.toFixed(2)}. This is the whole tool:`;
  const row = el("details", { class: form }, summary, el("p", { class: "note" }, figures), signature.element);
  row.addEventListener("toggle", () => {
    if (!row.open) return;
    signature.load(
      (signal) => ask(`tools/${encodeURIComponent(id)}`, signal),
      (tool) => fill(signature.element, listing(tool.signature, (line) => signatureLine(line, [visible(id)]))),
    );
  });
  return row;
}
