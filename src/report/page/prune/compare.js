// Two tools side by side, with whatever one has and the other lacks marked.

/** Words and what stands between them. A camelCase hump starts a word. @param {string} text */
const pieces = (text) => visible(text).split(/([^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu}))/u);

/**
 * `text`, with each run of words that `other` lacks marked.
 * @param {string} text
 * @param {string} other
 */
function markWords(text, other) {
  const known = new Set(pieces(other).map((piece) => piece.toLowerCase()));
  const parts = pieces(text);
  const isNew = (/** @type {number} */ at) => Boolean(parts[at]) && !known.has(parts[at].toLowerCase());
  /** @type {(string | HTMLElement)[]} */
  const runs = [];
  parts.forEach((piece, at) => {
    // Separators, at odd places, are marked only inside a run.
    const marked = at % 2 ? isNew(at - 1) && isNew(at + 1) : isNew(at);
    const last = runs.at(-1);
    if (marked && last instanceof HTMLElement) last.append(piece);
    else runs.push(marked ? el("mark", {}, piece) : piece);
  });
  return runs;
}

/** As prune compares them: case, punctuation and a plural aside. @param {Parameter} parameter */
const parameterKey = ({ name }) => name.toLowerCase().replace(/[^\p{L}\p{N}]|s+$/gu, "");

/**
 * @param {Compared} tool
 * @param {Compared} other
 * @param {Child} label
 */
function toolSide(tool, other, label) {
  const theirs = new Map(other.parameters.map((parameter) => [parameterKey(parameter), parameter]));
  /** @param {Parameter} parameter */
  function line(parameter) {
    const twin = theirs.get(parameterKey(parameter));
    const typed = (/** @type {Parameter} */ { type, required }) => (required ? `${type}, required` : type);
    const name = visible(parameter.name);
    const code = twin
      ? [`${name}: `, ...markWords(typed(parameter), typed(twin))]
      : el("mark", {}, `${name}: ${visible(typed(parameter))}`);
    return el("li", {}, el("code", {}, code));
  }
  return el(
    "div",
    { class: "side" },
    el("h3", {}, markWords(tool.name, other.name), " ", el("span", { class: "note" }, visible(tool.server)), " ", label),
    el("p", { class: "prose" }, tool.description ? markWords(tool.description, other.description) : "No description."),
    tool.parameters.length ? el("ul", {}, tool.parameters.map(line)) : el("p", { class: "note" }, "No parameters."),
  );
}

/**
 * @param {Compared} left
 * @param {Compared} right
 * @param {boolean} dropped Whether `right` replaces `left`.
 */
function sideBySide(left, right, dropped) {
  return el(
    "div",
    { class: "sides" },
    toolSide(left, right, dropped && badge("error", "drop")),
    toolSide(right, left, dropped && badge("good", "keep")),
  );
}
