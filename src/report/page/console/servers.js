// The servers view: each one's state, tools and tax.

/** The worst first. */
const serverStates = {
  down: { label: "down", colour: "error" },
  needs_login: { label: "needs login", colour: "error" },
  starting: { label: "starting", colour: "warning" },
  ok: { label: "ok", colour: "good" },
  file: { label: "file", colour: "note" },
  disabled: { label: "disabled", colour: "note" },
};

/** @param {ServerStatus} server */
const isFailing = (server) => serverStates[server.state].colour === "error";

/** As the audit counts it. @param {ServerStatus} server */
const serverTax = (server) => server.tokens + server.instruction_tokens;

/** Like the reports, it counts the servers that have tools. @type {(servers: ServerStatus[]) => string} */
const catalogSize = (servers) =>
  `${counted(sum(servers, (server) => server.tools), "tool")} on ${counted(servers.filter((server) => server.tools).length, "server")}`;

/** @type {(server: ServerStatus) => Child[]} */
const faultText = ({ error, remedy }) => [
  error ? el("code", { class: "error cause" }, visible(error)) : el("p", {}, "Only a token without limits is told why."),
  remedy && el("p", {}, withCode(remedy)),
];

/** @type {(data: Servers, total: number) => Child[]} */
function serversHeadline({ model, servers, overhead_tokens }, total) {
  const failing = servers.filter(isFailing).length;
  const headline = failing ? `${counted(failing, "server")} ${failing === 1 ? "needs" : "need"} attention` : catalogSize(servers);
  const tax = `Listing every tool would add about ${whole(total)} tokens to each request on ${model}`;
  const parts = `${whole(total - overhead_tokens)} for the servers below, and the provider's overhead of ${whole(overhead_tokens)}`;
  return [el("p", { class: "brand" }, "Servers"), el("h1", {}, headline), total > 0 && el("p", {}, `${tax}: ${parts}.`)];
}

function serversView() {
  let total = 0;
  /** By server. @type {Record<"prompts" | "resources", Map<string, ListedItem[]>>} */
  const items = { prompts: new Map(), resources: new Map() };
  /** @type {(title: string, count: (server: ServerStatus) => number) => Column<ServerStatus>} */
  const countColumn = (title, count) => ({ ...numberColumn(title, count, wholeOrBlank), minor: true });
  const table = dataTable({
    label: "Servers",
    sortBy: "State",
    pageSize: 50,
    id: ({ name }) => name,
    /** @type {Column<ServerStatus>[]} */
    columns: [
      { title: "Server", key: ({ name }) => name, cell: ({ name }) => visible(name) },
      {
        title: "State",
        key: ({ state }) => Object.keys(serverStates).indexOf(state),
        cell: ({ state }) => badge(serverStates[state].colour, serverStates[state].label),
      },
      numberColumn("Tools", (server) => server.tools),
      countColumn("Withheld", (server) => server.hidden),
      countColumn("Prompts", ({ name }) => items.prompts.get(name)?.length ?? 0),
      countColumn("Resources", ({ name }) => items.resources.get(name)?.length ?? 0),
      numberColumn("Tokens", serverTax),
      {
        title: "Share of the tax",
        cell: (server) => el("span", { class: "share" }, meter(serverTax(server) / total), percent(serverTax(server) / total)),
        minor: true,
      },
    ],
    details: (server) => [
      el(
        "p",
        {},
        server.state === "file" && "Its definitions can be found, but there is no server to call. ",
        server.state === "disabled" && "The config switches it off. ",
        server.protocol && `It speaks MCP ${visible(server.protocol)}. `,
        server.instruction_tokens > 0 && `Its instructions take ${whole(server.instruction_tokens)} of its tokens. `,
        server.tools > 0 && link("Search its tools", { view: "", server: server.name, offset: "" }),
      ),
      ...(server.error && !isFailing(server) ? [el("p", {}, "It works now, but failed within the last day:"), ...faultText(server)] : []),
      listedItems("Prompts", items.prompts.get(server.name) ?? []),
      listedItems("Resources", items.resources.get(server.name) ?? []),
    ],
  });
  const search = textFilter("Filter servers", () => {
    const matches = search.matcher();
    table.filter(({ name, state }) => matches(name, serverStates[state].label));
  });

  const [header, faults, direct] = [el("header"), el("div", { class: "stack" }), directToolsSection()];
  const faultsSection = section("Faults", null, faults);
  const note = "Each is checked while this view is open. Open one for its prompts and resources.";
  const all = section("Every server", note, el("div", { class: "controls" }, search.element), table.element);
  return {
    element: el("div", { class: "loaded" }, header, faultsSection, all, direct.element),
    /** @param {Servers & {listed: Listed}} data */
    show(data) {
      const { servers, listed } = data;
      const failing = servers.filter(isFailing);
      total = sum(servers, serverTax) + data.overhead_tokens;
      items.prompts = groupBy(listed.prompts, (item) => item.server);
      items.resources = groupBy(listed.resources, (item) => item.server);
      fill(header, serversHeadline(data, total));
      fill(faults, failing.map((server) => el("div", { class: "finding stack" }, el("h3", {}, visible(server.name)), faultText(server))));
      faultsSection.hidden = !failing.length;
      table.update(servers);
      direct.show(listed.tools);
    },
  };
}

/** What is listed changes seldom and is dear to ask for, so it is asked for at this pace, or when a server changes. */
const listedMillis = 30_000;

/** A request for all that the servers view shows. @param {(signal: AbortSignal) => Promise<Servers>} askServers */
function serversRequest(askServers) {
  /** @type {{of: string, at: number, listed: Listed} | undefined} */
  let last;
  return async (/** @type {AbortSignal} */ signal) => {
    const data = await askServers(signal);
    // The age of an error is no news.
    const servers = data.servers.map((server) => ({ ...server, error_age: null }));
    const of = JSON.stringify(servers);
    if (last?.of !== of || Date.now() - last.at > listedMillis) last = { of, at: Date.now(), listed: await ask("listed", signal) };
    return { ...data, servers, listed: last.listed };
  };
}
