//! A live model's calls on the user's tasks, for several variants of the tools. No real tool is called.
//!
//! A [`Trial`] is one [`LabTask`] under one [`Variant`]. Running it gives a [`Transcript`], which a
//! [`TranscriptFolder`] keeps, and a [`LabReport`] makes figures of them all.

mod canned;
mod folder;
mod report;
mod tasks;
mod transcript;
mod trial;
mod variant;

pub use folder::TranscriptFolder;
pub use report::{LabReport, VariantResult};
pub use tasks::LabTask;
pub use trial::Trial;
pub use variant::{Variant, VariantChanges, VariantTools};
