//! A tool as a description, a typed call and a result.

use serde_json::Value;

use super::detail::Detail;
use super::labels::{Omission, comment, effect_tag, id, shortened_tag};
use super::repeated_text::RepeatedText;
use super::syntax::shortened_prose;
use super::type_writer::TypeWriter;
use crate::{Tool, text, tokens};

/// So many of [`Detail::LEVELS`] give up only prose.
const TYPED_LEVELS: usize = 5;

/// A tool, parsed once to be written at several lengths.
pub struct Signature<'a> {
    tool: &'a Tool,
    schema: Value,
    description: String,
    repeated: Option<&'a RepeatedText>,
    result: Option<ResultType>,
}

enum ResultType {
    Written(String),
    Schema(Value),
}

impl<'a> Signature<'a> {
    /// Prepares `tool`.
    pub fn new(tool: &'a Tool) -> Self {
        let description = text::one_line(tool.description());
        Self { tool, schema: tool.schema(), description, repeated: None, result: None }
    }

    /// Leaves out what its server repeats, except beside a required parameter.
    #[must_use]
    pub fn without(self, repeated: &'a RepeatedText) -> Self {
        Self { repeated: Some(repeated), ..self }
    }

    /// Ends the call with `-> shape`, if there is a shape.
    #[must_use]
    pub fn with_result_shape(self, shape: Option<&str>) -> Self {
        let shape = shape.map(text::one_line).filter(|shape| !shape.is_empty());
        Self { result: shape.map(ResultType::Written).or(self.result), ..self }
    }

    /// Ends the call with the type of its `outputSchema`, if it has one and no shape was given.
    #[must_use]
    pub fn with_output_schema(self) -> Self {
        Self { result: self.result.or_else(|| self.tool.output_schema().map(ResultType::Schema)), ..self }
    }

    /// The description as a comment, the call with its tags and result, then any types that it names.
    pub fn write(&self, detail: Detail) -> String {
        let mut writer = TypeWriter::new(&self.schema, detail, self.repeated);
        let own = self.repeated.map(|repeated| repeated.description(self.tool));
        let description =
            shortened_prose(own.as_ref().unwrap_or(&self.description), detail.description_chars);
        writer.omit_if(description != self.description, Omission::Description);
        let comment = comment(self.tool, &description).map(|comment| comment + "\n").unwrap_or_default();
        let (arguments, types) = (writer.arguments(), writer.named_types());
        let result = self.write_result(&mut writer, detail.result_chars);
        let (id, effect, shortened) =
            (id(self.tool), effect_tag(self.tool), shortened_tag(writer.omissions()));
        format!("{comment}{id}{arguments}{effect}{shortened}{result}{types}")
    }

    fn write_result(&self, writer: &mut TypeWriter, max_chars: usize) -> String {
        let whole = match &self.result {
            None => return String::new(),
            Some(ResultType::Written(shape)) => shape.clone(),
            Some(ResultType::Schema(schema)) => writer.result_type(schema),
        };
        let shown = text::clip(&whole, max_chars);
        writer.omit_if(shown != whole, Omission::Result);
        if max_chars == 0 { String::new() } else { format!(" -> {shown}") }
    }

    /// The longest form that costs at most `max_tokens`, and its cost.
    pub fn within(&self, max_tokens: usize) -> Option<(String, usize)> {
        self.first_within(&Detail::LEVELS, max_tokens)
    }

    /// As [`Self::within`], but giving up only prose, never a parameter's type.
    pub fn typed_within(&self, max_tokens: usize) -> Option<(String, usize)> {
        self.first_within(&Detail::LEVELS[..TYPED_LEVELS], max_tokens)
    }

    fn first_within(&self, levels: &[Detail], max_tokens: usize) -> Option<(String, usize)> {
        levels.iter().find_map(|&detail| {
            let text = self.write(detail);
            // Counting is the slow part, and text of this many bytes a token does not occur.
            let cost = (text.len() / 16 <= max_tokens).then(|| tokens::count_familiar(&text))?;
            (cost <= max_tokens).then_some((text, cost))
        })
    }
}
