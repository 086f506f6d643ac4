//! What each provider's file makes of a tool, and how that is counted.

use toolcrib_catalog::schema;

use super::parts::TokenParts;

/// A tool as a provider renders it, with the text of three of its parts set aside to be counted again.
#[derive(Default)]
pub(super) struct Rendering {
    /// Counted apart, because a special token stands between each two.
    pub pieces: Vec<String>,
    /// Tokens that are not text.
    pub extra: f64,
    pub description: String,
    pub parameter_prose: String,
    pub enums: String,
}

impl Rendering {
    /// The total is counted on the whole text, and structure is what the other parts leave of it.
    pub fn parts(&self, count: fn(&str) -> usize, scale: f64) -> TokenParts {
        let text: usize = self.pieces.iter().map(|piece| count(piece)).sum();
        let mut left = (text as f64 * scale + self.extra).round() as usize;
        let [description, parameter_prose, enums] = [&self.description, &self.parameter_prose, &self.enums]
            .map(|part| {
                let tokens = ((count(part) as f64 * scale).round() as usize).min(left);
                left -= tokens;
                tokens
            });
        TokenParts { description, parameter_prose, enums, structure: left }
    }

    /// Sets a schema's own description and enum values aside.
    pub fn note(&mut self, schema: &serde_json::Value) {
        if let Some(prose) = schema::get(schema, "description").as_str() {
            self.parameter_prose.extend([" ", prose]);
        }
        if schema::get(schema, "enum").is_array() {
            self.enums += &schema::get(schema, "enum").to_string();
        }
    }
}
