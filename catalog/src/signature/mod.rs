//! A tool as a model reads it best: a typed call, at one of several lengths.
//!
//! Other people's prose only ever follows `//` on its line, and their values are escaped, so neither can
//! pass for another entry.

mod constraints;
mod remarks;
mod syntax;
mod writer;

use serde_json::Value;

use crate::{Tool, text};
use writer::Writer;

/// The tag on a signature that leaves anything out.
pub const SHORTENED: &str = "[shortened]";

/// How much of a tool a signature shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    description_chars: usize,
    prose_chars: usize,
    enum_values: usize,
    depth: usize,
    optional: Optional,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Optional {
    Typed,
    Named,
    Counted,
}

const ALL: usize = usize::MAX;

impl Detail {
    /// Everything.
    pub const FULL: Self = Self::new(ALL, ALL, ALL, ALL, Optional::Typed);

    /// From longest to shortest. Prose goes first, then optional parameters; required ones never go.
    pub const LADDER: [Self; 8] = [
        Self::FULL,
        Self::new(500, 140, ALL, ALL, Optional::Typed),
        Self::new(260, 60, 40, ALL, Optional::Typed),
        Self::new(200, 0, 40, ALL, Optional::Typed),
        Self::new(160, 0, 12, 2, Optional::Typed),
        Self::new(120, 0, 12, 3, Optional::Named),
        Self::new(120, 0, 8, 2, Optional::Counted),
        Self::new(60, 0, 3, 1, Optional::Counted),
    ];

    const fn new(
        description: usize,
        prose: usize,
        enum_values: usize,
        depth: usize,
        optional: Optional,
    ) -> Self {
        Self { description_chars: description, prose_chars: prose, enum_values, depth, optional }
    }
}

/// A tool, parsed once to be written at several lengths.
pub struct Signature<'a> {
    tool: &'a Tool,
    schema: Value,
    description: String,
}

impl<'a> Signature<'a> {
    /// Prepares `tool`.
    pub fn new(tool: &'a Tool) -> Self {
        Self { tool, schema: tool.schema(), description: text::one_line(tool.description()) }
    }

    /// The description as a comment, the call with its tags, then any types that it names.
    pub fn write(&self, detail: Detail) -> String {
        let mut writer = Writer::new(&self.schema, detail);
        let description = writer.prose(&self.description, detail.description_chars);
        let mut out = if description.is_empty() { description } else { format!("// {description}\n") };
        out += &id(self.tool);
        out += &writer.arguments();
        let types = writer.named_types();
        let hints = self.tool.hints();
        if hints.read_only == Some(true) {
            out += " [read-only]";
        } else if hints.destructive == Some(true) {
            out += " [destructive]";
        }
        if writer.shortened() {
            out = format!("{out} {SHORTENED}");
        }
        out + &types
    }

    /// The longest form that costs at most `max_tokens`, and its cost.
    pub fn within(&self, max_tokens: usize) -> Option<(String, usize)> {
        self.first_within(&Detail::LADDER, max_tokens)
    }

    /// As [`Self::within`], but giving up only prose, never a parameter's type.
    pub fn typed_within(&self, max_tokens: usize) -> Option<(String, usize)> {
        self.first_within(&Detail::LADDER[..4], max_tokens)
    }

    fn first_within(&self, ladder: &[Detail], max_tokens: usize) -> Option<(String, usize)> {
        ladder.iter().find_map(|&detail| {
            let text = self.write(detail);
            // Counting is the slow part, and text of this many bytes a token does not occur.
            let cost = (text.len() / 16 <= max_tokens).then(|| crate::tokens::count_familiar(&text))?;
            (cost <= max_tokens).then_some((text, cost))
        })
    }
}

/// The id as an answer shows it: in JSON's quotes if it could pass for a call, a tag or a comment.
pub fn id(tool: &Tool) -> String {
    let id = tool.id();
    let plain = id.chars().all(|c| c.is_alphanumeric() || "_-$.@/~:!&+".contains(c)) && !id.contains("//");
    if plain { id.to_owned() } else { constraints::literal(&id.into()) }
}

/// The id and the opening of the description.
pub fn one_liner(tool: &Tool) -> String {
    let description = text::without_links(&text::one_line(tool.description()));
    let id = id(tool);
    match text::sentences(&description).next() {
        Some(first) if first.len() < 20 => format!("{id} // {}", text::clip(&description, 72)),
        Some(first) => format!("{id} // {}", text::clip(first, 72)),
        None => id,
    }
}

#[cfg(test)]
mod tests;
