//! A lab's figures. They are over the tasks that every variant has finished, so that all have the same ones.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use toolcrib_index::eval::{QueryResult, Share, mcnemar};

use super::folder::TranscriptFolder;
use super::tasks::LabTask;
use super::transcript::Transcript;
use super::trial::Trial;
use super::variant::Variant;
use crate::eval::recorded_calls::{Failures, Score};
use crate::llm::{Billed, TokenPrices};

#[derive(Serialize)]
pub struct LabReport {
    pub model: String,
    /// The ids of the tasks that are left out.
    pub unfinished: Vec<String>,
    /// The baseline is first.
    pub variants: Vec<VariantResult>,
    pub tasks: Vec<TaskResult>,
}

#[derive(Serialize)]
pub struct VariantResult {
    pub name: String,
    pub setup: String,
    pub succeeded: usize,
    pub success: Option<Share>,
    /// The tasks that were done with no error on the way.
    pub first_try: usize,
    /// The tasks in which a call got an error.
    pub had_error: usize,
    /// Those of them that were done all the same.
    pub recovered: usize,
    pub against_baseline: Option<PairedTest>,
    pub failures: Failures,
    pub failures_by_tool: BTreeMap<String, Failures>,
    pub billed: Billed,
    pub cost: Option<f64>,
}

#[derive(Serialize)]
pub struct PairedTest {
    /// The ids of the tasks that only the variant did.
    pub better: Vec<String>,
    /// The ids of those that only the baseline did.
    pub worse: Vec<String>,
    /// McNemar's exact two-sided test.
    pub p_value: f64,
}

#[derive(Serialize)]
pub struct TaskResult {
    pub id: String,
    pub request: String,
    /// In the order of the variants.
    pub trials: Vec<TrialResult>,
}

#[derive(Serialize)]
pub struct TrialResult {
    pub failure: Option<String>,
    turns: Value,
}

/// A task, and its transcript for each variant.
type Finished<'a> = (&'a LabTask, Vec<&'a Transcript>);

impl LabReport {
    /// `trials` has each task's together, in the order of `variants`.
    pub fn new(
        model: &str,
        variants: &[Variant],
        trials: &[Trial],
        folder: &TranscriptFolder,
        prices: Option<TokenPrices>,
    ) -> anyhow::Result<Self> {
        let (mut finished, mut unfinished) = (Vec::<Finished>::new(), Vec::new());
        for of_task in trials.chunks(variants.len()) {
            match of_task.iter().map(|trial| folder.transcript(trial)).collect() {
                Some(transcripts) => finished.push((of_task[0].task, transcripts)),
                None => unfinished.push(of_task[0].task.id.clone()),
            }
        }
        let results = variants
            .iter()
            .enumerate()
            .map(|(at, variant)| VariantResult::new(variant, at, &finished, prices));
        let trial =
            |one: &&Transcript| TrialResult { failure: one.failure.clone(), turns: one.turns.clone() };
        let tasks = finished.iter().map(|(task, transcripts)| TaskResult {
            id: task.id.clone(),
            request: task.request.clone(),
            trials: transcripts.iter().map(trial).collect(),
        });
        Ok(Self {
            model: model.to_owned(),
            unfinished,
            variants: results.collect::<Result<_, _>>()?,
            tasks: tasks.collect(),
        })
    }
}

impl VariantResult {
    fn new(
        variant: &Variant,
        at: usize,
        finished: &[Finished],
        prices: Option<TokenPrices>,
    ) -> serde_json::Result<Self> {
        let transcripts = || finished.iter().map(|(_, transcripts)| transcripts[at]);
        let count = |holds: fn(&Transcript) -> bool| transcripts().filter(|one| holds(one)).count();
        let (billed, score) =
            (transcripts().map(|one| one.billed).sum::<Billed>(), score(variant, at, finished)?);
        Ok(Self {
            name: variant.name.clone(),
            setup: variant.changes.describe(),
            succeeded: count(Transcript::succeeded),
            success: Share::of(transcripts().map(|one| f64::from(one.succeeded()))),
            first_try: count(|one| one.succeeded() && !one.had_error()),
            had_error: count(Transcript::had_error),
            recovered: count(|one| one.succeeded() && one.had_error()),
            against_baseline: (at > 0).then(|| PairedTest::new(at, finished)),
            failures: score.total,
            failures_by_tool: score.tools,
            billed,
            cost: prices.map(|prices| billed.cost(prices)),
        })
    }
}

impl PairedTest {
    fn new(at: usize, finished: &[Finished]) -> Self {
        let done_only_by = |one: usize, other: usize| {
            let tasks = finished.iter().filter(|(_, all)| all[one].succeeded() && !all[other].succeeded());
            Vec::from_iter(tasks.map(|(task, _)| task.id.clone()))
        };
        let (better, worse) = (done_only_by(at, 0), done_only_by(0, at));
        Self { p_value: mcnemar(better.len(), worse.len()), better, worse }
    }
}

/// The failures that `eval --calls` knows. A tool counts as found if it was listed, or if a search showed it.
fn score(variant: &Variant, at: usize, finished: &[Finished]) -> serde_json::Result<Score> {
    let (mut queries, mut outcomes, mut recordings) = (Vec::new(), Vec::new(), Vec::new());
    for (task, transcripts) in finished {
        let (query, transcript) = (task.labelled(), transcripts[at]);
        let shown = if variant.changes.searches { transcript.found.clone() } else { query.groups.concat() };
        outcomes.push(serde_json::from_value::<QueryResult>(
            json!({"id": task.id, "ranked": shown, "shown": shown}),
        )?);
        recordings.push(serde_json::from_value(transcript.recording())?);
        queries.push(query);
    }
    Ok(Score::new(variant.catalog(), &queries, &outcomes, &recordings))
}
