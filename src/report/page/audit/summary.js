// The parts of an audit that sum it up: the headline, each model, and what the tokens are spent on.

/** How search compares with listing every tool: "12.0% more". @type {(listed: number, searched: number) => string} */
const moreOrLess = (listed, searched) =>
  `${percent(Math.abs(searched / listed - 1))} ${searched < listed ? "less" : "more"}`;

/** @type {(cost: SessionCost, session: SessionAssumptions) => string} */
function searchVerdict({ all_listed, with_search, search_pays, search_pays_cached }, { steps, context_tokens }) {
  const uncached = moreOrLess(all_listed.tokens, with_search.tokens);
  const cached = moreOrLess(all_listed.cached_equivalent_tokens, with_search.cached_equivalent_tokens);
  const verdict =
    `Over ${counted(steps, "step")} with ${whole(context_tokens)} tokens of other context, search costs ` +
    `${uncached} than listing every tool, or ${cached} with a prompt cache.`;
  return search_pays || search_pays_cached ? verdict : `${verdict} The catalog is too small to need search.`;
}

/** @type {(choice: AuditChoice, everything: Audit) => Child[]} */
function auditHeadline({ audit: { tools, servers, session, deferred_tool_count }, tax, model, server }, everything) {
  const subject = `${counted(tools.length, "tool")}${server && ` of ${visible(server)}`} ${tools.length === 1 ? "adds" : "add"}`;
  const source = server
    ? `They are ${percent(tax.total_tokens / everything.models[model].total_tokens)} of the whole tax`
    : `They come from ${counted(servers.length, "server")}`;
  return [
    el("p", { class: "brand" }, "Tool catalog audit"),
    el("h1", {}, `${subject} about ${whole(tax.total_tokens)} tokens to every request`),
    el("p", {}, `${source}, and take ${percent(tax.context_percent / 100)} of the context window of ${tax.model}.`),
    el("p", {}, server && "Suppose that no other server were connected. ", searchVerdict(tax.session, session)),
    deferred_tool_count > 0 &&
      el("p", {}, `This counts ${counted(deferred_tool_count, "tool")} with defer_loading, which a provider bills only once loaded.`),
  ];
}

/** @param {AuditChoice} choice */
function modelCards({ audit: { models, session }, tax }) {
  const cards = models.map((each) => modelCard(each, session.steps));
  if (models.length > 1) cards[models.indexOf(tax)].classList.add("chosen");
  return el("div", { class: "cards" }, cards);
}

/** @type {(tax: ModelTax, steps: number) => HTMLElement} */
function modelCard(tax, steps) {
  const { all_listed, with_search, break_even_tokens, break_even_tools, search_pays, search_pays_cached } = tax.session;
  const uncached = moreOrLess(all_listed.tokens, with_search.tokens);
  const cached = moreOrLess(all_listed.cached_equivalent_tokens, with_search.cached_equivalent_tokens);
  const over = tax.context_percent > 100;
  const share = `${percent(tax.context_percent / 100)} of a ${compact(tax.context_window)} context window`;
  /** @type {{label: string, value: (input: InputCost) => number | null, format: (value: number) => string}[]} */
  const figures = [
    { label: "Requests", value: (input) => input.requests, format: whole },
    { label: "Tokens", value: (input) => input.tokens, format: compact },
    { label: "Tokens, cached", value: (input) => input.cached_equivalent_tokens, format: compact },
    { label: "Cost, uncached", value: (input) => input.uncached_cost, format: money },
    { label: "Cost, cached", value: (input) => input.cached_cost, format: money },
  ];
  const known = figures.filter((figure) => figure.value(all_listed) !== null);
  /** @type {(title: string, input: InputCost) => Column<typeof figures[0]>} */
  const spent = (title, input) => ({ title, cell: ({ value, format }) => format(value(input) ?? 0), numeric: true });
  const session = tableOf(known, {
    label: `A session on ${tax.model}`,
    columns: [
      { title: `Over ${counted(steps, "step")}`, cell: (figure) => figure.label },
      spent("All listed", all_listed),
      spent("With find_tools", with_search),
    ],
  });
  return el(
    "article",
    { class: over ? "card over" : "card" },
    el("h3", {}, tax.model, " ", el("span", { class: "note" }, tax.provider)),
    el("p", { class: "figure" }, el("b", {}, whole(tax.total_tokens)), " tokens a request"),
    meter(tax.context_percent / 100),
    el("p", { class: over ? "error" : "note" }, share, over && ": it does not fit"),
    session,
    el("p", search_pays && search_pays_cached ? {} : { class: "warning" }, `Search costs ${uncached}; cached, ${cached}`),
    el("p", { class: "note" }, `Break-even: ${counted(break_even_tools, "tool")}, or ${whole(break_even_tokens)} tokens`),
  );
}

/** @type {(parts: TokenParts, overhead?: number, instructions?: number) => HTMLElement} */
function partsBar(parts, overhead = 0, instructions = 0) {
  const shares = [
    { label: "Descriptions", tokens: parts.description },
    { label: "Parameter prose", tokens: parts.parameter_prose },
    { label: "Enum values", tokens: parts.enums },
    { label: "Names and structure", tokens: parts.structure },
    { label: "Provider overhead", tokens: overhead },
    { label: "Servers' instructions", tokens: instructions },
  ];
  const total = sum(shares, (share) => share.tokens);
  const bar = el("div", { class: "split", "aria-hidden": "true" });
  const legend = el("div", { class: "legend" });
  shares.forEach(({ label, tokens }, colour) => {
    if (!tokens) return;
    bar.appendChild(el("span", { class: `colour-${colour}` })).style.flexGrow = `${tokens}`;
    const swatch = el("span", { class: `swatch colour-${colour}` });
    const share = el("span", { class: "note" }, ` ${percent(tokens / total)}`);
    legend.append(el("span", {}, swatch, `${label} `, el("b", {}, whole(tokens)), share));
  });
  return el("div", {}, bar, legend);
}

/** @param {AuditChoice} choice */
const partsSection = ({ tax }) =>
  section("What they are spent on", null, partsBar(tax.parts, tax.overhead_tokens, tax.instruction_tokens));
