//! Definitions that a model will misuse, a provider will refuse, or that waste tokens.
//!
//! Each [`Rule`] is one file in `rules/`, with its explanation, its check and its tests. [`run`] parses each
//! tool once, shows it to every rule, and returns the [`Finding`]s.

mod docstring;
mod fault;
pub(crate) mod listed;
mod pointers;
mod prose;
mod rule;
mod rules;
mod run;
mod selection;
mod subject;
#[cfg(test)]
mod tests;

use fault::Fault;
use rule::Check;
pub use rule::{Rule, Severity};
pub use rules::RULES;
pub use run::{Finding, run};
pub use selection::Selection;
use subject::Subject;
