//! What `audit --fix` changes in each tool, with its saving and its diff.
//!
//! A safe fix is a rewrite of `simplify`. An unsafe one is the edit that a lint finding proposes.

mod diff;
mod run;

pub use run::{Fix, Fixes};
