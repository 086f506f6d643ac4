//! `toolcrib audit`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail};
use toolcrib_audit::lint::{self, Finding, RULES, Rule, Severity};
use toolcrib_audit::tax::{CatalogTax, ChatModel, DEFAULT_MODELS, Price, SessionAssumptions};
use toolcrib_audit::usage::UsageReport;
use toolcrib_audit::{Audit, Baseline};
use toolcrib_catalog::text::{self, counted, thousands};
use toolcrib_catalog::{Catalog, Globs};

use super::input::Input;
use super::output::ReportFormat;
use super::price::parse_price;
use crate::{mcp, report, terminal};
use toolcrib_gateway::config::Config;
use toolcrib_gateway::files;
use toolcrib_gateway::usage::log;

#[derive(clap::Args)]
pub struct AuditArgs {
    #[command(flatten)]
    input: Input,

    /// How to write the report
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: ReportFormat,

    /// List every server, tool and finding, not a summary
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    tax: TaxArgs,

    #[command(flatten)]
    lint: LintArgs,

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

#[derive(clap::Args)]
#[command(next_help_heading = "Gates (exit 1)")]
struct Gates {
    /// Fail if the tax on any model is above this many tokens
    #[arg(long, value_name = "N", value_parser = parse_tokens)]
    budget: Option<usize>,

    /// Show what changed since an earlier --format json report
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Fail if the tax grew by more than this many tokens since the baseline
    #[arg(long, value_name = "N", requires = "baseline", value_parser = parse_tokens)]
    max_growth: Option<usize>,

    /// Fail on a finding of this severity or worse: note, warning or error
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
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
    let (catalog, instructions) = args.input.catalog_and_instructions(args.gates.any())?;
    let session = SessionAssumptions::new(args.tax.steps, args.tax.searches, args.tax.context);
    let findings = args.lint.findings(&catalog)?;
    let tax = CatalogTax::new(&catalog, &instructions, &models, session, &mcp::listed_in_place_of(&catalog));
    let mut audit = Audit::new(tax, findings);
    audit.only_rules.clone_from(&args.lint.rules);
    audit.usage = usage(&args.input, &catalog, &audit.tax, &models).unwrap_or_else(|error| {
        tracing::warn!("usage is left out: {error:#}");
        None
    });
    if let Some(baseline) = baseline {
        let theirs = || baseline.models().collect::<Vec<_>>().join(", ");
        audit.baseline =
            Some(baseline.compare(&audit.tax).with_context(|| {
                format!("the baseline is for {}; give one of those as --model", theirs())
            })?);
    }

    let document = || report::audit::document(&audit, args.all, args.all || !args.lint.rules.is_empty());
    let report = match args.format {
        ReportFormat::Text => document().to_text(),
        ReportFormat::Markdown => document().to_markdown(),
        ReportFormat::Json => serde_json::to_string_pretty(&audit)?,
        ReportFormat::Html => report::html::audit(&audit)?,
    };
    super::output::conclude(&report, &args.gates.failures(&audit))
}

/// What agents did with the config's tools, if that is logged.
fn usage(
    input: &Input,
    catalog: &Catalog,
    tax: &CatalogTax,
    models: &[ChatModel],
) -> anyhow::Result<Option<UsageReport>> {
    let config = input.inputs()?.config.as_deref().map(Config::load).transpose()?;
    let (Some(config), Some(model)) = (config.filter(Config::logs_usage), models.first()) else {
        return Ok(None);
    };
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
    fn findings(&self, catalog: &Catalog) -> anyhow::Result<Vec<Finding>> {
        let chosen = |rule: &&Rule| {
            if self.rules.is_empty() { rule.default } else { self.rules.iter().any(|r| r.name == rule.name) }
        };
        let mut ignored = vec![(None, Globs::new(&self.ignore_tool)?)];
        for argument in &self.ignore {
            let (rule, glob) = argument.split_once(':').unwrap_or((argument, "*"));
            let rule = parse_rule(rule)
                .map_err(|cause| anyhow!("cannot --ignore {}: {cause}", text::quoted(rule)))?;
            ignored.push((Some(rule.name), Globs::new(&[glob])?));
        }
        let mut findings = lint::run(catalog, &RULES.iter().copied().filter(chosen).collect::<Vec<_>>());
        findings.retain(|finding| {
            let covers = |globs: &Globs| catalog.get(&finding.tool).is_some_and(|tool| globs.matches(tool));
            !ignored.iter().any(|(rule, globs)| rule.is_none_or(|rule| rule == finding.rule) && covers(globs))
        });
        Ok(findings)
    }
}

impl Gates {
    fn any(&self) -> bool {
        self.budget.is_some() || self.max_growth.is_some() || self.fail_on.is_some()
    }

    fn failures(&self, audit: &Audit) -> Vec<String> {
        let over_budget = audit.tax.models.iter().filter_map(|tax| {
            let budget = self.budget.filter(|&budget| tax.total_tokens > budget)?;
            Some(format!(
                "{} tokens on {} are over the budget of {}",
                thousands(tax.total_tokens),
                tax.model,
                thousands(budget)
            ))
        });
        let grown = audit.baseline.as_ref().zip(self.max_growth).and_then(|(changes, most)| {
            let growth = changes.after.checked_sub(changes.before).filter(|&growth| growth > most)?;
            Some(format!(
                "the tax grew by {} tokens; --max-growth allows {}",
                thousands(growth),
                thousands(most)
            ))
        });
        let found = self.fail_on.and_then(|least| {
            let count = audit.findings.iter().filter(|finding| finding.severity >= least).count();
            (count > 0).then(|| format!("{} of severity {least} or worse", counted(count, "finding")))
        });
        over_budget.chain(grown).chain(found).collect()
    }
}

fn parse_rule(name: &str) -> Result<&'static Rule, String> {
    Rule::named(&name.to_lowercase().replace('_', "-")).ok_or_else(|| {
        format!("the rules are {}", text::by_likeness(name, RULES.iter().map(|rule| rule.name)).join(", "))
    })
}

/// As reports print a count, `20,000`, or as people say it, `20k`.
fn parse_tokens(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase();
    let scaled = |(suffix, scale): (char, usize)| Some((text.strip_suffix(suffix)?, scale));
    let (digits, scale) = [('k', 1_000), ('m', 1_000_000)].into_iter().find_map(scaled).unwrap_or((&text, 1));
    // In `1,5k` the comma is a decimal point.
    let is_grouped = digits.split([',', '_']).skip(1).all(|group| group.len() == 3);
    let count = digits.replace([',', '_'], "").parse::<usize>().ok().filter(|_| is_grouped);
    count.and_then(|count| count.checked_mul(scale)).ok_or("expected a whole number such as 20000 or 20k")
}

fn parse_context(text: &str) -> Result<usize, &'static str> {
    Some(parse_tokens(text)?).filter(|&tokens| tokens <= 100_000_000).ok_or("expected at most 100M")
}

fn parse_window(text: &str) -> Result<NonZeroUsize, &'static str> {
    NonZeroUsize::new(parse_tokens(text)?).ok_or("expected more than 0")
}
