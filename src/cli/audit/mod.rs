//! `toolcrib audit`, with a file for each group of its arguments.

mod fix;
mod gates;
mod run;
mod server;

pub use run::{AuditArgs, run};
