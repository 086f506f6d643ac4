// Signatures and JSON in colours, and copying them.

/** How long a Copy button says what became of it. */
const copiedMillis = 2000;

/** Text with nothing added or left out. @type {(text: string, colour: (line: string) => Child[]) => HTMLElement} */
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

/** Indented, with the characters that would hide or reorder it written as JSON's own escapes. @param {unknown} value */
function visibleJson(value) {
  const escape = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, 2).replace(hiddenCharacter, (char) => char.split("").map(escape).join(""));
}

/** A listing under its title and a Copy button. @type {(title: string, text: string, colour: (line: string) => Child[]) => Child[]} */
function copyableListing(title, text, colour) {
  const shown = listing(text, colour);
  const label = el("span", { role: "status" }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      fill(label, "Copied");
    } catch {
      // Over plain HTTP from another machine, a browser has no clipboard to offer.
      getSelection()?.selectAllChildren(shown);
      fill(label, "Selected: press Ctrl+C");
    }
    setTimeout(() => fill(label, "Copy"), copiedMillis);
  }
  return [el("div", { class: "controls apart" }, el("h3", {}, title), button(label, copy, { "aria-label": `Copy: ${title}` })), shown];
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
