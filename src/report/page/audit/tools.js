// The parts of an audit that show single tools: the treemap and the table.

/**
 * The treemap, which zooms from servers to one server's tools, and into any "N more".
 * @param {Audit} audit
 * @param {(tool: ToolTax) => number} tokens On the chosen model.
 * @param {{server: (name: string | undefined) => void, tool: (tool: ToolTax) => void}} chosen
 */
function taxMap(audit, tokens, chosen) {
  const colours = new Map(audit.servers.map(({ server }, rank) => [server, rank]));
  /** @type {{label: string, tools: ToolTax[], server?: string}[]} */
  const trail = [{ label: "All servers", tools: audit.tools }];
  if (audit.servers.length === 1) trail[0].server = audit.tools[0].server;
  /** @type {WeakMap<Tile, ToolTax[]>} */
  const behind = new WeakMap();
  let total = 0;

  const crumbs = el("nav", { class: "controls", "aria-label": "Zoom" });
  const map = treemap(
    (value) => `${whole(value)} tokens, ${percent(value / total)}`,
    (rest) => zoom(`${whole(rest.length)} more`, rest.flatMap((tile) => behind.get(tile) ?? []), trail.at(-1)?.server),
  );
  map.element.addEventListener("keydown", (event) => event.key === "Escape" && back(trail.length - 2));

  /** @type {(label: string, tools: ToolTax[], server?: string) => void} */
  function zoom(label, tools, server) {
    trail.push({ label, tools, server });
    chosen.server(server);
    draw();
  }

  /** @param {number} depth */
  function back(depth) {
    trail.length = Math.max(depth, 0) + 1;
    chosen.server(trail.at(-1)?.server);
    draw();
    map.focus();
  }

  /** @type {(name: string, tools: ToolTax[], rest: Partial<Tile>) => Tile} */
  function tile(name, tools, rest) {
    const made = { label: visible(name), value: sum(tools, tokens), colour: colours.get(tools[0].server), ...rest };
    behind.set(made, tools);
    return made;
  }

  /** @param {ToolTax} tool */
  const toolTile = (tool) => tile(tool.name, [tool], { select: () => chosen.tool(tool) });

  /** @param {[string, ToolTax[]]} server */
  const serverTile = ([name, tools]) =>
    tile(name, tools, { children: tools.map(toolTile), select: () => zoom(visible(name), tools, name) });

  function draw() {
    const { tools, server } = trail[trail.length - 1];
    total = sum(audit.tools, tokens);
    map.show(server === undefined ? [...groupBy(tools, (tool) => tool.server)].map(serverTile) : tools.map(toolTile));
    const steps = trail.flatMap(({ label }, depth) =>
      depth < trail.length - 1 ? [button(label, () => back(depth)), el("span", {}, "›")] : [el("b", {}, label)],
    );
    fill(crumbs, steps, el("span", { class: "note" }, `${counted(tools.length, "tool")}, ${whole(sum(tools, tokens))} tokens`));
  }

  return { element: map.element, crumbs, draw };
}

/** @param {Finding} finding */
function findingItem({ severity, rule, parameter, message, fix, saving_o200k_tokens: saving }) {
  return el(
    "div",
    { class: "finding" },
    el("p", {}, badge(severity, rule), " ", parameter && [el("code", {}, parameter), ": "], message),
    fix && el("p", { class: "note" }, `Fix: ${fix}`),
    saving ? el("p", { class: "note" }, `Saves ${counted(saving, "o200k token")}.`) : null,
  );
}

/**
 * Every tool, under a search box and filters.
 * @param {Audit} audit
 * @param {(tool: ToolTax) => number} tokens On the chosen model.
 */
function toolTable(audit, tokens) {
  const byTool = groupBy(audit.findings, (finding) => finding.tool);
  /** @param {ToolTax} tool */
  const findingsOf = (tool) => byTool.get(tool.id) ?? [];
  /** @param {ToolTax} tool */
  const tally = (tool) => severities.map((kind) => sum(findingsOf(tool), (found) => +(found.severity === kind)));
  /** @param {ToolTax} tool */
  const badges = (tool) => tally(tool).map((count, at) => count > 0 && badge(severities[at], counted(count, severities[at])));
  const searchable = audit.tools.map((tool) => `${tool.id} ${tool.description}`.toLowerCase());
  let [total, largest] = [0, 0];

  const table = dataTable({
    label: "Tools",
    sortBy: "Tokens",
    /** @type {Column<ToolTax>[]} */
    columns: [
      { title: "Tool", cell: (tool) => el("code", {}, visible(tool.name)), key: (tool) => tool.name },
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
      audit.models.length > 1 && el("p", { class: "note" }, `Its parts, on ${audit.models[0].model}:`),
      partsBar(tool.parts),
      ...findingsOf(tool).map(findingItem),
    ],
  });

  const search = el("input", { type: "search", "aria-label": "Search", placeholder: "Search names and descriptions" });
  search.addEventListener("input", draw);
  const servers = audit.servers.map(({ server }) => [server, visible(server)]).sort(([a], [b]) => a.localeCompare(b));
  const server = dropdown("Server", [["", "All servers"], ...servers], draw);
  const rule = dropdown("Rule", [["", "With or without findings"], ...audit.rules.map(({ name }) => [name, name])], draw);
  const note = el("span", { role: "status" });

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/);
    const shown = audit.tools.filter(
      (tool, at) =>
        (!server.value || tool.server === server.value) &&
        (!rule.value || findingsOf(tool).some((finding) => finding.rule === rule.value)) &&
        words.every((word) => searchable[at].includes(word)),
    );
    total = sum(audit.tools, tokens);
    largest = audit.tools.reduce((most, tool) => Math.max(most, tokens(tool)), 0);
    fill(note, `${whole(shown.length)} of ${counted(audit.tools.length, "tool")}, ${whole(sum(shown, tokens))} tokens.`);
    table.show(shown);
  }

  return {
    element: section("Tools", note, el("div", { class: "controls" }, search, server, rule), table.element),
    draw,
    open: table.open,
    focus: () => rule.focus(),
    /** Sets these filters, and clears the others. @param {{server?: string, rule?: string}} wanted */
    filter(wanted) {
      [search.value, server.value, rule.value] = ["", wanted.server ?? "", wanted.rule ?? ""];
      draw();
    },
  };
}
