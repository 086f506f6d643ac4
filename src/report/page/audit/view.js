/**
 * Draws an audit, in place of whatever `container` held.
 * @param {HTMLElement} container
 * @param {Audit} audit
 */
function auditView(container, audit) {
  let model = 0;
  /** @param {ToolTax} tool */
  const tokens = (tool) => tool.tokens_by_model[audit.models[model].model];

  const header = el("header");
  const parts = el("div");
  const tools = toolTable(audit, tokens);
  const map = taxMap(audit, tokens, {
    server: (server) => tools.filter({ server }),
    tool(tool) {
      tools.filter({ server: tool.server });
      tools.open(tool);
    },
  });
  const switches = audit.models.map((tax, at) => button(tax.model, () => choose(at)));
  const models = el("div", { class: "controls", role: "group", "aria-label": "Model" }, switches);

  /** @param {number} chosen */
  function choose(chosen) {
    model = chosen;
    const tax = audit.models[model];
    switches.forEach((control, at) => (control.ariaPressed = String(at === model)));
    fill(header, auditHeadline(audit, tax));
    fill(parts, partsBar(tax.parts, tax.overhead_tokens, tax.instruction_tokens));
    map.draw();
    tools.draw();
  }

  /** @param {string} rule */
  function showTools(rule) {
    tools.filter({ rule });
    tools.focus();
    tools.element.scrollIntoView();
  }

  const { steps, searches, context_tokens, answer_tokens } = audit.session;
  const hint = el("span", { class: "hint" }, " Choose a server to zoom in, then a tool to read about it.");
  fill(
    container,
    header,
    el("div", { class: "cards" }, audit.models.map((tax) => modelCard(tax, steps))),
    audit.baseline && baselineSection(audit.baseline),
    section(
      "Where the tokens go",
      el("span", {}, "Area is tokens, by server and tool, without instructions and the provider's overhead.", hint),
      el("div", { class: "controls apart" }, map.crumbs, models),
      map.element,
    ),
    section("What they are spent on", null, parts),
    instructionsSection(audit),
    audit.usage && usageSection(audit.usage, audit.models[0].model, context_tokens),
    rulesSection(audit, showTools),
    tools.element,
    el(
      "footer",
      {},
      `Made by toolcrib. Token figures are estimates, by each provider's rules as of ${audit.rules_dated}. `,
      `Every request sends the whole conversation. With find_tools, ${counted(steps, "step")} take `,
      `${counted(searches, "more request")} for searching, and each answer of about ${whole(answer_tokens)} tokens stays in it. `,
      "The break-even is the size of catalog above which search takes fewer tokens. ",
      "Cached tokens are what the input costs with a prompt cache, in tokens at the full price. ",
      audit.models.some((tax) => tax.session.all_listed.uncached_cost !== null) &&
        "Costs are in the currency of the prices given. ",
      el("code", {}, "toolcrib prune"),
      " finds the tools and servers that do the same job.",
    ),
  );
  choose(0);
}
