//! The formats of a command's report, and the exit status that goes with it.

use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum ReportFormat {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

/// Prints a report, then the gates that it failed. A reader that leaves early does not pass a gate.
pub(super) fn conclude(report: &str, failures: &[String]) -> anyhow::Result<ExitCode> {
    let printed = crate::terminal::print(report);
    if failures.is_empty() {
        return Ok(printed.map(|()| ExitCode::SUCCESS)?);
    }
    failures.iter().for_each(|failure| tracing::error!("{failure}"));
    Ok(ExitCode::FAILURE)
}
