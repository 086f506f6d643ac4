//! What definitions add to every request, and to a session.
//!
//! Providers do not bill the JSON that they are sent, but a rendering of their own. Each has a file here
//! that writes that rendering, and [`ChatModel`] holds the constants. [`CatalogTax`] adds it all up.
//! `docs/performance.md` has the measured error.

mod anthropic;
mod catalog;
mod dearest_parameter;
mod gemini;
mod inline_refs;
mod input;
mod models;
mod openai;
mod parts;
mod rendering;
mod session;

pub use catalog::{CatalogTax, ModelTax, ServerTax, ToolTax};
pub use dearest_parameter::ParameterTax;
pub(crate) use input::InputTokens;
pub use input::Price;
pub use models::{ChatModel, DEFAULT_MODELS, TABLE_DATE, UnknownModel};
pub use parts::TokenParts;
pub use session::{InputCost, SessionAssumptions, SessionCost};
