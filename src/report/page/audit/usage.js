/** @type {(usage: UsageReport, model: string, contextTokens: number) => HTMLElement} */
function usageSection(usage, model, contextTokens) {
  const { saving, cached_saving: cached, never_called: uncalled, never_found: unfound } = usage;
  const note =
    `${counted(usage.sessions, "session")} over ${counted(usage.days, "day")}. ` +
    `Searches: ${whole(usage.searches)}. Calls: ${whole(usage.calls)}.`;
  const figure = el(
    "p",
    { class: "figure" },
    el("b", {}, whole(Math.abs(saving.saved))),
    saving.saved < 0 ? " tokens more than with every tool listed" : " tokens saved",
  );
  const method =
    `An estimate for ${model}: ${whole(saving.with_search)} against ${whole(saving.all_listed)} with every tool ` +
    `listed. Search cost ${moreOrLess(saving.all_listed, saving.with_search)}, or ` +
    `${moreOrLess(cached.all_listed, cached.with_search)} with a prompt cache. That takes each search and call as ` +
    `one request, with ${whole(contextTokens)} tokens of other context and today's catalog. ` +
    `Never called: ${counted(uncalled.tool_count, "tool")}, ${whole(uncalled.tokens)} tokens. ` +
    `Never found either: ${counted(unfound.tool_count, "tool")}, ${whole(unfound.tokens)} tokens.`;
  const tools = tableOf(usage.tools, {
    label: "Use by tool",
    pageSize: 10,
    columns: [
      { title: "Tool", cell: (tool) => el("code", {}, visible(tool.id)), key: (tool) => tool.id },
      { ...numberColumn("Tokens", (tool) => tool.tokens), minor: true },
      { ...numberColumn("Found", (tool) => tool.found), minor: true },
      numberColumn("Calls", (tool) => tool.calls),
      { ...numberColumn("Found, not called", (tool) => tool.found_not_called), minor: true },
      numberColumn("Called wrongly", (tool) => tool.called_wrongly),
      numberColumn("Not recovered", (tool) => tool.not_recovered),
    ],
  });
  /** @type {(title: string, misses: FailedLookup[]) => Child} */
  const missed = (title, misses) =>
    misses.length > 0 &&
    tableOf(misses, {
      label: title,
      pageSize: 5,
      columns: [
        { title, cell: (miss) => el("code", {}, visible(miss.text)), key: (miss) => miss.text },
        numberColumn("Times", (miss) => miss.count),
      ],
    });
  return section(
    "Use",
    note,
    figure,
    el("p", { class: "note" }, method),
    tools,
    missed("Searches that found nothing", usage.empty_searches),
    missed("Ids that do not exist", usage.unknown_ids),
  );
}
