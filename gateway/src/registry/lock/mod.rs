//! Definitions as a person accepted them, and how today's differ.

mod diff;
mod file;
mod pins;
#[cfg(test)]
mod tests;

pub use diff::Difference;
pub use file::visible;
pub use pins::{Drift, DriftKind, Lock, PinKey, key};
