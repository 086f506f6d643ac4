//! The index that follows the registry, each caller's view of it, and what it learns from use.

mod attribution;
mod embedding;
mod history;
mod hub;
mod instructions;
mod learning;
mod live_index;
mod most_used;
mod progress;
mod searcher;
mod view;
mod views;

pub use embedding::{ModelChoice, examples_cache, tune};
pub use instructions::INSTRUCTIONS;
pub(crate) use instructions::{for_listed_tools, whole_instructions};
pub use learning::{LearnedExample, clear_learned, learned_examples, learned_from_user};
pub use most_used::{MostUsedTool, most_used_tools};
pub use progress::{ProgressBar, ProgressUnit, ShowProgress};
pub use searcher::Found;
pub(crate) use searcher::Searcher;
pub use view::View;
