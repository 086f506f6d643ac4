// Two tools side by side, with every difference between them marked.

/** As prune compares them: case, punctuation and a plural aside. @param {Parameter} parameter */
const parameterKey = ({ name }) => name.toLowerCase().replace(/s+(?=$|[.[])|[^\p{L}\p{N}.[]/gu, "");

/**
 * Each of `left` that `right` has too, and the other way round. The same name goes before a like one.
 * @type {(left: Parameter[], right: Parameter[]) => Map<Parameter, Parameter>}
 */
function twinParameters(left, right) {
  const twins = new Map();
  for (const key of [(/** @type {Parameter} */ { name }) => name, parameterKey]) {
    const free = groupBy(right.filter((parameter) => !twins.has(parameter)), key);
    for (const parameter of left) {
      const twin = !twins.has(parameter) && free.get(key(parameter))?.shift();
      if (twin) twins.set(parameter, twin).set(twin, parameter);
    }
  }
  return twins;
}

/** A space in a value is shown, since it may be all that differs. @param {Parameter} parameter */
const parameterLine = ({ name, type, required, constraints }) =>
  [`${name}: ${type}`, required && "required", constraints]
    .filter(Boolean)
    .join(", ")
    .replace(/"(?:[^"\\]|\\.)*"/g, (value) => value.replaceAll(" ", "␣"));

/**
 * @param {Compared} left
 * @param {Compared} right
 * @param {boolean} dropped Whether `right` replaces `left`.
 */
function sideBySide(left, right, dropped) {
  const twins = twinParameters(left.parameters, right.parameters);

  /** @type {(tool: Compared, side: number) => HTMLElement} */
  function draw(tool, side) {
    const other = side ? left : right;
    /** Both sides are aligned the same way round, so that their marks agree. @type {(own: string, theirs: string) => Child[]} */
    const marked = (own, theirs) => (side ? markedTexts(theirs, own) : markedTexts(own, theirs))[side];
    /** @param {Parameter} parameter */
    function item(parameter) {
      const [line, prose, twin] = [parameterLine(parameter), parameter.description ?? "", twins.get(parameter)];
      return el(
        "li",
        {},
        el("code", {}, twin ? marked(line, parameterLine(twin)) : el("mark", {}, visible(line))),
        prose && el("p", { class: "note" }, twin ? marked(prose, twin.description ?? "") : visible(prose)),
      );
    }
    // In one order on both sides, so that a parameter stands near its twin.
    const items = sortedBy(tool.parameters, parameterKey, false).map(item);
    const label = dropped && (side ? badge("good", "keep") : badge("error", "drop"));
    return el(
      "div",
      { class: "side" },
      el("h3", {}, marked(tool.name, other.name), " ", el("span", { class: "note" }, visible(tool.server)), " ", label),
      el("p", { class: "prose" }, tool.description ? marked(tool.description, other.description) : "No description."),
      tool.hints && el("p", { class: "note" }, "Marked ", marked(tool.hints, other.hints ?? "")),
      items.length ? el("ul", {}, items) : el("p", { class: "note" }, "No parameters."),
      tool.is_cut && el("p", { class: "warning" }, "It has more nested parameters than are compared here."),
    );
  }
  return el("div", { class: "sides" }, [left, right].map(draw));
}
