//! The tax of a catalog, by model, by server and by tool.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use toolcrib_catalog::{Catalog, Tool, text};

use super::dearest_parameter::{self, ParameterTax};
use super::models::{ChatModel, TABLE_DATE};
use super::parts::TokenParts;
use super::session::{SessionAssumptions, SessionCost};

/// What a catalog costs. Token figures are estimates, and those without a model of their own are for the
/// first of `models`.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct CatalogTax {
    /// When the providers' rules and constants were last checked.
    pub rules_dated: &'static str,
    /// How many tools there are.
    pub tool_count: usize,
    /// All tools and their servers' instructions, plus the provider's overhead once.
    pub total_tokens: usize,
    /// How many of the tools have `defer_loading`, so that a provider's own search may spare their tax.
    pub deferred_tool_count: usize,
    /// Their part of `total_tokens`.
    pub deferred_tokens: usize,
    /// The assumptions behind each model's `session`.
    pub session: SessionAssumptions,
    /// The tax on each model.
    pub models: Vec<ModelTax>,
    /// The dearest first.
    pub servers: Vec<ServerTax>,
    /// The dearest first.
    pub tools: Vec<ToolTax>,
}

/// The whole catalog on one model.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ModelTax {
    /// Its name, as given.
    pub model: String,
    /// Anthropic, OpenAI or Gemini.
    pub provider: &'static str,
    /// `parts`, `instruction_tokens` and `overhead_tokens`.
    pub total_tokens: usize,
    /// What the provider adds once to a request that has tools.
    pub overhead_tokens: usize,
    /// The servers' instructions, which a client that holds them puts in every request.
    pub instruction_tokens: usize,
    /// Where the rest goes.
    pub parts: TokenParts,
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
    /// The tokens of its tools and its instructions.
    pub tokens: usize,
    /// The same for each of the audit's models, by its name.
    pub tokens_by_model: BTreeMap<String, usize>,
    /// The instructions' part of `tokens`.
    pub instruction_tokens: usize,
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
    /// Its description, on one line, with hidden characters as escapes.
    pub description: String,
    /// The sum of `parts`.
    pub tokens: usize,
    /// The same for each of the audit's models, by its name.
    pub tokens_by_model: BTreeMap<String, usize>,
    /// Where they go.
    pub parts: TokenParts,
    /// The same four, in that order, for each of the audit's other models, in theirs.
    pub other_parts: Vec<[usize; 4]>,
    /// The top-level parameter that costs most, if it has any.
    pub dearest_parameter: Option<ParameterTax>,
}

impl CatalogTax {
    /// Finds the dearest parameter of each of the `most` dearest tools, which costs about as much as pricing them.
    pub fn with_dearest_parameters(mut self, catalog: &Catalog, models: &[ChatModel], most: usize) -> Self {
        let Some(model) = models.first() else { return self };
        let bare = dearest_parameter::bare_tax(model);
        self.tools.par_iter_mut().take(most).for_each(|tool| {
            tool.dearest_parameter =
                catalog.get(&tool.id).and_then(|it| dearest_parameter::of(it, model, bare));
        });
        self
    }

    /// Prices `catalog` on each model. `listed` are the tools that toolcrib would list in its place.
    /// `instructions` are by server, and count for those that have a tool in the catalog.
    pub fn new(
        catalog: &Catalog,
        instructions: &BTreeMap<String, String>,
        models: &[ChatModel],
        session: SessionAssumptions,
        listed: &[Tool],
    ) -> Self {
        let parts: Vec<_> = models.iter().map(|model| model.parts(catalog.tools())).collect();
        let sum = |parts: &[TokenParts], tools: &[usize]| {
            tools.iter().map(|&tool| parts[tool].total()).sum::<usize>()
        };
        let on_first = |tools: &[usize]| parts.first().map_or(0, |parts| sum(parts, tools));
        let by_model = |tools: &[usize]| -> BTreeMap<_, _> {
            models.iter().zip(&parts).map(|(model, parts)| (model.name.clone(), sum(parts, tools))).collect()
        };

        let instruction_tokens = |model: &ChatModel, server: &str| {
            instructions.get(server).map_or(0, |instructions| model.text_tokens(instructions))
        };
        let server = |(name, tools): (&str, &[usize])| {
            let with_instructions = |(model, parts): (&ChatModel, &Vec<TokenParts>)| {
                (model.name.clone(), sum(parts, tools) + instruction_tokens(model, name))
            };
            let instruction_tokens = models.first().map_or(0, |model| instruction_tokens(model, name));
            ServerTax {
                server: name.to_owned(),
                tool_count: tools.len(),
                tokens: on_first(tools) + instruction_tokens,
                tokens_by_model: models.iter().zip(&parts).map(with_instructions).collect(),
                instruction_tokens,
            }
        };
        let mut servers: Vec<_> = catalog.servers().map(server).collect();
        servers.sort_by_key(|server| Reverse(server.tokens));

        let tool = |(position, tool): (usize, &Tool)| {
            let other_parts = parts.iter().skip(1).map(|parts| parts[position].to_array()).collect();
            let parts = parts.first().map(|parts| parts[position]).unwrap_or_default();
            ToolTax {
                id: tool.id().to_owned(),
                server: tool.server().to_owned(),
                name: tool.name().to_owned(),
                description: text::escaped_line(tool.description()),
                tokens: parts.total(),
                tokens_by_model: by_model(&[position]),
                parts,
                other_parts,
                dearest_parameter: None,
            }
        };
        let mut tools: Vec<_> = catalog.tools().par_iter().enumerate().map(tool).collect();
        tools.sort_by(|a, b| b.tokens.cmp(&a.tokens).then_with(|| a.id.cmp(&b.id)));

        let deferred: Vec<_> = (0..tools.len()).filter(|&tool| catalog.tools()[tool].is_deferred()).collect();

        let models: Vec<_> = models
            .iter()
            .zip(&parts)
            .map(|(model, parts)| {
                let instructions =
                    catalog.servers().map(|(server, _)| instruction_tokens(model, server)).sum();
                ModelTax::new(model, parts, instructions, session, listed)
            })
            .collect();
        Self {
            rules_dated: TABLE_DATE,
            tool_count: tools.len(),
            total_tokens: models.first().map_or(0, |model| model.total_tokens),
            deferred_tool_count: deferred.len(),
            deferred_tokens: on_first(&deferred),
            session,
            models,
            servers,
            tools,
        }
    }
}

impl ModelTax {
    fn new(
        model: &ChatModel,
        tools: &[TokenParts],
        instruction_tokens: usize,
        session: SessionAssumptions,
        listed: &[Tool],
    ) -> Self {
        let parts: TokenParts = tools.iter().copied().sum();
        let overhead_tokens = if tools.is_empty() { 0 } else { model.overhead() };
        let total_tokens = parts.total() + instruction_tokens + overhead_tokens;
        Self {
            model: model.name.clone(),
            provider: model.provider(),
            total_tokens,
            overhead_tokens,
            instruction_tokens,
            parts,
            context_window: model.context_window,
            context_percent: 100.0 * total_tokens as f64 / model.context_window.max(1) as f64,
            session: session.cost(model, total_tokens, tools.len(), listed),
        }
    }
}
