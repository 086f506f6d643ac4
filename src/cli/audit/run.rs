//! The arguments of the tax and the lint, and an audit from start to end.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use toolcrib_audit::fix::Fixes;
use toolcrib_audit::lint::{RULES, Rule, Selection};
use toolcrib_audit::tax::{CatalogTax, ChatModel, DEFAULT_MODELS, Price, SessionAssumptions};
use toolcrib_audit::usage::UsageReport;
use toolcrib_audit::{Audit, Baseline};
use toolcrib_catalog::{Catalog, Globs, text};
use toolcrib_gateway::config::Config;
use toolcrib_gateway::files;
use toolcrib_gateway::usage::log;

use super::fix::FixArgs;
use super::gates::Gates;
use super::server::ServerArgs;
use crate::cli::input::{self, Input};
use crate::cli::output;
use crate::cli::price::parse_price;
use crate::cli::token_count::{parse_context, parse_window};
use crate::report::{self, Document};
use crate::{mcp, terminal};

/// How many safe fixes `--fix` shows in full, unless all are asked for.
const SHOWN_FIXES: usize = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
enum AuditFormat {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
    Sarif,
}

#[derive(clap::Args)]
pub struct AuditArgs {
    #[command(flatten)]
    input: Input,

    /// How to write the report
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: AuditFormat,

    /// List every server, tool and finding, not a summary
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    tax: TaxArgs,

    #[command(flatten)]
    lint: LintArgs,

    #[command(flatten)]
    fix: FixArgs,

    #[command(flatten)]
    gates: Gates,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tax")]
struct TaxArgs {
    /// A model to estimate for; repeatable [default: one each of Anthropic, OpenAI and Gemini]
    #[arg(long = "model", value_name = "MODEL", value_delimiter = ',')]
    models: Vec<String>,

    /// The requests in a session
    #[arg(long, value_name = "N", default_value_t = SessionAssumptions::DEFAULT_STEPS, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    steps: u32,

    /// The searches in a session with find_tools [default: one for each four steps, up to ten]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    searches: Option<u32>,

    /// The tokens of the rest of the conversation, which every request sends again
    #[arg(long, value_name = "N", default_value_t = SessionAssumptions::DEFAULT_CONTEXT_TOKENS, value_parser = parse_context)]
    context: usize,

    /// The price of a million input tokens: once, or once for each model
    #[arg(long = "price", value_name = "PRICE", value_delimiter = ',', value_parser = parse_price)]
    prices: Vec<f64>,

    /// The same when read from the prompt cache [default: a tenth of --price]
    #[arg(long = "cached-price", value_name = "PRICE", value_delimiter = ',', value_parser = parse_price, requires = "prices")]
    cached_prices: Vec<f64>,

    /// The context window in tokens, in place of each model's own
    #[arg(long, value_name = "N", value_parser = parse_window)]
    context_window: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Lint")]
struct LintArgs {
    /// Run only this rule, and list its findings; repeatable
    #[arg(long = "rule", value_name = "RULE", value_delimiter = ',', value_parser = parse_rule)]
    rules: Vec<&'static Rule>,

    /// Leave out a rule, or RULE:GLOB for its findings on some tools; repeatable
    #[arg(long, value_name = "RULE[:GLOB]")]
    ignore: Vec<String>,

    /// Leave out all findings on these tools; repeatable
    #[arg(long, value_name = "GLOB")]
    ignore_tool: Vec<String>,

