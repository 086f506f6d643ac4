// Building elements and formatting numbers. A string always becomes a text node, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Child | Child[])[]} children Those that are false, null or empty are left out.
 */
function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {(Child | Child[])[]} children
 */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/** @type {(label: Child | Child[], onClick: () => void, attributes?: Record<string, string>) => HTMLButtonElement} */
const button = (label, onClick, attributes = {}) => {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
};

/** @type {(label: string, options: string[][], onChange: () => void) => HTMLSelectElement} */
const dropdown = (label, options, onChange) => {
  const choices = options.map(([value, text]) => el("option", { value }, text));
  const element = el("select", { "aria-label": label }, choices);
  element.addEventListener("change", onChange);
  return element;
};

/** @type {(title: string, note: Child, ...body: (Child | Child[])[]) => HTMLElement} */
const section = (title, note, ...body) =>
  el("section", { "aria-label": title }, el("h2", {}, title), note && el("p", { class: "note" }, note), ...body);

/** A word coloured by its kind: error, warning, note or good. @type {(kind: string, text?: string) => HTMLElement} */
const badge = (kind, text = kind) => el("span", { class: `badge ${kind}` }, text);

/** A bar that only repeats a figure beside it. @param {number} share */
function meter(share) {
  const bar = el("span");
  bar.style.width = `${Math.min(share || 0, 1) * 100}%`;
  return el("span", { class: "meter", "aria-hidden": "true" }, bar);
}

const hiddenCharacter = /(?![\n\t])[\p{Cc}\p{Cf}]/gu;

/** Someone else's text, with the characters that would hide or reorder it spelled out. @param {string} text */
function visible(text) {
  const spell = (/** @type {string} */ char) => `\\u{${char.codePointAt(0)?.toString(16)}}`;
  return text.replaceAll("\r\n", "\n").replace(hiddenCharacter, spell);
}

/** An id that wraps between its words. @param {string} id */
const idCode = (id) => el("code", {}, visible(id).split(/(?<=_)(?!_)|(?<=[a-z])(?=[A-Z])/).flatMap((part) => [part, el("wbr")]));

/** @param {string[]} names */
const codeList = (names) => names.flatMap((name, at) => [at > 0 && ", ", el("code", {}, visible(name))]);

/** A message's `commands` as code. @type {(message: string) => Child[]} */
const withCode = (message) =>
  visible(message)
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? el("code", {}, part) : part));

const formats = {
  whole: new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }),
  signed: new Intl.NumberFormat("en-US", { signDisplay: "exceptZero" }),
  compact: new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }),
  percent: new Intl.NumberFormat("en-US", { style: "percent", minimumFractionDigits: 1 }),
};
const whole = formats.whole.format;
const signed = formats.signed.format;
const compact = formats.compact.format;

/** For a column in which most rows have none. @param {number} count */
const wholeOrBlank = (count) => (count ? whole(count) : "");

/** @type {(share: number) => string} */
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : formats.percent.format(share || 0));

/** @type {(amount: number) => string} */
const money = (amount) => amount.toFixed(amount < 0.1 ? 4 : 2);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/**
 * `Map.groupBy`, for browsers from before 2024.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} key
 */
function groupBy(items, key) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return groups;
}

/** Draws the data that the page carries. @param {(container: HTMLElement, data: any) => void} view */
function mount(view) {
  const container = document.querySelector("main");
  const json = document.getElementById("data")?.textContent;
  if (container && json) view(container, JSON.parse(json));
}
