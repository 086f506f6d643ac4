//! A tool as a model reads it best: a typed call, at one of several lengths.
//!
//! A [`Signature`] has all that fits, [`short_call`] only the required parameters, and [`one_liner`] none.
//! Other people's prose only ever follows `//` on its line, and their values are escaped, so neither can
//! pass for another entry.

mod constraints;
mod detail;
mod labels;
mod lines;
mod property_notes;
mod repeated_text;
mod syntax;
#[cfg(test)]
mod tests;
mod tool_signature;
mod type_writer;

pub use detail::Detail;
pub use labels::{SHORTENED, UNTRUSTED, id};
pub use lines::{one_liner, short_call};
pub use repeated_text::RepeatedText;
pub use tool_signature::Signature;
