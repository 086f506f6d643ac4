//! `toolcrib lab`

use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use toolcrib_catalog::Source;
use toolcrib_catalog::export::Dialect;
use toolcrib_catalog::text::{counted, quoted, thousands};
use toolcrib_gateway::files;

use super::input::{Input, RankingArgs};
use super::llm::LlmArgs;
use super::output::{ReportFormat, conclude};
use crate::lab::{LabReport, LabTask, TranscriptFolder, Trial, Variant, VariantChanges, VariantTools};
use crate::llm::run_jobs;
use crate::report;

const BASELINE: &str = "baseline";

#[derive(clap::Args)]
pub struct LabArgs {
    /// JSON Lines: {"request": "close ticket 7", "calls": [{"name": "server__tool", "arguments": {"id": 7}}]}
    tasks: PathBuf,

    #[command(flatten)]
    input: Input,

    /// A variant to compare with the baseline; may be repeated. CHANGES is a file of overrides, `find_tools`,
    /// `helpful-errors`, or several of them with commas between
    #[arg(long, value_name = "NAME=CHANGES", value_parser = parse_variant)]
    variant: Vec<(String, VariantChanges)>,

    /// Changes for the baseline and every variant [default: today's definitions, all listed, with plain errors]
    #[arg(long, value_name = "CHANGES", value_parser = VariantChanges::parse)]
    baseline: Option<VariantChanges>,

    /// The folder for the transcripts. What is already there is not run again
    #[arg(long, value_name = "FOLDER", default_value = "toolcrib-lab")]
    out: PathBuf,

    /// The most requests to the model for one task
    #[arg(long, value_name = "N", default_value = "8")]
    max_requests: NonZeroU8,

    /// The report's format. JSON and HTML have every conversation
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: ReportFormat,

    #[command(flatten)]
    ranking: RankingArgs,

    #[command(flatten)]
    llm: LlmArgs,
}

pub fn run(args: &LabArgs) -> anyhow::Result<ExitCode> {
    let client = args.llm.client()?;
    let variants = variants(args, client.dialect())?;
    let tasks = files::read_file(&args.tasks, |text| LabTask::parse_all(text, variants[0].catalog()))?;
    for file in TranscriptFolder::files(&args.out, &variants) {
        args.input.refuse_to_overwrite(&file, &[&args.tasks])?;
    }
    let mut folder = TranscriptFolder::open(&args.out)?;
    // Task by task, so that a run that stops has whole pairs to compare.
    let pairs = tasks.iter().flat_map(|task| variants.iter().map(move |variant| (task, variant)));
    for (task, variant) in pairs.clone() {
        if let Some(id) = task.tool_missing_from(variant.catalog()) {
            bail!(
                "task {} calls {id}, which {} withholds; review that variant's override of the tool",
                quoted(&task.id),
                variant.name
            );
        }
    }
    let max_requests = args.max_requests.get().into();
    let trials =
        Vec::from_iter(pairs.map(|(task, variant)| Trial::new(task, variant, &client, max_requests)));
    let pending = Vec::from_iter(trials.iter().filter(|trial| folder.transcript(trial).is_none()));
    let work = format!(
        "To run: {} of {}, for {} and {}.",
        thousands(pending.len()),
        counted(trials.len(), "trial"),
        counted(tasks.len(), "task"),
        counted(variants.len(), "variant")
    );
    args.llm.announce(&client, &work, Trial::expected_cost(&pending))?;
    if args.llm.dry_run {
        return Ok(ExitCode::SUCCESS);
    }

    folder.create()?;
    let stop = run_jobs(
        &pending,
        args.llm.jobs(),
        |trial| trial.run(),
        |trial, transcript| {
            transcript.map(|transcript| folder.add(transcript)).unwrap_or_else(|error| {
                tracing::warn!("task {} is not finished for {}: {error}", trial.task.id, trial.variant.name);
                Ok(())
            })
        },
    )?;
    folder.write_for_eval(&tasks, &variants, &trials)?;
    args.llm.account_for(&client);
    tracing::info!("The transcripts are in {}.", args.out.display());

    let report = LabReport::new(&client.model, &variants, &trials, &folder, args.llm.prices())?;
    let unfinished = format!(
        "{} of {} not finished; the same command goes on from there",
        thousands(report.unfinished.len()),
        counted(tasks.len(), "task")
    );
    let why = stop.as_ref().map(|why| format!("stopped: {why}\n")).unwrap_or_default();
    ensure!(!report.tasks.is_empty(), "{why}{unfinished}");
    let failure = (!report.unfinished.is_empty()).then(|| why + &unfinished);
    let status = conclude(&render(&report, args.format)?, failure.as_slice())?;
    Ok(if stop.is_some() { ExitCode::from(2) } else { status })
}

/// The baseline first. No two are the same, which would be the case if a file's overrides did not apply.
fn variants(args: &LabArgs, dialect: Dialect) -> anyhow::Result<Vec<Variant>> {
    let reads_stdin = args.input.sources().iter().any(Source::is_stdin);
    ensure!(
        !reads_stdin || args.variant.is_empty(),
        "each variant reads the tools anew, so they cannot come from stdin; save them in a file"
    );
    let baseline = (BASELINE.to_owned(), args.baseline.clone().unwrap_or_default());
    let mut variants = Vec::<Variant>::new();
    for (name, changes) in std::iter::once(&baseline).chain(&args.variant) {
        // Each name is also a file's, and some file systems ignore letter case.
        let is_taken = variants.iter().any(|earlier| earlier.name.to_lowercase() == name.to_lowercase());
        ensure!(
            !is_taken,
            "two variants are named {name}; give each its own name, and use --baseline for the baseline"
        );
        let changes = changes.after(&baseline.1);
        let mut input = args.input.clone();
        input.overrides = changes.overrides.clone().or(input.overrides);
        let tools = match changes.searches {
            true => VariantTools::Searched(Box::new(input.index(&args.ranking)?)),
            false => VariantTools::Listed(input.catalog()?.into()),
        };
        let variant = Variant::new(name, changes, tools, dialect)
            .with_context(|| format!("cannot list the tools of {name}"))?;
        if let Some(twin) = variants.iter().find(|earlier| earlier.fingerprint == variant.fingerprint) {
            bail!(
                "{name} would be the same as {}; give it a change, or overrides that fit the tools",
                twin.name
            );
        }
        variants.push(variant);
    }
    Ok(variants)
}

fn render(report: &LabReport, format: ReportFormat) -> anyhow::Result<String> {
    Ok(match format {
        ReportFormat::Text => report::lab::document(report).to_text(),
        ReportFormat::Markdown => report::lab::document(report).to_markdown(),
        ReportFormat::Json => serde_json::to_string_pretty(report)?,
        ReportFormat::Html => report::lab::html(report)?,
    })
}

/// `NAME=CHANGES`, or one change that is its own name.
fn parse_variant(text: &str) -> Result<(String, VariantChanges), String> {
    let stem = Path::new(text).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let (name, changes) = text.split_once('=').unwrap_or((stem, text));
    let (name, changes) = (name.trim(), VariantChanges::parse(changes)?);
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " -_.+".contains(c));
    match is_plain && (1..=60).contains(&name.len()) {
        true => Ok((name.to_owned(), changes)),
        false => Err("expected NAME=CHANGES, with a short name of letters, digits, - and _".to_owned()),
    }
}
