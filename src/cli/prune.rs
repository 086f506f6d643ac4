//! `toolcrib prune`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use toolcrib_audit::overlap::DROP_CONFIDENCE;
use toolcrib_audit::prune::{self, Options, Pruning};
use toolcrib_audit::tax::{ChatModel, DEFAULT_MODELS};
use toolcrib_catalog::text::{self, counted};
use toolcrib_catalog::{Catalog, Globs, Plan};
use toolcrib_gateway::search::ModelChoice;
use toolcrib_index::eval::{self, Comparison, LabelledQuery};
use toolcrib_index::usage::Event;
use toolcrib_index::{Index, Model};

use super::input::Input;
use super::output::ReportFormat;
use crate::{report, terminal};
use toolcrib_gateway::config::Config;
use toolcrib_gateway::usage::log;
use toolcrib_gateway::{files, paths};

const PLAN_HELP: &str = "Write the decisions to this TOML file for review; those already in it stand";

#[derive(clap::Args)]
#[command(mut_arg("plan", |plan| plan.help(PLAN_HELP)))]
pub struct PruneArgs {
    #[command(flatten)]
    input: Input,

    /// Write the catalog without the drops to this JSON file, or to catalog.json in this folder
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,

    /// Exit 1 if there is a tool to drop that the plan does not decide on, and leave the plan as it is
    #[arg(long)]
    check: bool,

    /// Never drop these tools; repeatable
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,

    /// Keep this server's tools in place of others'; repeatable, the most wanted first
    #[arg(long, value_name = "SERVER", value_delimiter = ',')]
    prefer: Vec<String>,

    /// The least confidence at which a tool is dropped
    #[arg(long, value_name = "0..1", default_value_t = DROP_CONFIDENCE, value_parser = parse_threshold)]
    threshold: f32,

    /// Show recall before and after, on labelled queries as for eval
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,

    /// The model to estimate tokens for
    #[arg(long = "model", value_name = "MODEL", default_value = DEFAULT_MODELS[0])]
    tax_model: String,

    /// How to write the report
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: ReportFormat,

    /// List every server, drop and pair, not a summary
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    embedding: super::embedding::EmbeddingArgs,
}

pub fn run(args: &PruneArgs) -> anyhow::Result<ExitCode> {
    std::thread::spawn(toolcrib_catalog::tokens::preload);
    let out = args.out.as_deref().map(|path| args.output_file(path)).transpose()?;
    let plan = args.plan()?;
    let queries =
        args.queries.as_deref().map(|path| files::read_file(path, eval::parse_queries)).transpose()?;
    let tax = ChatModel::named(&args.tax_model)?;
    if let Some(stand_in) = &tax.stand_in {
        tracing::warn!("the model {} is not known; using the rule of {stand_in}", text::quoted(&tax.name));
    }
    let (catalog, config) = args.input.unpruned(args.check)?;
    // The config's plan counts, but only --plan writes one.
    let plan = match &config.plan {
        Some(path) if args.input.plan.is_none() => files::read_file(path, Plan::parse)?,
        _ => plan,
    };
    let options =
        Options { distinct_servers: config.named_servers().collect(), ..args.options(&catalog, plan)? };
    let options = options.with_usage(&usage(&config));
    let choice = args.embedding.choice();
    let model = choice.load()?;
    let vectors = model.as_ref().map(|model| choice.embed(&catalog, model, || true)).transpose()?.flatten();

    let bar = terminal::progress_bar("comparing", "{human_pos}/{human_len}", 0);
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let vectors = vectors.as_ref();
    let mut warnings = Vec::new();
    let mut pruning = prune::run(&catalog, vectors, &tax, &options, &progress, &mut warnings);
    drop(bar);
    files::warn(&warnings);

    if let Some(queries) = queries {
        pruning.recall = Some(recall(&catalog, &pruning, &choice, model.as_ref(), queries)?);
    }
    if let Some(path) = args.input.plan.as_deref().filter(|_| !args.check) {
        paths::write(path, &prune::updated_plan(&options.plan, &pruning).map_err(|cause| anyhow!(cause))?)?;
        let new = pruning.drops.iter().filter(|drop| !drop.planned).count();
        tracing::info!("wrote {} with {} to review", path.display(), counted(new, "new drop"));
    }
    if let Some(path) = out {
        let pruned = pruning.apply(catalog.clone());
        paths::write(&path, &prune::catalog_json(&pruned)?)?;
        tracing::info!("wrote {} with {}", path.display(), files::size(&pruned));
    }

    let failure = unplanned(&pruning).filter(|_| args.check);
    let document = || report::prune::document(&pruning, args.all);
    let report = match args.format {
        ReportFormat::Text => document().to_text(),
        ReportFormat::Markdown => document().to_markdown(),
        ReportFormat::Json => serde_json::to_string_pretty(&pruning)?,
        ReportFormat::Html => report::html::prune(&report::compared::Compared::new(pruning, &catalog))?,
    };
    super::output::conclude(&report, failure.as_slice())
}

