/**
 * Draws an audit, in place of whatever `container` held. Every part follows the chosen model and server.
 * @param {HTMLElement} container
 * @param {Audit} audit
 * @param {NamedChoice} first One that the audit does not have is ignored.
 * @param {(chosen: NamedChoice) => void} onChoose
 */
function auditView(container, audit, first = { model: "", server: "" }, onChoose = () => {}) {
  let model = Math.max(audit.models.findIndex((tax) => tax.model === first.model), 0);
  let server = audit.servers.some((row) => row.server === first.server) ? first.server : "";
  /** @param {string} name */
  const chooseServer = (name) => choose(model, name);

  const names = sortedBy(audit.servers, (row) => row.server, false).map((row) => [row.server, visible(row.server)]);
  const servers = dropdown("Server", [["", "All servers"], ...names], () => chooseServer(servers.value));
  const switches = audit.models.map((tax, at) => button(tax.model, () => choose(at, server)));
  const models = el("div", { class: "controls", role: "group", "aria-label": "Model" }, switches);
  const hasServers = audit.servers.length > 1;

  const { baseline, usage } = audit;
  const tools = toolTable(audit);
  const headline = redrawn((choice) => el("header", {}, auditHeadline(choice, audit)));
  const parts = [
    redrawn(modelCards),
    fixTable("Fixed", (part) => part.fixed ?? [], madeFixesNote),
    baseline && redrawn((choice) => baselineSection(baseline, choice)),
    taxMap(audit, { server: chooseServer, tool: tools.goToTool }),
    redrawn(partsSection),
    hasServers && serverRanking(audit, chooseServer),
    redrawn(sessionSection),
    usage && redrawn((choice) => usageSection(usage, choice)),
    fixTable("Fixes", (part) => part.fixes, proposedFixesNote),
    ruleTable(audit, tools.goToRule),
    tools,
  ].filter((part) => !!part);

  /** @type {(model: number, server: string) => void} */
  function choose(...chosen) {
    [model, server] = chosen;
    show();
    onChoose({ model: model ? audit.models[model].model : "", server });
  }

  function show() {
    servers.value = server;
    switches.forEach((control, at) => (control.ariaPressed = String(at === model)));
    const choice = auditChoice(audit, model, server);
    for (const part of [headline, ...parts]) part.show(choice);
  }

  // Filled before it is in the page, so that the browser lays it out once.
  show();
  fill(
    container,
    headline.element,
    (hasServers || switches.length > 1) && el("div", { class: "controls apart choices" }, hasServers && servers, models),
    parts.map((part) => part.element),
    auditFooter(audit),
  );
}

/** A part of the page that keeps nothing from one choice to the next. @param {(choice: AuditChoice) => HTMLElement} draw */
function redrawn(draw) {
  const element = el("div");
  return { element, show: (/** @type {AuditChoice} */ choice) => fill(element, draw(choice)) };
}

/** @param {Audit} audit */
function auditFooter({ session: { steps, searches, answer_tokens }, rules_dated, models }) {
  return el(
    "footer",
    {},
    `Made by toolcrib. Token figures are estimates, by each provider's rules as of ${rules_dated}. `,
    `Every request sends the whole conversation. With find_tools, ${counted(steps, "step")} take `,
    `${counted(searches, "more request")} for searching, and each answer of about ${whole(answer_tokens)} tokens stays in it. `,
    "The break-even is the size of catalog above which search takes fewer tokens. ",
    "Cached tokens are what the input costs with a prompt cache, in tokens at the full price. ",
    models.some((tax) => tax.session.all_listed.uncached_cost !== null) && "Costs are in the currency of the prices given. ",
    el("code", {}, "toolcrib prune"),
    " finds the tools and servers that do the same job.",
  );
}
