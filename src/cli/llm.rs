//! The arguments that name a language model and limit what it may cost.

use std::num::{NonZeroU8, NonZeroU32};

use toolcrib_catalog::text;

use super::price::parse_price;
use super::token_count::parse_tokens;
use crate::llm::{Billed, LlmClient, LlmEndpoint, SpendingCap, TokenPrices};
use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "The language model")]
pub struct LlmArgs {
    /// The base URL of an OpenAI-compatible API, or `openai` or `anthropic`. The key is read from TOOLCRIB_LLM_KEY,
    /// or for those two and this machine from OPENAI_API_KEY and ANTHROPIC_API_KEY
    #[arg(long, value_name = "URL")]
    llm: String,

    /// The model's name at that endpoint
    #[arg(long, value_name = "MODEL")]
    llm_model: String,

    /// Show what the run is expected to cost, and send nothing
    #[arg(long)]
    pub dry_run: bool,

    /// Stop before this run's input and output could pass this many tokens
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = parse_tokens)]
    max_tokens: usize,

    /// Stop before it could cost more than this, in place of --max-tokens
    #[arg(long, value_name = "AMOUNT", value_parser = parse_price, requires = "price", conflicts_with = "max_tokens")]
    max_cost: Option<f64>,

    /// The price of a million input tokens
    #[arg(long, value_name = "PRICE", value_parser = parse_price, requires = "output_price")]
    price: Option<f64>,

    /// The price of a million output tokens
    #[arg(long, value_name = "PRICE", value_parser = parse_price, requires = "price")]
    output_price: Option<f64>,

    /// The most tokens in one reply, with its reasoning
    #[arg(long, value_name = "N", default_value = "2048")]
    reply_tokens: NonZeroU32,

    /// How many requests to have under way at once
    #[arg(long, value_name = "N", default_value = "4")]
    jobs: NonZeroU8,
}

impl LlmArgs {
    /// Make it before reading anything else, so that the key is masked there too.
    pub fn client(&self) -> anyhow::Result<LlmClient> {
        let money = self.max_cost.zip(self.prices()).map(|(money, prices)| SpendingCap::Money(money, prices));
        let cap = money.unwrap_or(SpendingCap::Tokens(self.max_tokens));
        LlmClient::new(LlmEndpoint::new(&self.llm)?, &self.llm_model, self.reply_tokens.get() as usize, cap)
    }

    pub fn prices(&self) -> Option<TokenPrices> {
        self.price.zip(self.output_price).map(|(input, output)| TokenPrices { input, output })
    }

    pub fn jobs(&self) -> usize {
        self.jobs.get().into()
    }

    /// Says what `work` is expected to cost: as the result of a dry run, and otherwise as a message.
    pub fn announce(&self, client: &LlmClient, work: &str, expected: Billed) -> anyhow::Result<()> {
        let (model, endpoint, cap) = (text::escaped(&client.model), &client.endpoint, client.cap());
        let mut lines = vec![work.to_owned()];
        if expected.requests > 0 {
            let effect = if cap.allows(expected) { "" } else { ", so it will take more than one run" };
            lines.push(format!(
                "Expected of {model} at {endpoint}: about {}.",
                expected.describe(self.prices())
            ));
            lines.push(format!("The cap is {}{effect}.", cap.describe()));
        }
        if self.dry_run {
            return Ok(terminal::print(&lines.join("\n"))?);
        }
        lines.iter().for_each(|line| tracing::info!("{line}"));
        Ok(())
    }

    /// Says what the run cost.
    pub fn account_for(&self, client: &LlmClient) {
        let spent = client.spent();
        if spent.requests > 0 {
            let about = if spent.estimated_requests > 0 { "about " } else { "" };
            tracing::info!("Spent: {about}{}.", spent.describe(self.prices()));
        }
    }
}
