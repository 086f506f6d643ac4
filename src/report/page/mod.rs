//! One self-contained HTML page: a shell, a stylesheet, shared scripts, a view and its data.
//!
//! The data is inert JSON that the scripts turn into text nodes. The page's content security policy
//! allows its own script and stylesheet, by hash, and nothing else.

pub mod console;
mod security;
mod view;

pub use view::{AUDIT, LAB, PRUNE};
