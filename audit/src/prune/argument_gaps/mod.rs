//! The arguments that one tool accepts and another does not.
//!
//! `branch` flattens a schema's references and unions, `constraints` compares what two branches demand of one
//! value, and `comparison` walks two schemas with both. What cannot be shown to be accepted is a gap.

mod branch;
mod comparison;
mod constraints;
mod gap;
#[cfg(test)]
mod tests;

pub(super) use comparison::between;
pub(super) use gap::Gap;
