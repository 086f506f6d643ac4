// The servers of an audit, the dearest first.

/**
 * @param {Audit} audit
 * @param {(server: string) => void} choose
 */
function serverRanking(audit, choose) {
  const byServer = groupBy(audit.tools, (tool) => tool.server);
  let [chosen, total, largest] = ["", 0, 0];
  /** @typedef {ServerTax & {rank: number, instructions: number}} RankedServer */
  /** @param {RankedServer} row */
  const name = ({ server }) =>
    button(visible(server), () => choose(server === chosen ? "" : server), { class: "link", "aria-pressed": `${server === chosen}` });
  /** @type {Column<RankedServer>[]} */
  const instructions = [{ ...numberColumn("In instructions", (row) => row.instructions), minor: true }];
  const table = dataTable({
    label: "Servers by tax",
    sortBy: "Tokens",
    pageSize: 10,
    id: (row) => row.server,
    /** @type {Column<RankedServer>[]} */
    columns: [
      { title: "#", cell: (row) => el("span", { class: "note word" }, whole(row.rank)) },
      { title: "Server", cell: name, key: (row) => row.server },
      numberColumn("Tools", (row) => row.tool_count),
      numberColumn("Tokens", (row) => row.tokens),
      ...(audit.servers.some((server) => server.instruction_tokens) ? instructions : []),
      {
        title: "Share",
        cell: (row) => el("span", { class: "share" }, meter(row.tokens / largest), percent(row.tokens / total)),
        minor: true,
      },
    ],
  });
  const search = textFilter("Filter servers", filter);
  function filter() {
    const matches = search.matcher();
    table.filter(({ server }) => (chosen ? server === chosen : matches(server)));
  }

  const note = el("span");
  return {
    element: section("Servers", note, el("div", { class: "controls" }, search.element), table.element),
    /** @param {AuditChoice} choice */
    show({ server, model, tokens }) {
      const ranked = sortedBy(audit.servers, tokens, true).map((row, at) => {
        const instructions = tokens(row) - sum(byServer.get(row.server) ?? [], tokens);
        return { ...row, tokens: tokens(row), rank: at + 1, instructions };
      });
      [chosen, total, largest] = [server, audit.models[model].total_tokens, ranked[0]?.tokens];
      search.element.hidden = Boolean(chosen);
      const what = chosen ? `Its place among ${counted(ranked.length, "server")}` : "Each one's tools and instructions";
      fill(note, `${what}, on ${audit.models[model].model}.`);
      table.show(ranked);
      filter();
    },
  };
}
