//! A ranking to the text that an agent reads, never longer than its token budget.

mod definitions;
mod duplicates;
mod find;
mod page;
mod request;
mod signatures;

pub use find::{DEFAULT_MAX_TOKENS, MIN_MAX_TOKENS};
pub use request::{Answer, Entry, Form, Request, Style};
