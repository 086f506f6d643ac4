// What `audit --fix` would change in each tool, or has just changed.

/** @type {Record<string, "del" | "ins" | "b">} */
const diffTags = { "-": "del", "+": "ins", "@": "b" };

/** @param {Fix} fix */
const fixDiff = ({ diff }) =>
  el("pre", { class: "diff" }, visible(diff).split(/(?<=\n)/).map((line) => el(diffTags[line[0]] ?? "span", {}, line)));

/** @param {Fix} fix */
const fixBadge = (fix) => (fix.is_safe ? badge("good", "safe") : badge("warning", "unsafe"));

/** @type {(fix: Fix, tax: ModelTax) => number} */
const fixSaving = (fix, tax) => fix.saving_by_model[tax.model];

/** An added enum costs tokens. @param {number} saving */
const savesOrAdds = (saving) => `${saving < 0 ? "adds" : "saves"} ${counted(Math.abs(saving), "token")}`;

/** A fix among the details of its tool. @type {(fix: Fix, tax: ModelTax) => HTMLElement} */
const fixItem = (fix, tax) =>
  el(
    "div",
    { class: "finding stack" },
    el("p", {}, fixBadge(fix), ` This fix ${savesOrAdds(fixSaving(fix, tax))} on ${tax.model}: ${fix.changes.join(", ")}.`),
    fixDiff(fix),
  );

/** @type {(fixes: Fix[], tax: ModelTax) => string} */
const fixesEffect = (fixes, tax) =>
  `${savesOrAdds(sum(fixes, (fix) => fixSaving(fix, tax)))} a request, in ${counted(new Set(fixes.map((fix) => fix.tool)).size, "tool")}`;

/** @type {(fixes: Fix[], tax: ModelTax) => string} */
function proposedFixesNote(fixes, tax) {
  const [safe, unsafe] = [true, false].map((isSafe) => fixes.filter((fix) => fix.is_safe === isSafe));
  const sentences = [
    safe.length && `\`audit --fix FILE\` ${fixesEffect(safe, tax)}, which accept the same arguments afterwards.`,
    unsafe.length && `\`--unsafe-fixes\` ${fixesEffect(unsafe, tax)}; review those, since they can narrow a tool.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @type {(fixes: Fix[], tax: ModelTax) => string} */
const madeFixesNote = (fixes, tax) => `What \`--fix\` wrote ${fixesEffect(fixes, tax)}. The rest of this page is about the result.`;

/**
 * It is hidden while it has no rows.
 * @param {string} title
 * @param {(audit: Audit) => Fix[]} fixesOf
 * @param {(fixes: Fix[], tax: ModelTax) => string} describe
 */
function fixTable(title, fixesOf, describe) {
  /** @type {ModelTax} */
  let tax;
  let server = "";
  const table = dataTable({
    label: title,
    sortBy: "Saves",
    pageSize: 10,
    /** @type {Column<Fix>[]} */
    columns: [
      { title: "Tool", cell: (fix) => idCode(fix.tool), key: (fix) => fix.tool },
      { title: "Kind", cell: fixBadge, key: (fix) => Number(fix.is_safe) },
      { title: "Changes", cell: (fix) => fix.changes.join(", "), minor: true },
      numberColumn("Saves", (fix) => fixSaving(fix, tax)),
    ],
    details: (fix) => fixDiff(fix),
  });
  const note = el("span");
  const element = section(title, note, table.element);
  return {
    element,
    /** @param {AuditChoice} choice */
    show(choice) {
      const fixes = fixesOf(choice.audit);
      tax = choice.tax;
      element.hidden = !fixes.length;
      fill(note, withCode(describe(fixes, tax)), ` Savings are on ${tax.model}.`);
      (choice.server === server ? table.update : table.show)(fixes);
      server = choice.server;
    },
  };
}
