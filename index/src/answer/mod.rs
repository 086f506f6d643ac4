//! A ranking to the text that an agent reads, never longer than its token budget.
//!
//! `find` chooses the kind of answer. For a model, `selection` says which tools to show, `packing` writes each
//! as fully as there is room for, and `text` lays them out with the `remarks`.

mod definitions;
mod duplicates;
mod find;
mod packing;
mod page;
mod remarks;
mod request;
mod selection;
#[cfg(test)]
mod tests;
mod text;
mod whole_tool;

pub use request::{Answer, DEFAULT_MAX_TOKENS, Entry, Form, MIN_MAX_TOKENS, Request, Style};
