// The parts of an audit that sum it up: the headline, each model, the parts, the rules and the baseline.

/** @type {Severity[]} */
const severities = ["error", "warning", "note"];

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

/** @type {(audit: Audit, tax: ModelTax) => Child[]} */
function auditHeadline({ tools, servers, session, deferred_tool_count }, tax) {
  const verb = tools.length === 1 ? "adds" : "add";
  const share = `${percent(tax.context_percent / 100)} of the context window of ${tax.model}`;
  return [
    el("p", { class: "brand" }, "Tool catalog audit"),
    el("h1", {}, `${counted(tools.length, "tool")} ${verb} about ${whole(tax.total_tokens)} tokens to every request`),
    el("p", {}, `They come from ${counted(servers.length, "server")}, and take ${share}.`),
    el("p", {}, searchVerdict(tax.session, session)),
    deferred_tool_count > 0 &&
      el("p", {}, `This counts ${counted(deferred_tool_count, "tool")} with defer_loading, which a provider bills only once loaded.`),
  ];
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

/** @type {(audit: Audit) => Child} */
function instructionsSection({ servers, models }) {
  const instructing = servers.filter((server) => server.instruction_tokens > 0);
  if (!instructing.length) return null;
  const table = tableOf(instructing, {
    label: "Instructions by server",
    pageSize: 10,
    columns: [
      { title: "Server", cell: ({ server }) => visible(server), key: ({ server }) => server },
      numberColumn("Instructions", (server) => server.instruction_tokens),
      numberColumn("With its tools", (server) => server.tokens),
    ],
  });
  return section("Servers' instructions", `A client sends them with every request. Tokens on ${models[0].model}.`, table);
}

/** @type {(audit: Audit, showTools: (rule: string) => void) => HTMLElement} */
function rulesSection({ rules, findings }, showTools) {
  if (!rules.length) return section("Findings", "The lint rules found nothing.");
  const tools = new Set(findings.map((finding) => finding.tool)).size;
  const table = tableOf(rules, {
    label: "Findings by rule",
    pageSize: 100,
    columns: [
      { title: "Rule", cell: (rule) => el("code", {}, rule.name), key: (rule) => rule.name },
      { title: "Severity", cell: (rule) => badge(rule.severity), key: (rule) => severities.indexOf(rule.severity) },
      { title: "Fault", cell: (rule) => rule.summary, minor: true },
      { ...numberColumn("Findings", (rule) => rule.finding_count), minor: true },
      numberColumn("Tools", (rule) => rule.tool_count),
      {
        ...numberColumn("o200k tokens to save", (rule) => rule.saving_o200k_tokens, (saving) => (saving ? whole(saving) : "")),
        minor: true,
      },
    ],
    details: (rule) => [
      el("p", { class: "prose" }, rule.why),
      el("div", { class: "controls" }, button(`Show ${counted(rule.tool_count, "tool")}`, () => showTools(rule.name))),
    ],
  });
  return section("Findings", `${counted(findings.length, "finding")} in ${counted(tools, "tool")}, the worst first.`, table);
}

/** @param {BaselineDiff} changes */
function baselineSection({ model, before, after, instructions_before, instructions_after, tools }) {
  const kinds = { grew: "warning", came: "warning", shrank: "good", went: "good" };
  const counts = Object.keys(kinds).map((kind) => `${whole(sum(tools, (tool) => +(tool.change === kind)))} ${kind}`);
  const instructions = instructions_after - instructions_before;
  const note =
    `From ${whole(before)} to ${whole(after)} on ${model}. Of the tools, ${counts.join(", ")}.` +
    (instructions ? ` Servers' instructions: ${signed(instructions)}.` : "");
  const table = tableOf(tools, {
    label: "Changed tools",
    pageSize: 10,
    columns: [
      { title: "Tool", cell: (tool) => el("code", {}, visible(tool.id)), key: (tool) => tool.id },
      { title: "Change", cell: (tool) => badge(kinds[tool.change], tool.change), key: (tool) => tool.change },
      { ...numberColumn("Before", (tool) => tool.before), minor: true },
      { ...numberColumn("Now", (tool) => tool.after), minor: true },
      numberColumn("Difference", (tool) => tool.after - tool.before, signed),
    ],
  });
  const figure = el("p", { class: "figure" }, el("b", {}, signed(after - before)), " tokens a request");
  return section("Since the baseline", note, figure, tools.length > 0 && table);
}
