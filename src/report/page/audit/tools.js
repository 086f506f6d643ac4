// The table of every tool of an audit, under a search box and a filter by rule.

/** @param {Audit} audit */
function toolTable(audit) {
  const byTool = groupBy(audit.findings, (finding) => finding.tool);
  const fixes = groupBy(audit.fixes, (fix) => fix.tool);
  /** @param {ToolTax} tool */
  const findingsOf = (tool) => byTool.get(tool.id) ?? [];
  /** @param {ToolTax} tool */
  const tally = (tool) => severities.map((kind) => sum(findingsOf(tool), (found) => +(found.severity === kind)));
  /** @param {ToolTax} tool */
  const badges = (tool) => tally(tool).map((count, at) => count > 0 && badge(severities[at], counted(count, severities[at])));
  /** A narrow screen has no column for the server. @param {ToolTax} tool */
  const nameCell = (tool) => el("span", { class: "with-server", "data-server": visible(tool.server) }, idCode(tool.name));
  let choice = auditChoice(audit, 0, "");
  /** @param {ToolTax} tool */
  const tokens = (tool) => choice.tokens(tool);
  let [total, largest] = [0, 0];

  const table = dataTable({
    label: "Tools",
    sortBy: "Tokens",
    /** @type {Column<ToolTax>[]} */
    columns: [
      { title: "Tool", cell: nameCell, key: (tool) => tool.name },
      { title: "Server", cell: (tool) => visible(tool.server), key: (tool) => tool.server, minor: true },
      numberColumn("Tokens", tokens),
      {
        title: "Share",
        cell: (tool) => el("span", { class: "share" }, meter(tokens(tool) / largest), percent(tokens(tool) / total)),
        minor: true,
      },
      // One error outranks any number of warnings.
      { title: "Findings", cell: badges, key: (tool) => tally(tool).reduce((a, b) => a * 1e5 + b), numeric: true },
    ],
    details: (tool) => [
      el("code", { class: "note" }, visible(tool.id)),
      el("p", { class: "prose" }, visible(tool.description) || "It has no description."),
      partsBar(toolParts(tool, choice.model)),
      ...findingsOf(tool).map(findingItem),
      ...(fixes.get(tool.id) ?? []).map((fix) => fixItem(fix, choice.tax)),
    ],
  });

  const search = textFilter("Search names and descriptions", filter);
  const rule = dropdown("Rule", [["", "With or without findings"], ...audit.rules.map(({ name }) => [name, name])], filter);
  const note = el("span", { role: "status" });

  function count() {
    const [shown, all] = [table.kept(), choice.audit.tools];
    fill(note, `${whole(shown.length)} of ${counted(all.length, "tool")}, ${whole(sum(shown, tokens))} tokens on ${choice.tax.model}.`);
  }

  function filter() {
    const [matches, wanted] = [search.matcher(), rule.value];
    table.filter(
      (tool) => (!wanted || findingsOf(tool).some((finding) => finding.rule === wanted)) && matches(tool.id, tool.description),
    );
    count();
  }

  /** @param {string} name Of a rule, or empty for every tool. */
  function showOnly(name) {
    [search.element.value, rule.value] = ["", name];
    filter();
  }

  const element = section("Tools", note, el("div", { class: "controls" }, search.element, rule), table.element);
  return {
    element,
    /** @param {AuditChoice} chosen */
    show(chosen) {
      const isSameServer = chosen.server === choice.server;
      choice = chosen;
      const found = new Set(["", ...choice.audit.rules.map(({ name }) => name)]);
      for (const option of rule.options) option.disabled = !found.has(option.value);
      const { tools } = choice.audit;
      [total, largest] = [sum(tools, tokens), tools.reduce((most, tool) => Math.max(most, tokens(tool)), 0)];
      (isSameServer ? table.update : table.show)(tools);
      if (found.has(rule.value)) count();
      else showOnly("");
    },
    /** @param {ToolTax} tool */
    goToTool(tool) {
      showOnly("");
      table.open(tool);
    },
    /** @param {string} name */
    goToRule(name) {
      showOnly(name);
      rule.focus();
      element.scrollIntoView();
    },
  };
}
