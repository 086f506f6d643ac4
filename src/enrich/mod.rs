//! Examples for each tool, written by a language model.
//!
//! [`writing`] asks for one tool's and cleans the reply. An [`ExamplesFile`] keeps them, and knows which tools have
//! changed since.

mod file;
pub mod writing;

pub use file::ExamplesFile;
