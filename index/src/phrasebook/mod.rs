//! How people ask for common jobs, and which of a catalog's tools do each.
//!
//! `jobs` reads the text in `index/phrasebook/`, `vectors` embeds it, and `attach` finds the jobs of each tool.

mod attach;
mod jobs;
mod vectors;

pub(crate) use attach::attach;
pub(crate) use jobs::{is_action, jobs};
pub use vectors::Phrasebook;
