//! An audit as data. Its serde form is `audit --format json`, and what a later run takes as its baseline.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use toolcrib_catalog::{Catalog, Tool, text};

use crate::baseline::Changes;
use crate::lint::{Finding, Rule};
use crate::tax::{Model, Parts, Session, SessionCost, TABLE_DATE};
use crate::usage::Usage;

/// The version of the JSON form.
pub const REPORT_VERSION: u32 = 1;
const DESCRIPTION_CHARS: usize = 300;

/// What a catalog costs, and what is wrong with it. Token figures are estimates, and those without a
/// model of their own are for the first of `models`.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Audit {
    /// [`REPORT_VERSION`].
    pub version: u32,
    /// When the providers' rules and constants were last checked.
    pub rules_dated: &'static str,
    /// How many tools there are.
    pub tool_count: usize,
    /// All tools, plus the provider's overhead once.
    pub total_tokens: usize,
    /// How many of the tools have `defer_loading`, so that a provider's own search may spare their tax.
    pub deferred_tool_count: usize,
    /// Their part of `total_tokens`.
    pub deferred_tokens: usize,
    /// The assumptions behind each model's `session`.
    pub session: Session,
    /// The tax on each model.
    pub models: Vec<ModelTax>,
    /// The dearest first.
    pub servers: Vec<ServerTax>,
    /// The dearest first.
    pub tools: Vec<ToolTax>,
    /// The rules that found something, those that matter most first.
    pub rules: Vec<RuleCount>,
    /// What they found.
    pub findings: Vec<Finding>,
    /// The difference from an earlier report, if one was given.
    pub baseline: Option<Changes>,
    /// What agents did with the catalog, if that was logged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

/// The whole catalog on one model.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ModelTax {
    /// Its name, as given.
    pub model: String,
    /// Anthropic, OpenAI or Gemini.
    pub provider: &'static str,
    /// `parts` plus `overhead_tokens`.
    pub total_tokens: usize,
    /// What the provider adds once to a request that has tools.
    pub overhead_tokens: usize,
    /// Where the rest goes.
    pub parts: Parts,
    /// The model's context window, in tokens.
    pub context_window: usize,
    /// `total_tokens` as a percentage of that.
    pub context_percent: f64,
    /// What a session costs with every tool listed, and with `find_tools` in front.
    pub session: SessionCost,
}

/// One server's share.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ServerTax {
    /// Its name.
    pub server: String,
    /// How many tools it has.
    pub tool_count: usize,
    /// Their tokens.
    pub tokens: usize,
    /// The same for each of the audit's models, by its name.
    pub tokens_by_model: BTreeMap<String, usize>,
}

/// One tool's share.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ToolTax {
    /// Its id.
    pub id: String,
    /// Its server.
    pub server: String,
    /// Its name.
    pub name: String,
    /// The opening of its description.
    pub description: String,
    /// The sum of `parts`.
    pub tokens: usize,
    /// The same for each of the audit's models, by its name.
    pub tokens_by_model: BTreeMap<String, usize>,
    /// Where they go.
    pub parts: Parts,
}

/// A rule, and how much it found.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct RuleCount {
    /// Its name, severity, summary and reasons.
    #[serde(flatten)]
    pub rule: &'static Rule,
    /// How many findings it has.
    pub finding_count: usize,
    /// How many tools they are in.
    pub tool_count: usize,
    /// The o200k tokens that fixing them would save.
    pub saving_o200k_tokens: usize,
}

impl Audit {
    /// Prices `catalog` on each model. `listed` are the tools that toolcrib would list in its place.
    pub fn new(
        catalog: &Catalog,
        models: &[Model],
        session: Session,
        listed: &[Tool],
        findings: Vec<Finding>,
    ) -> Self {
        let parts: Vec<_> = models.iter().map(|model| model.parts(catalog.tools())).collect();
        let sum =
            |parts: &[Parts], tools: &[usize]| tools.iter().map(|&tool| parts[tool].total()).sum::<usize>();
        let on_first = |tools: &[usize]| parts.first().map_or(0, |parts| sum(parts, tools));
        let by_model = |tools: &[usize]| -> BTreeMap<_, _> {
            models.iter().zip(&parts).map(|(model, parts)| (model.name.clone(), sum(parts, tools))).collect()
        };

        let server = |(name, tools): (&str, &[usize])| ServerTax {
            server: name.to_owned(),
            tool_count: tools.len(),
            tokens: on_first(tools),
            tokens_by_model: by_model(tools),
        };
        let mut servers: Vec<_> = catalog.servers().map(server).collect();
        servers.sort_by_key(|server| Reverse(server.tokens));

        let tool = |(position, tool): (usize, &Tool)| {
            let parts = parts.first().map(|parts| parts[position]).unwrap_or_default();
            ToolTax {
                id: tool.id().to_owned(),
                server: tool.server().to_owned(),
                name: tool.name().to_owned(),
                description: text::clip(&text::one_line(tool.description()), DESCRIPTION_CHARS),
                tokens: parts.total(),
                tokens_by_model: by_model(&[position]),
                parts,
            }
        };
        let mut tools: Vec<_> = catalog.tools().iter().enumerate().map(tool).collect();
        tools.sort_by(|a, b| b.tokens.cmp(&a.tokens).then_with(|| a.id.cmp(&b.id)));

        let deferred: Vec<_> = (0..tools.len()).filter(|&tool| catalog.tools()[tool].is_deferred()).collect();

        let models: Vec<_> = models
            .iter()
            .zip(&parts)
            .map(|(model, parts)| ModelTax::new(model, parts, session, listed))
            .collect();
        Self {
            version: REPORT_VERSION,
            rules_dated: TABLE_DATE,
            tool_count: tools.len(),
            total_tokens: models.first().map_or(0, |model| model.total_tokens),
            deferred_tool_count: deferred.len(),
            deferred_tokens: on_first(&deferred),
            session,
            models,
            servers,
            tools,
            rules: count_by_rule(&findings),
            findings,
            baseline: None,
            usage: None,
        }
    }
}

impl ModelTax {
    fn new(model: &Model, tools: &[Parts], session: Session, listed: &[Tool]) -> Self {
        let parts: Parts = tools.iter().copied().sum();
        let overhead_tokens = if tools.is_empty() { 0 } else { model.overhead() };
        let total_tokens = parts.total() + overhead_tokens;
        Self {
            model: model.name.clone(),
            provider: model.provider(),
            total_tokens,
            overhead_tokens,
            parts,
            context_window: model.context_window,
            context_percent: 100.0 * total_tokens as f64 / model.context_window.max(1) as f64,
            session: session.cost(model, total_tokens, tools.len(), listed),
        }
    }
}

/// Findings arrive grouped by rule.
fn count_by_rule(findings: &[Finding]) -> Vec<RuleCount> {
    let count = |findings: &[Finding]| {
        Some(RuleCount {
            rule: Rule::named(findings[0].rule)?,
            finding_count: findings.len(),
            tool_count: findings.iter().map(|finding| &finding.tool).collect::<HashSet<_>>().len(),
            saving_o200k_tokens: findings.iter().filter_map(|finding| finding.saving_o200k_tokens).sum(),
        })
    };
    let mut counts: Vec<_> = findings.chunk_by(|a, b| a.rule == b.rule).filter_map(count).collect();
    counts.sort_by_key(|count| Reverse(count.rule.severity));
    counts
}
