//! Rewrites that make a definition shorter, and change neither which arguments it accepts nor what it tells a model.
//!
//! Each [`Waste`] has a file, and [`run`] repeats them until none finds more. `tests.rs` holds them to their promise
//! on random schemas and arguments.

mod definitions;
mod draft;
mod indentation;
mod keywords;
mod null_unions;
mod run;
#[cfg(test)]
mod tests;
mod titles;

pub(crate) use run::{Waste, run};
