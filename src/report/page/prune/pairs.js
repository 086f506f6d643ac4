// The table of pairs: what became of each, and why.

/** For each outcome: its label, and the kind of badge. @type {Record<Outcome["kind"], [string, string]>} */
const outcomeLabels = {
  drop: ["would drop", "good"],
  planned: ["in the plan", "good"],
  held: ["held back", "warning"],
  unsure: ["under threshold", "warning"],
  confusable: ["confusable", "error"],
  analog: ["other system", "note"],
  moot: ["settled", "note"],
};

/** @type {Record<KeepReason, string>} */
const holds = {
  keep: "it matches --keep",
  plan: "the plan keeps it",
  preferred: "its server is preferred",
  instance: "its server is one of several instances",
  deprecated: "the other is deprecated",
  chain: "the other is covered in its turn",
  no_schema: "the other has no schema",
  read_only: "it is marked read-only, and the other is not",
  destructive: "one is marked destructive, and the other as not destructive",
  arguments: "the other does not take all of its arguments",
  stateful: "tools that work on their server's state go only with the whole server",
};

/** @type {(pruning: Pruning) => Outcome[]} */
function outcomes({ pairs, drops, groups, held, threshold }) {
  const dropped = new Map(drops.map((drop) => [drop.id, drop]));
  const spared = new Map(held.map((tool) => [tool.id, tool]));
  const reasons = new Map(groups.map((group) => [group.keep, group.why]));
  const paired = new Set(pairs.flatMap(({ a, b }) => [JSON.stringify([a, b]), JSON.stringify([b, a])]));
  // A plan can drop a tool for one that no verdict relates it to.
  const unpaired = drops
    .filter(({ id, replacement }) => !paired.has(JSON.stringify([id, replacement])))
    .map(({ id, replacement, relation, confidence, reasons }) => ({ a: id, b: replacement, relation, confidence, reasons, confusable: false, access_differs: false }));
  return [...pairs, ...unpaired].map((pair) => {
    const turned = dropped.get(pair.b)?.replacement === pair.a || spared.get(pair.b)?.covered_by === pair.a;
    const [left, right] = turned ? [pair.b, pair.a] : [pair.a, pair.b];
    /** @type {(kind: Outcome["kind"], note: string, tokens?: number) => Outcome} */
    const outcome = (kind, note, tokens = 0) => ({ pair, left, right, kind, note, tokens });
    const [drop, hold] = [dropped.get(left), spared.get(left) ?? spared.get(right)];
    if (drop?.replacement === right) {
      const lost = drop.lost_parameters.length ? ` Parameters lost: ${drop.lost_parameters.join(", ")}.` : "";
      if (drop.planned) return outcome("planned", `The plan drops ${left} for ${right}.${lost}`, drop.tokens);
      return outcome("drop", `${right} stays because ${reasons.get(right)}.${lost}`, drop.tokens);
    }
    const gone = drop ?? dropped.get(right);
    if (gone) return outcome("moot", `${gone.id} would be dropped for ${gone.replacement}.`);
    if (pair.confusable) return outcome("confusable", "Both stay. Say in each description which system it works on.");
    if (pair.relation === "analog") return outcome("analog", "Both stay: they work on different systems.");
    if (pair.access_differs) return outcome("analog", "Both stay: they need different accounts, or reach different data.");
    if (pair.confidence < threshold) return outcome("unsure", "Both stay: the confidence is under --threshold.");
    return outcome("held", hold ? `${hold.id} stays: ${holds[hold.why]}.` : "Both stay.");
  });
}

/** @param {Pruning} pruning */
function pairTable(pruning) {
  const tools = new Map(pruning.tools.map((tool) => [tool.id, tool]));
  const order = Object.keys(outcomeLabels);
  const rows = outcomes(pruning).sort((x, y) => order.indexOf(x.kind) - order.indexOf(y.kind) || y.tokens - x.tokens);
  const table = dataTable({
    label: "Pairs",
    /** @type {Column<Outcome>[]} */
    columns: [
      {
        title: "Tool, and its overlap",
        key: (row) => row.left,
        cell: (row) => el("span", {}, idCode(row.left), el("br"), el("span", { class: "note" }, "with "), idCode(row.right)),
      },
      {
        title: "Relation",
        key: (row) => row.pair.relation ?? "",
        cell: (row) => el("span", { class: "word" }, row.pair.relation ?? "none found"),
        minor: true,
      },
      { ...numberColumn("Confidence", (row) => row.pair.confidence, (sure) => (sure ? sure.toFixed(2) : "")), minor: true },
      numberColumn("Saves", (row) => row.tokens, wholeOrBlank),
      {
        title: "Outcome",
        key: (row) => order.indexOf(row.kind),
        cell: ({ kind }) => badge(outcomeLabels[kind][1], outcomeLabels[kind][0]),
      },
    ],
    details(row) {
      const [left, right] = [tools.get(row.left), tools.get(row.right)];
      return [
        el("p", {}, el("b", {}, visible(row.note))),
        el("ul", { class: "reasons" }, row.pair.reasons.map((reason) => el("li", {}, visible(reason)))),
        left && right && sideBySide(left, right, ["drop", "planned"].includes(row.kind)),
      ];
    },
  });

  const search = textFilter("Filter by tool or server", filter);
  const kinds = [...groupBy(rows, (row) => row.kind).values()];
  const choices = kinds.map((same) => [same[0].kind, `${outcomeLabels[same[0].kind][0]} (${whole(same.length)})`]);
  const kind = dropdown("Outcome", [["", "Every outcome"], ...choices], filter);
  function filter() {
    const [matches, wanted] = [search.matcher(), kind.value];
    table.filter((row) => (!wanted || row.kind === wanted) && matches(row.left, row.right));
  }
  table.show(rows);
  const note = el("span", { class: "hint" }, "Open a pair to see the two side by side, with their differences marked.");
  return section("Overlapping pairs", note, el("div", { class: "controls" }, search.element, kind), table.element);
}
