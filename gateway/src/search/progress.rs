//! How a program may show the progress of long work.

/// Starts a bar, given its label, what it counts, and how many of those there are.
pub type ShowProgress = fn(&str, ProgressUnit, u64) -> ProgressBar;

/// Takes the amount that is done. It is dropped at the end.
pub type ProgressBar = Box<dyn Fn(u64) + Send + Sync>;

/// What a bar counts.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum ProgressUnit {
    Bytes,
    Items,
}
