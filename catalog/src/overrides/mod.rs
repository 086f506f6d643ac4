//! Changes to other people's definitions, in a file that a team reviews and commits.
//!
//! [`Overrides`] has two layers. `[tools]` is written by hand and applies to the server's definition, and
//! `[fixes]` is written by `audit --fix` and applies to the result. An entry holds the fingerprint of the
//! definition that it was written for, so that it is never applied to another.

mod edit;
mod entry;
mod file;
mod hide;
#[cfg(test)]
mod tests;
mod toml_value;
mod write;

pub use edit::SchemaEdit;
pub use file::{Overridden, Overrides};
