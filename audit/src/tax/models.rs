//! The constants of each model, in one dated table.

use rayon::prelude::*;
use toolcrib_catalog::{Tool, text, tokens};

use super::input::{InputTokens, Price};
use super::parts::TokenParts;
use super::rendering::Rendering;
use super::{anthropic, gemini, openai};

/// When [`TABLE`] was last checked against recorded bills and the providers' documentation.
pub const TABLE_DATE: &str = "2026-12";
/// One current model of each provider.
pub const DEFAULT_MODELS: [&str; 3] = ["claude-opus-5-5", "gpt-5.6", "gemini-3.6-flash"];

/// The rule by which a provider counts tools.
#[derive(Clone, Copy, Debug, PartialEq)]
enum CountingRule {
    /// With this many of Claude's tokens for each o200k token.
    Claude(f64),
    OpenAi,
    OpenAiCl100k,
    Gemini3,
    Gemini25,
    Gemini20,
}

/// Family, the tier if the row is for one, the first and last known version in tenths, the rule, the
/// overhead in tokens with default settings (for OpenAI, through the Responses API), the context window.
type Row = (&'static str, &'static str, (u32, u32), CountingRule, usize, usize);

#[rustfmt::skip]
const TABLE: [Row; 26] = [
    ("claude", "haiku",  (35, 35), CountingRule::Claude(1.09), 265,   200_000),
    ("claude", "",       (35, 35), CountingRule::Claude(1.09), 295,   200_000),
    ("claude", "",       (37, 41), CountingRule::Claude(1.09), 314,   200_000),
    ("claude", "",       (45, 45), CountingRule::Claude(1.09), 497,   200_000),
    ("claude", "",       (46, 46), CountingRule::Claude(1.09), 498, 1_000_000),
    ("claude", "",       (47, 47), CountingRule::Claude(1.46), 676, 1_000_000),
    ("claude", "",       (48, 48), CountingRule::Claude(1.46), 291, 1_000_000),
    ("claude", "sonnet", (50, 50), CountingRule::Claude(1.46), 355, 1_000_000),
    ("claude", "",       (50, 50), CountingRule::Claude(1.46), 287, 1_000_000),
    ("claude", "",       (55, 55), CountingRule::Claude(1.46), 287, 1_000_000),
    ("gpt",    "",       (35, 35), CountingRule::OpenAiCl100k,   9,    16_385),
    ("gpt",    "o",      (40, 40), CountingRule::OpenAi,         3,   128_000),
    ("gpt",    "turbo",  (40, 40), CountingRule::OpenAiCl100k,   9,   128_000),
    ("gpt",   "preview", (40, 40), CountingRule::OpenAiCl100k,   9,   128_000),
    ("gpt",    "32",     (40, 40), CountingRule::OpenAiCl100k,   9,    32_768),
    ("gpt",    "",       (40, 40), CountingRule::OpenAiCl100k,   9,     8_192),
    ("gpt",    "",       (41, 41), CountingRule::OpenAi,         3, 1_047_576),
    ("gpt",    "chat",   (50, 53), CountingRule::OpenAi,         9,   128_000),
    ("gpt",    "",       (50, 53), CountingRule::OpenAi,         9,   400_000),
    ("gpt",    "mini",   (54, 54), CountingRule::OpenAi,         9,   400_000),
    ("gpt",    "nano",   (54, 54), CountingRule::OpenAi,         9,   400_000),
    ("gpt",    "",       (54, 56), CountingRule::OpenAi,         9, 1_050_000),
    ("o",      "",       (30, 40), CountingRule::OpenAi,         6,   200_000),
    ("gemini", "",       (20, 20), CountingRule::Gemini20,       0, 1_048_576),
    ("gemini", "",       (25, 25), CountingRule::Gemini25,       0, 1_048_576),
    ("gemini", "",       (30, 36), CountingRule::Gemini3,        0, 1_048_576),
];

/// A model, and how its provider counts tools.
#[derive(Clone, Debug)]
pub struct ChatModel {
    /// As the user gave it.
    pub name: String,
    /// In tokens.
    pub context_window: usize,
    /// If the table lacks this model: the one of its family whose rule stands in.
    pub stand_in: Option<String>,
    /// What its input costs, if the user said.
    pub price: Option<Price>,
    rule: CountingRule,
    overhead: usize,
}

/// A name that belongs to no known family.
#[derive(Debug, thiserror::Error)]
#[error("no rule is known for the model {0}; the families are claude, gpt, o3 and o4, and gemini, as in {examples}", examples = DEFAULT_MODELS.join(", "))]
pub struct UnknownModel(String);

impl ChatModel {
    /// Looks a model up by its API name, with or without a date, a variant or a router's prefix.
    pub fn named(name: &str) -> Result<Self, UnknownModel> {
        // Azure allows no dot in a name.
        let words = words(&name.to_lowercase().replace("gpt-35", "gpt-3.5"));
        let has = |word: &str| words.iter().any(|known| known == word);
        let aliases = [
            ("claude", &["claude", "opus", "sonnet", "haiku"][..]),
            ("gemini", &["gemini"]),
            ("gpt", &["gpt", "chatgpt"]),
            ("o", &["o"]),
        ];
        let named =
            aliases.iter().find(|(_, names)| names.iter().any(|name| has(name))).map(|(family, _)| *family);
        // A maker's other models, such as Gemma, only borrow a rule.
        let makers = [("claude", "anthropic"), ("gpt", "openai"), ("gemini", "google")];
        let family = named.or_else(|| makers.iter().find(|(_, maker)| has(maker)).map(|(family, _)| *family));
        let rows: Vec<_> =
            TABLE.iter().filter(|row| Some(row.0) == family && (row.1.is_empty() || has(row.1))).collect();
        let version = named.and(version(&words)).unwrap_or(u32::MAX);
        let known = rows.iter().find(|row| (row.2.0..=row.2.1).contains(&version));
        let nearest = known.or_else(|| rows.iter().rfind(|row| row.2.0 <= version)).or(rows.first());
        let &&(family, _, (_, last), rule, overhead, context_window) =
            nearest.ok_or_else(|| UnknownModel(text::quoted(name)))?;
        let stand_in = known.is_none().then(|| format!("{family} {}.{}", last / 10, last % 10));
        Ok(Self { name: name.trim().to_owned(), context_window, stand_in, price: None, rule, overhead })
    }