    /// Say why a rule matters and how to fix what it finds
    #[arg(long, value_name = "RULE", value_parser = parse_rule)]
    explain: Option<&'static Rule>,
}

pub fn run(args: &AuditArgs) -> anyhow::Result<ExitCode> {
    if let Some(rule) = args.lint.explain {
        terminal::print(&rule.explain())?;
        return Ok(ExitCode::SUCCESS);
    }
    std::thread::spawn(toolcrib_catalog::tokens::preload);
    let baseline =
        args.gates.baseline.as_deref().map(|path| files::read_file(path, Baseline::parse)).transpose()?;
    let models = args.tax.models(baseline.as_ref())?;
    let (first, selection) =
        (models.first().context("there is no model to estimate for")?, args.lint.selection()?);

    let server = args.server.config()?;
    let inputs = if server.is_some() { args.input.inputs_without_config() } else { args.input.inputs()? };
    let mut loaded = args.fix.load(&inputs)?;
    loaded.config = server.map_or(loaded.config, Arc::new);
    let (config, overrides) = (loaded.config.clone(), loaded.overrides.clone());
    let (mut catalog, instructions) =
        input::fresh_catalog(loaded, args.gates.any()).map_err(|error| args.server.explain(error))?;

    // Only these formats have a fix's saving on each model.
    let priced =
        if matches!(args.format, AuditFormat::Json | AuditFormat::Html) { &models[..] } else { &models[..1] };
    let mut fixes = Fixes::new(&catalog, &selection, priced);
    let fixed = args.fix.fix.is_some().then(|| args.fix.chosen(&fixes));
    if let Some(fixed) = &fixed {
        args.fix.write(&overrides, &catalog, fixed, first)?;
        catalog = Fixes::applied(&catalog, fixed);
        fixes = Fixes::new(&catalog, &selection, priced);
    }
    let session = SessionAssumptions::new(args.tax.steps, args.tax.searches, args.tax.context);
    let shows_each_tool = args.all || matches!(args.format, AuditFormat::Json | AuditFormat::Html);
    let shown_tools = if shows_each_tool { usize::MAX } else { report::audit::SHOWN_TOOLS };
    let tax = CatalogTax::new(&catalog, &instructions, &models, session, &mcp::listed_in_place_of(&catalog))
        .with_dearest_parameters(&catalog, &models, shown_tools);
    let mut audit = Audit { fixed, ..Audit::new(tax, selection.findings(&catalog), fixes) };
    audit.only_rules.clone_from(&args.lint.rules);
    audit.locate(&catalog, &[&inputs.sources[..], &config.sources].concat());
    audit.usage = usage(&config, &catalog, &audit.tax, first).unwrap_or_else(|error| {
        tracing::warn!("usage is left out: {error:#}");
        None
    });
    if let Some(baseline) = baseline {
        baseline.mark_new(&mut audit.findings);
        let theirs = || baseline.models().collect::<Vec<_>>().join(", ");
        audit.baseline =
            Some(baseline.compare(&audit.tax).with_context(|| {
                format!("the baseline is for {}; give one of those as --model", theirs())
            })?);
    }

    let launcher = inputs.config.as_deref().unwrap_or_else(|| args.server.place());
    let report = match args.format {
        AuditFormat::Text => document(args, &audit).to_text(),
        AuditFormat::Markdown => document(args, &audit).to_markdown(),
        AuditFormat::Json => serde_json::to_string_pretty(&audit)?,
        AuditFormat::Html => report::html::audit(&audit)?,
        AuditFormat::Sarif => serde_json::to_string_pretty(&report::sarif::log(&audit, launcher))?,
    };
    output::conclude(&report, &args.gates.failures(&audit))
}

fn document(args: &AuditArgs, audit: &Audit) -> Document {
    let each_finding = args.all || !args.lint.rules.is_empty();
    let (mut doc, tax) = (Document::default(), &audit.tax.models[0]);
    if let Some((fixed, path)) = audit.fixed.as_ref().zip(args.fix.fix.as_ref()) {
        report::fixes::made(&mut doc, fixed, tax, if args.all { usize::MAX } else { SHOWN_FIXES }, path);
        report::audit::findings(&mut doc, audit, each_finding);
        report::fixes::hint(&mut doc, &audit.fixes, tax);
    } else if args.fix.diff {
        let (chosen, others) = audit.fixes.split_at(audit.fixes.partition_point(|fix| args.fix.takes(fix)));
        report::fixes::proposed(&mut doc, chosen, tax);
        report::fixes::hint(&mut doc, others, tax);
    } else {
        doc = report::audit::document(audit, args.all, each_finding);
    }
    doc
}

/// What agents did with the config's tools, if that is logged.
fn usage(
    config: &Config,
    catalog: &Catalog,
    tax: &CatalogTax,
    model: &ChatModel,
) -> anyhow::Result<Option<UsageReport>> {
    if !config.logs_usage() {
        return Ok(None);
    }
    let always: Vec<_> = config.always.iter().filter_map(|(_, id)| Some(catalog.get(id)?.id())).collect();
    Ok(UsageReport::new(&log::read(&config.open_store()?, config.usage)?, tax, model, &always))
}

impl TaxArgs {
    /// A baseline's models stand in for the default ones, which change from release to release.
    fn models(&self, baseline: Option<&Baseline>) -> anyhow::Result<Vec<ChatModel>> {
        let names: Vec<_> = match baseline {
            _ if !self.models.is_empty() => self.models.iter().map(String::as_str).collect(),
            Some(baseline) => baseline.models().collect(),
            None => DEFAULT_MODELS.to_vec(),
        };
        if [&self.prices, &self.cached_prices]
            .iter()
            .any(|prices| prices.len() > 1 && prices.len() != names.len())
        {
            bail!("give a price once, or once for each of the models {}", names.join(", "));
        }
        let model = |(at, name): (usize, &&str)| {
            let mut model = ChatModel::named(name)?;
            if let Some(stand_in) = &model.stand_in {
                tracing::warn!("the model {} is not known; using the rule of {stand_in}", text::quoted(name));
            }
            let pick = |prices: &[f64]| prices.get(at).or(prices.first()).copied();
            let cached = pick(&self.cached_prices);
            model.price = pick(&self.prices).map(|uncached| Price::new(uncached, cached));
            model.context_window = self.context_window.map_or(model.context_window, usize::from);
            Ok(model)
        };
        names.iter().enumerate().map(model).collect()
    }
}

impl LintArgs {
    fn selection(&self) -> anyhow::Result<Selection> {
        let mut ignored = vec![(None, Globs::new(&self.ignore_tool)?)];
        for argument in &self.ignore {
            let (rule, glob) = argument.split_once(':').unwrap_or((argument, "*"));
            let rule = parse_rule(rule)
                .map_err(|cause| anyhow!("cannot --ignore {}: {cause}", text::quoted(rule)))?;
            ignored.push((Some(rule), Globs::new(&[glob])?));
        }
        Ok(Selection { only: self.rules.clone(), ignored })
    }
}

fn parse_rule(name: &str) -> Result<&'static Rule, String> {
    Rule::named(&name.to_lowercase().replace('_', "-")).ok_or_else(|| {
        format!("the rules are {}", text::by_likeness(name, RULES.iter().map(|rule| rule.name)).join(", "))
    })
}
