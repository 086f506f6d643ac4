//! Reports for people. Each is laid out once as a [`Document`], which prints as text or Markdown.

pub mod audit;
pub mod calls;
pub mod compared;
mod document;
pub mod fit;
pub mod fixes;
pub mod html;
pub mod lab;
mod page;
pub mod prune;
pub mod sarif;
pub mod search;
mod session_cost;
pub mod status;
pub mod tool_result;
mod usage;

pub use document::{Cell, Document};
pub use page::console::Console;
