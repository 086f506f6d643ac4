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

/** Rounded down, so that the shares never seem to add up to more than the whole. @param {number} share */
const shareText = (share) => percent(share < 0.001 ? share : Math.floor(share * 1000) / 1000);

/** @type {(search: Search, offset: number, pager: Child) => HTMLElement} */
function rankingSection({ tools, match }, offset, pager) {
  if (match === "none" && !tools.length) return section("Why", "No tool is near enough to be shown. Try other words.");
  if (!tools.length) return section("Why", "Tools match, but not even the best fits in the token budget. Raise the budget, or clear it.");
  const note = "The answer's tools, each with its share of the votes and what matched. Open one to read it.";
  const rows = tools.map((tool, at) => rankedTool(tool, offset + at + 1));
  return section("Why", note, el("div", { class: "ranking", tabindex: "-1" }, rows), pager);
}

/**
 * A part of the reasons under its own name, so that one that the ranking gains shows too.
 * @type {(part: [string, unknown]) => Child[]}
 */
function namedReason([name, value]) {
  const label = name.replaceAll("_", " ");
  if (typeof value === "number") return [value !== 0 && el("span", {}, `${label} ${value.toFixed(2)}`)];
  if (typeof value === "string") return [el("span", {}, `${label} “${visible(value)}”`)];
  if (value === true) return [el("span", {}, label)];
  return Object.entries(value || {}).flatMap(([inner, part]) => namedReason([Array.isArray(value) ? name : inner, part]));
}

/** @type {(tool: FoundTool, rank: number) => HTMLElement} */
function rankedTool({ id, form, score, why }, rank) {
  const { share, named, lent, bm25f, terms: matched, phrase, ...others } = why;
  const terms = [...groupBy(matched, (found) => found.field)].map(([field, found]) =>
    el("span", {}, found.flatMap(({ term }) => [el("mark", {}, visible(term)), " "]), `in ${field}`),
  );
  const reasons = [
    named && badge("good", namings[named]),
    lent > score / 2 && badge("note", "finds ids that others need"),
    form === "twin" && badge("note", "twin"),
    ...Object.entries(others).filter(([name]) => name !== "score").flatMap(namedReason),
    ...terms,
    phrase && el("span", {}, "like the phrase ", el("q", {}, visible(phrase))),
  ];
  const summary = el(
    "summary",
    {},
    el("span", { class: "rank" }, `${rank}`),
    el("code", {}, visible(id)),
    el("span", { class: "share" }, meter(share), shareText(share)),
    el("span", { class: "why" }, reasons),
  );
  const signature = loader("Loading its signature…");
  const figures = `${forms[form]} Its BM25F score is ${bm25f.toFixed(2)}. This is the whole tool:`;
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
