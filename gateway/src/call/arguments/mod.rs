//! A call's arguments against its tool's schema: repaired where they have one meaning, and otherwise
//! refused with words that a model can act on.

mod certainty;
mod checker;
mod compile;
mod explain;
mod repair;
mod shapes;
mod spelling;
#[cfg(test)]
mod tests;
mod undeclared;
mod wording;

pub use checker::{Checked, Checker, Problems, unquoted};
pub use undeclared::option_like;