impl PruneArgs {
    fn output_file(&self, path: &Path) -> anyhow::Result<PathBuf> {
        if path == "-" {
            bail!("stdout carries the report; give --out a file");
        }
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let file = if is_folder { path.join("catalog.json") } else { path.to_owned() };
        self.input.refuse_to_overwrite(&file, self.queries.as_deref().as_slice())?;
        let target = paths::resolved(&file);
        if self.input.plan.as_deref().is_some_and(|plan| paths::resolved(plan) == target) {
            bail!("--out and --plan are both {}; give each its own file", file.display());
        }
        Ok(file)
    }

    /// A file that is there has to be a plan, so nothing else is ever written over.
    fn plan(&self) -> anyhow::Result<Plan> {
        let is_new = |path: &Path| !path.metadata().is_ok_and(|file| file.len() > 0);
        match self.input.plan.as_deref() {
            Some(path) if path == "-" && !self.check => {
                bail!("stdout carries the report; give --plan a file")
            }
            Some(path) if self.check || !is_new(path) => files::read_file(path, Plan::parse),
            _ => Ok(Plan::default()),
        }
    }

    fn options(&self, catalog: &Catalog, plan: Plan) -> anyhow::Result<Options> {
        for pattern in &self.keep {
            let glob = Globs::new(&[pattern])?;
            // A slip of the finger here would drop what the user meant to protect.
            if !catalog.tools().iter().any(|tool| glob.matches(tool)) {
                tracing::warn!("--keep {} matches no tool; a server's are SERVER__*", text::quoted(pattern));
            }
        }
        let exact = |name: &String| {
            let tools = catalog.server(name).context("cannot --prefer that server")?;
            Ok(catalog.tools()[tools[0]].server().to_owned())
        };
        let prefer = self.prefer.iter().map(exact).collect::<anyhow::Result<_>>()?;
        Ok(Options {
            threshold: self.threshold,
            prefer,
            keep: Globs::new(&self.keep)?,
            plan,
            ..Options::default()
        })
    }
}

/// What agents did with the config's tools, if that is logged.
fn usage(config: &Config) -> Vec<Event> {
    let is_logged = config.has_file() && config.logs_usage();
    let events = is_logged.then(|| log::read(&config.open_store()?, config.usage));
    let warn = |error: &_| tracing::warn!("choosing without regard to use: {error:#}");
    events.and_then(|events| events.inspect_err(warn).ok()).unwrap_or_default()
}

/// Both runs are judged by the same labels, in which a replacement counts for the tool that it replaces.
fn recall(
    catalog: &Catalog,
    pruning: &Pruning,
    choice: &ModelChoice,
    model: Option<&Arc<Model>>,
    mut queries: Vec<LabelledQuery>,
) -> anyhow::Result<Comparison> {
    let index = |catalog| {
        let index = Index::build(Arc::new(catalog))?;
        let hybrid = model.map(|model| choice.with_meaning(&index, model, || true)).transpose()?;
        anyhow::Ok(hybrid.flatten().unwrap_or(index))
    };
    let (before, after) = (index(catalog.clone())?, index(pruning.apply(catalog.clone()))?);
    super::eval::resolve(&mut queries, &after);
    let [before, after] = [before, after].map(|index| super::eval::search(&queries, &index));
    Ok(Comparison::new(&queries, &after?, &before?))
}

fn unplanned(pruning: &Pruning) -> Option<String> {
    let ids: Vec<_> = pruning.drops.iter().filter(|drop| !drop.planned).map(|drop| &drop.id).collect();
    let (count, some) = (counted(ids.len(), "overlapping tool"), text::some_of(&ids, 5));
    (!ids.is_empty()).then(|| {
        format!("no plan decides on {count}: {some}; run with --plan FILE and no --check, and review it")
    })
}

fn parse_threshold(text: &str) -> Result<f32, &'static str> {
    let threshold = text.trim().parse().ok().filter(|threshold| (0.0..=1.0).contains(threshold));
    threshold.ok_or("expected a number from 0 to 1, such as 0.9")
}
