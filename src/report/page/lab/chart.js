// Each variant's success as a bar, with its interval.

/** Whether it does better or worse than the baseline by more than chance. @param {LabVariant} variant */
function labVerdict({ against_baseline: test }) {
  if (!test || test.p_value >= 0.05) return null;
  return test.better.length > test.worse.length ? "better" : "worse";
}

/** @type {(kind: string, from: number, to: number, text?: string) => HTMLElement} */
function labMark(kind, from, to, text) {
  const mark = el("span", { class: kind }, text);
  Object.assign(mark.style, { left: `${from}%`, width: `${to - from}%` });
  return mark;
}

/** @param {LabVariant} variant */
function labComparison(variant) {
  const [test, verdict] = [variant.against_baseline, labVerdict(variant)];
  if (!test) return null;
  if (test.better.length + test.worse.length === 0) return "the same tasks as the baseline";
  const chance = test.p_value < 0.001 ? "p < 0.001" : `p = ${test.p_value.toFixed(3)}`;
  return [
    `${whole(test.better.length)} better, ${whole(test.worse.length)} worse, ${chance} `,
    verdict ? badge(verdict === "better" ? "good" : "error", verdict) : badge("note", "could be chance"),
  ];
}

/** @param {LabReport} report */
function labChart({ variants, tasks }) {
  const bar = (/** @type {LabVariant} */ variant) => {
    const { percent: share, low, high } = variant.success;
    const label = `${visible(variant.name)}: ${whole(share)}%, with an interval of ${whole(low)} to ${whole(high)}`;
    const baseline = variants[0].success.percent;
    return el(
      "div",
      { class: "lab-row" },
      el("div", {}, el("h3", {}, visible(variant.name)), el("p", { class: "note" }, visible(variant.setup))),
      el(
        "div",
        { class: "lab-track", role: "img", "aria-label": label },
        labMark(variant.against_baseline ? "lab-bar" : "lab-bar baseline", 0, share),
        labMark("lab-baseline", baseline, baseline),
        labMark("lab-interval", low, high),
      ),
      el(
        "div",
        {},
        el("p", {}, el("b", {}, `${whole(share)}%`), `, ${whole(variant.succeeded)} of ${whole(tasks.length)}`),
        el("p", { class: "note" }, labComparison(variant)),
      ),
    );
  };
  const ticks = [0, 25, 50, 75, 100].map((tick) => labMark("note", tick, tick, `${tick}%`));
  const axis = el("div", { class: "lab-row", "aria-hidden": "true" }, el("div", { class: "lab-axis" }, ticks));
  const note = "The whiskers are Wilson 95% intervals, and the dashed line is the baseline. p is from McNemar's exact test.";
  return section("Tasks done", note, variants.map(bar), axis);
}
