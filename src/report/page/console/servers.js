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

/** Like the reports, it counts the servers that have tools. @type {(servers: ServerStatus[]) => string} */
const catalogSize = (servers) =>
  `${counted(sum(servers, (server) => server.tools), "tool")} on ${counted(servers.filter((server) => server.tools).length, "server")}`;

/** @type {(container: HTMLElement, data: Servers) => void} */
function serversView(container, { model, servers }) {
  const failing = servers.filter(isFailing);
  const total = sum(servers, (server) => server.tokens);
  const table = tableOf(servers, {
    label: "Servers",
    sortBy: "State",
    pageSize: 50,
    columns: [
      {
        title: "Server",
        key: ({ name }) => name,
        cell: ({ name, tools }) => (tools ? link(visible(name), { view: "", server: name, offset: "" }) : visible(name)),
      },
      {
        title: "State",
        key: ({ state }) => Object.keys(serverStates).indexOf(state),
        cell: ({ state }) => badge(serverStates[state].colour, serverStates[state].label),
      },
      { title: "Protocol", cell: ({ protocol }) => visible(protocol ?? ""), minor: true },
      numberColumn("Tools", (server) => server.tools),
      { ...numberColumn("Withheld", (server) => server.hidden, (count) => (count ? whole(count) : "")), minor: true },
      numberColumn("Tokens", (server) => server.tokens),
      {
        title: "Share of the tax",
        cell: ({ tokens }) => el("span", { class: "share" }, meter(tokens / total), percent(tokens / total)),
        minor: true,
      },
    ],
  });
  /** @param {ServerStatus} server */
  const fault = ({ name, error, remedy }) =>
    el(
      "div",
      { class: "finding stack" },
      el("h3", {}, visible(name)),
      error ? el("code", { class: "error cause" }, visible(error)) : el("p", {}, "Only a token without limits is told why."),
      remedy && el("p", {}, withCode(remedy)),
    );
  const verb = failing.length === 1 ? "needs" : "need";
  const headline = failing.length ? `${counted(failing.length, "server")} ${verb} attention` : catalogSize(servers);
  const hasFiles = servers.some((server) => server.state === "file");
  fill(
    container,
    el(
      "header",
      {},
      el("p", { class: "brand" }, "Servers"),
      el("h1", {}, headline),
      el("p", {}, `Listing every tool would add about ${whole(total)} tokens to each request on ${model}.`),
    ),
    failing.length > 0 && section("Faults", null, failing.map(fault)),
    section("Every server", hasFiles && "A file has definitions that can be found, but no server to call.", table),
  );
}
