//! What definitions add to every request.
//!
//! Providers do not bill the JSON that they are sent, but a rendering of their own. Each has a file here
//! that writes that rendering, and [`Model`] holds the constants. `docs/audit.md` has the measured error.

mod anthropic;
mod gemini;
mod inline;
mod models;
mod openai;
mod session;

use std::ops::Add;

use serde::Serialize;

pub use models::{DEFAULT_MODELS, Model, TABLE_DATE, UnknownModel};
pub use session::{Price, Session, SessionCost, Spend};

/// Tokens, by what they are spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Parts {
    /// The tool's own description.
    pub description: usize,
    /// Descriptions inside its schema.
    pub parameter_prose: usize,
    /// Enum values.
    pub enums: usize,
    /// Everything else: names, types, constraints and punctuation.
    pub structure: usize,
}

impl Parts {
    /// The sum of the four.
    pub fn total(self) -> usize {
        self.description + self.parameter_prose + self.enums + self.structure
    }
}

impl Add for Parts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            description: self.description + other.description,
            parameter_prose: self.parameter_prose + other.parameter_prose,
            enums: self.enums + other.enums,
            structure: self.structure + other.structure,
        }
    }
}

impl std::iter::Sum for Parts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// A tool as a provider renders it, with the text of three of its parts set aside to be counted again.
#[derive(Default)]
struct Rendering {
    /// Counted apart, because a special token stands between each two.
    pieces: Vec<String>,
    /// Tokens that are not text.
    extra: f64,
    description: String,
    parameter_prose: String,
    enums: String,
}

impl Rendering {
    /// The total is counted on the whole text, and structure is what the other parts leave of it.
    fn parts(&self, count: fn(&str) -> usize, scale: f64) -> Parts {
        let text: usize = self.pieces.iter().map(|piece| count(piece)).sum();
        let mut left = (text as f64 * scale + self.extra).round() as usize;
        let [description, parameter_prose, enums] = [&self.description, &self.parameter_prose, &self.enums]
            .map(|part| {
                let tokens = ((count(part) as f64 * scale).round() as usize).min(left);
                left -= tokens;
                tokens
            });
        Parts { description, parameter_prose, enums, structure: left }
    }

    /// Sets a schema's own description and enum values aside.
    fn note(&mut self, schema: &serde_json::Value) {
        if let Some(prose) = schema["description"].as_str() {
            self.parameter_prose.extend([" ", prose]);
        }
        if schema["enum"].is_array() {
            self.enums += &schema["enum"].to_string();
        }
    }
}
