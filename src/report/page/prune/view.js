/**
 * Draws a pruning, in place of whatever `container` held.
 * @param {HTMLElement} container
 * @param {Pruning} pruning
 */
function pruneView(container, pruning) {
  const { drops, servers, pairs, families, tokens_saved, total_tokens, threshold, model } = pruning;
  const headline = drops.length
    ? `Dropping ${counted(drops.length, "tool")} saves about ${whole(tokens_saved)} tokens a request`
    : "There is nothing to drop";
  const size = `${counted(pruning.tool_count, "tool")} on ${counted(pruning.server_count, "server")}`;
  const share = drops.length > 0 && ` That is ${percent(tokens_saved / total_tokens)} of their tax on ${model}.`;
  fill(
    container,
    el(
      "header",
      {},
      el("p", { class: "brand" }, "Overlapping tools"),
      el("h1", {}, headline),
      el("p", {}, `Out of ${size}.`, share, recallChange(pruning)),
    ),
    servers.length > 0 && serverSection(servers),
    pairs.length + drops.length > 0 && pairTable(pruning),
    families.length > 0 && familySection(families),
    el(
      "footer",
      {},
      `Made by toolcrib from the definitions alone; no tool was called. Tools are dropped from confidence `,
      `${threshold.toFixed(2)}. A confidence orders verdicts and is not a probability. Token figures are estimates.`,
    ),
  );
}

/** @param {Pruning} pruning */
function recallChange({ recall }) {
  if (!recall?.before || !recall.after) return null;
  const [before, after] = [recall.before, recall.after].map((share) => percent(share.percent / 100));
  return ` Recall@5 goes from ${before} to ${after}, on ${whole(recall.shared)} labelled queries.`;
}

/** @param {CoveredServer} server */
function losses({ lost, unsure, lost_parameters }) {
  const parts = [
    lost.length > 0 && counted(lost.length, "tool"),
    unsure.length > 0 && `perhaps ${counted(unsure.length, "tool")}`,
    lost_parameters.length > 0 && counted(lost_parameters.length, "parameter"),
  ];
  return parts.filter(Boolean).join(", ") || "nothing";
}

/** @param {CoveredServer[]} servers */
function serverSection(servers) {
  const table = tableOf(servers, {
    label: "Servers",
    pageSize: 10,
    columns: [
      { title: "Server", key: (row) => row.server, cell: (row) => visible(row.server) },
      { title: "Covered by", key: (row) => row.by[0], cell: (row) => visible(row.by.join(", ")) },
      {
        ...numberColumn("Overlapping", (row) => row.covered / row.tool_count),
        cell: (row) => `${whole(row.covered)} of ${whole(row.tool_count)}`,
        minor: true,
      },
      numberColumn("Saves", (row) => row.tokens),
      { title: "You would lose", key: (row) => row.lost.length, cell: losses },
    ],
    details: (row) => [
      el("p", {}, `${counted(row.dropped, "tool")} of this server ${row.dropped === 1 ? "is" : "are"} among the drops.`),
      row.lost.length > 0 && el("p", {}, "Not covered: ", codeList(row.lost)),
      row.unsure.length > 0 && el("p", {}, "Perhaps not covered: ", codeList(row.unsure)),
      row.lost_parameters.length > 0 && el("p", {}, "Parameters lost: ", codeList(row.lost_parameters)),
      row.identical &&
        el(
          "p",
          {},
          "The two are identical. If they are separate instances, such as staging and production, keep both: ",
          el("code", {}, visible(`--keep '${row.server}__*' --keep '${row.by[0]}__*'`)),
        ),
    ],
  });
  const note = "Servers that stay do most of what these do, so all of these can go together.";
  return section("Servers that you could remove", note, table);
}

/** @param {Family[]} families */
function familySection(families) {
  const table = tableOf(families, {
    label: "Families",
    pageSize: 10,
    columns: [
      { title: "First tool", cell: (row) => idCode(row.members[0]) },
      { title: "Enum values", cell: (row) => visible(row.varying.join(", ")) },
      numberColumn("Tools", (row) => row.members.length),
      numberColumn("Tokens", (row) => row.tokens),
    ],
    details: (row) => el("p", {}, codeList(row.members)),
  });
  return section("Families", "Near-identical tools that their author could make one tool with an enum.", table);
}
