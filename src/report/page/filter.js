// A box that filters rows by the words typed into it.

/** Keys that come closer together than this are filtered for once. */
const filterMillis = 40;

/**
 * @param {string} label
 * @param {() => void} onChange Called apart from the key that caused it, so that the key shows first.
 */
function textFilter(label, onChange) {
  const element = el("input", { type: "search", "aria-label": label, placeholder: label });
  let timer = 0;
  element.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(onChange, filterMillis);
  });
  return {
    element,
    /** A test of whether each word that is typed now is in one of some texts, in any letter case. */
    matcher() {
      const words = element.value.split(/\s+/).filter(Boolean);
      const patterns = words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
      return (/** @type {string[]} */ ...texts) => patterns.every((pattern) => texts.some((text) => pattern.test(text)));
    },
  };
}
