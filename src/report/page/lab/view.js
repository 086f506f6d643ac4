/**
 * Draws a lab's report, in place of whatever `container` held.
 * @param {HTMLElement} container
 * @param {LabReport} report
 */
function labView(container, report) {
  const { model, tasks, unfinished } = report;
  const leftOut = unfinished.length > 0 && ` Left out: ${counted(unfinished.length, "task")} that not every variant has finished.`;
  fill(
    container,
    el(
      "header",
      {},
      el("p", { class: "brand" }, "Lab"),
      el("h1", {}, labHeadline(report)),
      el("p", {}, `${visible(model)} on ${counted(tasks.length, "task")}.`, leftOut),
    ),
    labChart(report),
    labCalls(report),
    labBilled(report),
    labTasks(report),
    el("footer", {}, "Made by toolcrib. The model was live and the results were canned; no tool was called."),
  );
}

/** @param {LabReport} report */
function labHeadline({ variants }) {
  const share = (/** @type {LabVariant} */ variant) => `${whole(variant.success.percent)}%`;
  const [best] = variants.filter(labVerdict).sort((a, b) => b.succeeded - a.succeeded || b.first_try - a.first_try);
  if (best) return `With ${visible(best.name)}, success goes from ${share(variants[0])} to ${share(best)}`;
  if (variants.length === 1) return `The model does ${share(variants[0])} of the tasks`;
  return "No variant differs from the baseline by more than chance";
}

/** @type {Column<LabVariant>} */
const labVariantColumn = { title: "Variant", cell: (row) => el("span", { class: "word" }, visible(row.name)) };

/** @param {LabReport} report */
function labCalls({ variants }) {
  const table = tableOf(variants, {
    label: "Calls",
    columns: [
      labVariantColumn,
      numberColumn("Done at first try", (row) => row.first_try),
      {
        ...numberColumn("Done after an error", (row) => row.recovered),
        cell: (row) => `${whole(row.recovered)} of ${whole(row.had_error)}`,
      },
      numberColumn("Found, not called", (row) => row.failures.found_not_called),
      numberColumn("Called wrongly", (row) => row.failures.called_wrongly),
      numberColumn("Not recovered", (row) => row.failures.not_recovered),
    ],
  });
  const note = "A wrong call names no tool or breaks its schema. A tool is not recovered if its last call got an error.";
  return section("Calls", note, table);
}

/** @param {LabReport} report */
function labBilled({ variants }) {
  /** @type {Column<LabVariant>[]} */
  const columns = [
    labVariantColumn,
    numberColumn("Requests", (row) => row.billed.requests),
    numberColumn("Input tokens", (row) => row.billed.input_tokens),
    numberColumn("Output tokens", (row) => row.billed.output_tokens),
  ];
  if (variants[0].cost !== null) columns.push(numberColumn("Cost", (row) => row.cost ?? 0, money));
  const estimated = sum(variants, (variant) => variant.billed.estimated_requests);
  const note = estimated > 0 && `The endpoint gave no figures for ${counted(estimated, "request")}, so those are estimates.`;
  return section("Billed", note, tableOf(variants, { label: "Billed", columns }));
}
