// The input of a session against the size of the conversation, with every tool listed and with search.

/** The least round number at or above `value` whose quarters are round too. @param {number} value */
function axisEnd(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.2, 1.6, 2, 2.4, 3.2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: SVGElement[]) => SVGElement} */
function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * Both costs grow in a straight line with the conversation, that of search faster, since it makes more requests.
 * @param {SessionCost} session
 * @param {number} assumed The size of conversation that `session` is for.
 * @param {"tokens" | "cached_equivalent_tokens"} measure
 */
function costLines({ all_listed, with_search }, assumed, measure) {
  const [listed, searched] = [all_listed, with_search].map(
    (input) => (/** @type {number} */ context) => withMoreTokens(input, context - assumed)[measure],
  );
  const lead = (/** @type {number} */ context) => listed(context) - searched(context);
  const lostPerToken = (lead(0) - lead(1e6)) / 1e6;
  return { listed, searched, crossing: lead(0) <= 0 ? 0 : lead(0) / Math.max(lostPerToken, 0) };
}

/**
 * @param {number} crossing
 * @param {number} room The largest conversation that fits beside every tool.
 */
function crossingVerdict(crossing, room) {
  if (room <= 0) return "Listing every tool does not fit the context window.";
  if (!crossing) return "Listing every tool costs less wherever it fits.";
  if (crossing >= room) return "Search costs less at any size that fits the context window.";
  return `Search costs less up to ${compact(crossing)} tokens of conversation.`;
}

/**
 * Everything is placed in percent, so it fits any width, and paper.
 * @type {(title: string, lines: ReturnType<typeof costLines>, sizes: Record<"assumed" | "room" | "right", number>) => HTMLElement}
 */
function costChart(title, { listed, searched, crossing }, { assumed, room, right }) {
  const [verdict, listedEnd] = [crossingVerdict(crossing, room), Math.min(right, room)];
  const top = axisEnd(Math.max(room > 0 ? listed(listedEnd) : 0, searched(right)));
  const x = (/** @type {number} */ context) => `${(100 * context) / right}%`;
  const y = (/** @type {number} */ tokens) => `${100 - (100 * tokens) / top}%`;
  /** @type {(kind: string, from: number[], to: number[]) => SVGElement} */
  const line = (kind, from, to) => svgElement("line", { class: kind, x1: x(from[0]), y1: y(from[1]), x2: x(to[0]), y2: y(to[1]) });
  /** @type {(text: string, attributes: Record<string, string | number>) => SVGElement} */
  const label = (text, attributes) => Object.assign(svgElement("text", attributes), { textContent: text });
  const axes = [0, 0.25, 0.5, 0.75, 1].flatMap((part) => [
    line("grid", [0, part * top], [right, part * top]),
    label(compact(part * top), { x: -6, y: y(part * top), dy: 4, "text-anchor": "end" }),
    label(compact(part * right), { x: x(part * right), y: "100%", dy: 17, "text-anchor": "middle" }),
  ]);
  const plot = svgElement(
    "svg",
    { role: "img", "aria-label": `${title}. ${verdict}` },
    ...axes,
    line("assumed", [assumed, 0], [assumed, top]),
    label("assumed", { x: x(assumed), y: -5, "text-anchor": assumed < right / 10 ? "start" : "middle" }),
    ...(room > 0 ? [line("listed", [0, listed(0)], [listedEnd, listed(listedEnd)])] : []),
    line("searched", [0, searched(0)], [right, searched(right)]),
  );
  if (crossing > 0 && crossing <= listedEnd) plot.append(svgElement("circle", { cx: x(crossing), cy: y(listed(crossing)), r: 4 }));
  return el(
    "figure",
    { class: "chart" },
    el("figcaption", {}, el("h3", {}, title), el("p", {}, verdict)),
    el("div", {}, plot),
    el("p", { class: "note" }, "Tokens of conversation, beside the tools"),
  );
}

/** @param {AuditChoice} choice */
function sessionSection({ audit, tax, server }) {
  const { steps, context_tokens: assumed } = audit.session;
  const charts = [
    { title: "Without a prompt cache", lines: costLines(tax.session, assumed, "tokens") },
    { title: "With a prompt cache", lines: costLines(tax.session, assumed, "cached_equivalent_tokens") },
  ];
  const furthest = Math.max(...charts.map(({ lines }) => lines.crossing));
  const right = axisEnd(Math.max(Math.min(1.5 * furthest, tax.context_window), 2 * assumed, 10_000));
  const room = tax.context_window - tax.total_tokens;
  const key = el(
    "div",
    { class: "legend" },
    el("span", {}, el("span", { class: "stroke listed" }), "All listed"),
    el("span", {}, el("span", { class: "stroke searched" }), "With find_tools"),
  );
  return section(
    "When search pays",
    `The input tokens of ${counted(steps, "step")} on ${tax.model}${server && `, with only ${visible(server)} connected`}. ` +
      "Each search sends the whole conversation again. The line of all tools ends where they no longer fit.",
    key,
    el(
      "div",
      { class: "sides" },
      charts.map(({ title, lines }) => costChart(title, lines, { assumed, room, right })),
    ),
  );
}
