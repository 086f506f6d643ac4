//! The local log of searches and calls, and their counts for Prometheus.

mod entry;
pub mod log;
pub mod metrics;
pub(crate) mod recent;
mod settings;
mod writer;

pub use settings::UsageSettings;
pub(crate) use writer::Writer;
