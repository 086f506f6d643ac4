// What the lint rules found, by rule and by tool.

/** @type {Severity[]} */
const severities = ["error", "warning", "note"];

/** @param {Finding} finding */
function findingItem({ severity, rule, parameter, message, fix }) {
  return el(
    "div",
    { class: "finding" },
    el("p", {}, badge(severity, rule), " ", parameter && [el("code", {}, parameter), ": "], message),
    fix && el("p", { class: "note" }, `Fix: ${fix}`),
  );
}

/** @type {(rule: RuleCount, findings: Finding[]) => HTMLElement} */
const findingsOfRule = (rule, findings) =>
  tableOf(findings, {
    label: `Findings of ${rule.name}`,
    pageSize: 10,
    columns: [
      {
        title: "Tool, and what is wrong",
        key: (finding) => finding.tool,
        cell: ({ tool, parameter, message, fix }) => [
          el("code", {}, visible(tool), parameter && ` ${parameter}`),
          el("p", {}, message),
          fix && el("p", { class: "note" }, `Fix: ${fix}`),
        ],
      },
      numberColumn("Saves", (finding) => finding.saving_o200k_tokens ?? 0, wholeOrBlank),
    ],
  });

/**
 * The rules that found something, or those that were asked for, which start open.
 * @param {Audit} audit
 * @param {(rule: string) => void} showTools
 */
function ruleTable({ only_rules: asked = [] }, showTools) {
  /** @type {Finding[]} */
  let findings = [];
  const table = dataTable({
    label: "Findings by rule",
    pageSize: 100,
    id: (rule) => rule.name,
    /** @type {Column<RuleCount>[]} */
    columns: [
      { title: "Rule", cell: (rule) => el("code", {}, rule.name), key: (rule) => rule.name },
      { title: "Severity", cell: (rule) => badge(rule.severity), key: (rule) => severities.indexOf(rule.severity) },
      { title: "Fault", cell: (rule) => withCode(rule.summary), minor: true },
      { ...numberColumn("Findings", (rule) => rule.finding_count), minor: true },
      numberColumn("Tools", (rule) => rule.tool_count),
      numberColumn("Saves", (rule) => rule.saving_o200k_tokens, wholeOrBlank),
    ],
    details: (rule) => [
      el("p", { class: "prose" }, withCode(rule.why)),
      ...(rule.finding_count
        ? [
            findingsOfRule(rule, findings.filter((finding) => finding.rule === rule.name)),
            el("div", { class: "controls" }, button(`Show ${counted(rule.tool_count, "tool")}`, () => showTools(rule.name))),
          ]
        : []),
    ],
  });
  table.unfold(asked.map((rule) => ruleCount(rule, [])));

  const note = el("span");
  return {
    element: section("Findings", note, table.element),
    /** @param {AuditChoice} choice */
    show({ audit, server }) {
      findings = audit.findings;
      const clean = asked.filter(({ name }) => audit.rules.every((rule) => rule.name !== name));
      const rules = [...audit.rules, ...clean.map((rule) => ruleCount(rule, []))];
      const tools = new Set(findings.map((finding) => finding.tool)).size;
      const where = server && ` of ${visible(server)}`;
      fill(
        note,
        asked.length > 0 && ["Only ", ...codeList(asked.map(({ name }) => name)), " ran, as --rule asked. "],
        findings.length
          ? `${counted(findings.length, "finding")} in ${counted(tools, "tool")}${where}, the worst first. Savings are counted with OpenAI's o200k tokenizer, whichever model is chosen.`
          : `No findings in the tools${where}.`,
      );
      table.element.hidden = !rules.length;
      table.show(rules);
    },
  };
}