    /// Who serves it.
    pub fn provider(&self) -> &'static str {
        match self.rule {
            CountingRule::Claude(_) => "Anthropic",
            CountingRule::OpenAi | CountingRule::OpenAiCl100k => "OpenAI",
            CountingRule::Gemini3 | CountingRule::Gemini25 | CountingRule::Gemini20 => "Gemini",
        }
    }

    /// What the provider adds once to a request that has tools.
    pub fn overhead(&self) -> usize {
        match self.rule {
            CountingRule::OpenAi | CountingRule::OpenAiCl100k => {
                self.overhead + self.counter()(openai::FRAME)
            }
            _ => self.overhead,
        }
    }

    /// The tax of each tool.
    pub fn parts(&self, tools: &[Tool]) -> Vec<TokenParts> {
        tools.par_iter().map(|tool| self.parts_of(tool)).collect()
    }

    /// The tax of one.
    pub(crate) fn tax(&self, tool: &Tool) -> usize {
        self.parts_of(tool).total()
    }

    fn parts_of(&self, tool: &Tool) -> TokenParts {
        let render: fn(&Tool) -> Rendering = match self.rule {
            CountingRule::Claude(_) => anthropic::render,
            CountingRule::OpenAi | CountingRule::OpenAiCl100k => openai::render,
            CountingRule::Gemini3 => gemini::render_3,
            CountingRule::Gemini25 => gemini::render_2_5,
            CountingRule::Gemini20 => gemini::render_2_0,
        };
        render(tool).parts(self.counter(), self.scale())
    }

    /// The tokens of text that is sent as it is.
    pub fn text_tokens(&self, text: &str) -> usize {
        (self.counter()(text) as f64 * self.scale()).round() as usize
    }

    /// Its tokens for each o200k token.
    pub fn scale(&self) -> f64 {
        match self.rule {
            CountingRule::Claude(scale) => scale,
            CountingRule::OpenAi | CountingRule::OpenAiCl100k => 1.0,
            CountingRule::Gemini3 | CountingRule::Gemini25 | CountingRule::Gemini20 => gemini::SCALE,
        }
    }

    /// What `input` costs with a prompt cache, in tokens at the uncached price.
    pub(crate) fn cached_equivalent(&self, input: InputTokens) -> f64 {
        input.cached_cost(Price::relative(self.price), self.cache_write_factor())
    }

    /// What writing to the prompt cache costs, as a multiple of the input price.
    pub(super) fn cache_write_factor(&self) -> f64 {
        if matches!(self.rule, CountingRule::Claude(_)) { 1.25 } else { 1.0 }
    }

    fn counter(&self) -> fn(&str) -> usize {
        if self.rule == CountingRule::OpenAiCl100k { tokens::count_cl100k } else { tokens::count_repetitive }
    }
}

/// `openai/gpt-4o` is `openai`, `gpt`, `4`, `o`.
fn words(name: &str) -> Vec<String> {
    let chars: Vec<_> = name.chars().collect();
    let runs =
        chars.chunk_by(|a, b| (a.is_alphabetic() && b.is_alphabetic()) || (a.is_numeric() && b.is_numeric()));
    runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).collect()
}

/// In tenths: 45 for both `4-5` and `4.5`. Longer numbers are dates.
fn version(words: &[String]) -> Option<u32> {
    let digit = |word: &String| word.parse::<u32>().ok().filter(|_| word.len() == 1);
    let at = words.iter().position(|word| digit(word).is_some())?;
    Some(digit(&words[at])? * 10 + words.get(at + 1).and_then(digit).unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_apis_and_routers_spell_them() {
        for (name, overhead, stand_in) in [
            ("claude-3-5-haiku-20241022", 265, None),
            ("claude-sonnet-4-20250514", 314, None),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 497, None),
            ("Claude Sonnet 5", 355, None),
            ("claude-opus-4-9", 291, Some("claude 4.8")),
            ("openai/gpt-4o-mini-2024-07-18", 3, None),
            ("gpt-5-2025-08-07", 9, None),
            ("o4-mini", 6, None),
            ("gpt-7", 9, Some("gpt 5.6")),
            ("gemini", 0, Some("gemini 3.6")),
            ("google/gemma-3-27b", 0, Some("gemini 3.6")),
        ] {
            let model = ChatModel::named(name).unwrap();
            assert_eq!((model.overhead, model.stand_in.as_deref()), (overhead, stand_in), "{name}");
        }
        assert!(ChatModel::named("llama-3").is_err());
        let window = |name| ChatModel::named(name).unwrap().context_window;
        let names = ["gpt-4-0613", "gpt-4-32k", "gpt-4-1106-preview", "GPT-35-turbo"];
        assert_eq!(names.map(window), [8_192, 32_768, 128_000, 16_385]);
        let names = ["gpt-5-chat-latest", "gpt-5.2-chat-latest", "gpt-5.2", "gpt-5.4-nano", "gpt-5.4"];
        assert_eq!(names.map(window), [128_000, 128_000, 400_000, 400_000, 1_050_000]);
    }
}
