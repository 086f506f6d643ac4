// The view and the search are in the URL, so that a link shares them and Back returns to them.

/** @type {Address} */
const blankAddress = { view: "", query: "", server: "", format: "", dialect: "", max_tokens: "", offset: "", tax_model: "", tax_server: "" };

/** @returns {Address} */
function address() {
  const given = new URLSearchParams(location.search);
  return { ...blankAddress, ...Object.fromEntries([...given].filter(([key]) => Object.hasOwn(blankAddress, key))) };
}

/** The URL of the present address with some changes. @param {Partial<Address>} changes */
function href(changes) {
  const fields = Object.entries({ ...address(), ...changes }).filter(([, value]) => value);
  return fields.length ? `?${new URLSearchParams(fields)}` : "./";
}

/**
 * @param {Partial<Address>} changes
 * @param {boolean} [inPlace] Without a new entry in the history.
 */
function go(changes, inPlace = false) {
  const isSame = href(changes) === href({});
  history[inPlace || isSame ? "replaceState" : "pushState"](null, "", href(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * A real link, which a plain click follows without loading the page again.
 * @type {(label: Child | Child[], changes: Partial<Address>) => HTMLAnchorElement}
 */
function link(label, changes) {
  const element = el("a", { href: href(changes) }, label);
  element.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changes);
  });
  return element;
}
