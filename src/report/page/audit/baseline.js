// What changed since the baseline.

const changeColours = { grew: "warning", came: "warning", shrank: "good", went: "good" };

/** @type {(baseline: BaselineDiff, choice: AuditChoice) => HTMLElement} */
function baselineSection(baseline, { tax, server }) {
  const changes = baseline.other_models?.find(({ model }) => model === tax.model) ?? baseline;
  const { model, before, after, instructions_before, instructions_after } = changes;
  const tools = changes.tools.filter((tool) => !server || tool.server === server);
  const counts = Object.keys(changeColours).map((kind) => `${whole(sum(tools, (tool) => +(tool.change === kind)))} ${kind}`);
  const instructions = instructions_after - instructions_before;
  const note = [
    model !== tax.model && `The baseline does not have ${tax.model}.`,
    server ? `The tools of ${visible(server)}, on ${model}.` : `From ${whole(before)} to ${whole(after)} on ${model}.`,
    `Of the tools, ${counts.join(", ")}.`,
    !server && instructions && `Servers' instructions: ${signed(instructions)}.`,
  ];
  const table = tableOf(tools, {
    label: "Changed tools",
    pageSize: 10,
    columns: [
      { title: "Tool", cell: (tool) => idCode(tool.id), key: (tool) => tool.id },
      { title: "Change", cell: (tool) => badge(changeColours[tool.change], tool.change), key: (tool) => tool.change },
      { ...numberColumn("Before", (tool) => tool.before), minor: true },
      { ...numberColumn("Now", (tool) => tool.after), minor: true },
      numberColumn("Difference", (tool) => tool.after - tool.before, signed),
    ],
  });
  const growth = server ? sum(tools, (tool) => tool.after - tool.before) : after - before;
  const figure = el("p", { class: "figure" }, el("b", {}, signed(growth)), " tokens a request");
  return section("Since the baseline", note.filter(Boolean).join(" "), figure, tools.length > 0 && table);
}
