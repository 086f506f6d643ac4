// What agents did with the tools.

/** The saving is of whole sessions, so it cannot be split by server. @type {(usage: UsageReport, audit: Audit) => Child[]} */
function usageSaving({ saving, cached_saving: cached }, { models, session }) {
  const method =
    `An estimate for ${models[0].model}: ${whole(saving.with_search)} against ${whole(saving.all_listed)} with every tool ` +
    `listed. Search cost ${moreOrLess(saving.all_listed, saving.with_search)}, or ` +
    `${moreOrLess(cached.all_listed, cached.with_search)} with a prompt cache. That takes each search and call as ` +
    `one request, with ${whole(session.context_tokens)} tokens of other context and today's catalog.`;
  const outcome = saving.saved < 0 ? "more than with every tool listed" : "saved";
  return [
    el("p", { class: "figure" }, el("b", {}, whole(Math.abs(saving.saved))), ` tokens ${outcome} on ${models[0].model}`),
    el("p", { class: "note" }, method),
  ];
}

/** @type {(title: string, misses: FailedLookup[]) => Child} */
const missesTable = (title, misses) =>
  misses.length > 0 &&
  tableOf(misses, {
    label: title,
    pageSize: 5,
    columns: [
      { title, cell: (miss) => el("code", {}, visible(miss.text)), key: (miss) => miss.text },
      numberColumn("Times", (miss) => miss.count),
    ],
  });

/** @type {(usage: UsageReport, choice: AuditChoice) => HTMLElement} */
function usageSection(usage, { audit, server, tax, tokens }) {
  const taxes = new Map(audit.tools.map((tool) => [tool.id, tokens(tool)]));
  const tools = usage.tools.filter(({ id }) => taxes.has(id)).map((tool) => ({ ...tool, tokens: taxes.get(tool.id) ?? 0 }));
  const note =
    `${counted(usage.sessions, "session")} over ${counted(usage.days, "day")}. ` +
    (server
      ? `Calls to ${visible(server)}: ${whole(sum(tools, (tool) => tool.calls))}.`
      : `Searches: ${whole(usage.searches)}. Calls: ${whole(usage.calls)}.`);
  const uncalled = tools.filter((tool) => !tool.calls);
  /** @param {ToolUsage[]} some */
  const size = (some) => `${counted(some.length, "tool")}, ${whole(sum(some, (tool) => tool.tokens))} tokens`;
  const unused = `Never called: ${size(uncalled)} on ${tax.model}. Never found either: ${size(uncalled.filter((tool) => !tool.found))}.`;
  const table = tableOf(tools, {
    label: "Use by tool",
    pageSize: 10,
    columns: [
      { title: "Tool", cell: (tool) => idCode(tool.id), key: (tool) => tool.id },
      { ...numberColumn("Tokens", (tool) => tool.tokens), minor: true },
      { ...numberColumn("Found", (tool) => tool.found), minor: true },
      numberColumn("Calls", (tool) => tool.calls),
      { ...numberColumn("Found, not called", (tool) => tool.found_not_called), minor: true },
      numberColumn("Called wrongly", (tool) => tool.called_wrongly),
      numberColumn("Not recovered", (tool) => tool.not_recovered),
    ],
  });
  return section(
    "Use",
    note,
    !server && usageSaving(usage, audit),
    el("p", { class: "note" }, unused),
    table,
    !server && [missesTable("Searches that found nothing", usage.empty_searches), missesTable("Ids that do not exist", usage.unknown_ids)],
  );
}
