// The treemap of an audit, which zooms from servers to one server's tools, and into any "N more".

/**
 * @param {Audit} audit
 * @param {{server: (name: string) => void, tool: (tool: ToolTax) => void}} chosen
 */
function taxMap(audit, chosen) {
  const colours = new Map(audit.servers.map(({ server }, rank) => [server, rank]));
  /** Each step has the tools that it shows, and their server if one is chosen. */
  const trail = [{ label: "All servers", tools: audit.tools, server: "" }];
  const last = () => trail[trail.length - 1];
  /** @type {WeakMap<Tile, ToolTax[]>} */
  const behind = new WeakMap();
  /** @type {AuditChoice["tokens"]} */
  let tokens = () => 0;
  let total = 0;

  const crumbs = el("nav", { class: "controls", "aria-label": "Zoom" });
  const map = treemap(
    (value) => `${whole(value)} tokens, ${percent(value / total)}`,
    (rest) => zoom(`${whole(rest.length)} more`, rest.flatMap((tile) => behind.get(tile) ?? []), last().server),
  );
  map.element.addEventListener("keydown", (event) => event.key === "Escape" && back(trail.length - 2));

  /** @type {(label: string, tools: ToolTax[], server: string) => void} */
  function zoom(label, tools, server) {
    trail.push({ label, tools, server });
    chosen.server(server);
  }

  /** @param {number} depth */
  function back(depth) {
    trail.length = Math.max(depth, 0) + 1;
    chosen.server(last().server);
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
    tile(name, tools, { children: () => tools.map(toolTile), select: () => zoom(visible(name), tools, name) });

  /** @param {AuditChoice} choice */
  function show(choice) {
    if (choice.server !== last().server) {
      trail.length = 1;
      if (choice.server) trail.push({ label: visible(choice.server), tools: choice.audit.tools, server: choice.server });
    }
    const { tools, server } = last();
    tokens = choice.tokens;
    total = sum(choice.audit.tools, tokens);
    const isOneServer = server || audit.servers.length === 1;
    map.show(isOneServer ? tools.map(toolTile) : [...groupBy(tools, (tool) => tool.server)].map(serverTile));
    const steps = trail.flatMap(({ label }, depth) =>
      depth < trail.length - 1 ? [button(label, () => back(depth)), el("span", { class: "hint" }, "›")] : [el("b", {}, label)],
    );
    fill(crumbs, steps, el("span", { class: "note" }, `${counted(tools.length, "tool")}, ${whole(sum(tools, tokens))} tokens`));
  }

  const hint = el("span", { class: "hint" }, " Choose a server to zoom in, then a tool to read about it.");
  const note = el("span", {}, "Area is tokens, by server and tool, without instructions and the provider's overhead.", hint);
  return { element: section("Where the tokens go", note, crumbs, map.element), show };
}
