// Each task under each variant, opening to the conversations side by side.

/** @param {LabTurn} turn */
function labTurn({ model, results = [] }) {
  // With spaces, at which a long call can wrap.
  const spaced = (/** @type {unknown} */ value) => JSON.stringify(value, null, 1).replace(/\n */g, " ");
  const calls = (model?.calls ?? []).map((call) => `${call.name}(${spaced(call.arguments)})`);
  return [
    model?.text && el("p", { class: "lab-text" }, visible(model.text)),
    ...calls.map((call) => el("p", { class: "lab-text" }, el("code", {}, visible(call)))),
    ...results.map(({ text, is_error }) =>
      el("p", { class: `lab-text lab-result ${is_error ? "error" : ""}` }, visible(text)),
    ),
  ];
}

/** @param {LabReport} report */
function labTasks({ variants, tasks }) {
  const outcome = (/** @type {LabTrial} */ trial) => (trial.failure ? badge("error", "failed") : badge("good", "done"));
  /** @type {(trial: LabTrial, at: number) => HTMLElement} */
  const conversation = (trial, at) =>
    el(
      "div",
      { class: "side" },
      el("h3", {}, `${visible(variants[at].name)} `, outcome(trial)),
      trial.failure && el("p", { class: "note" }, visible(trial.failure)),
      trial.turns.flatMap(labTurn),
    );
  /** @type {Column<LabTask>[]} */
  const outcomes = variants.map((variant, at) => ({
    title: visible(variant.name),
    key: (task) => Number(!task.trials[at].failure),
    cell: (task) => outcome(task.trials[at]),
    minor: at > 1,
  }));
  const table = tableOf(tasks, {
    label: "Tasks",
    columns: [{ title: "Request", key: (task) => task.request, cell: (task) => visible(task.request) }, ...outcomes],
    details: (task) => el("div", { class: "sides" }, task.trials.map(conversation)),
  });
  return section("Tasks", "Open a task to read its conversations.", table);
}
