//! Reports as one HTML file, to open from disk or send to someone.

use toolcrib_audit::Audit;

use super::compared::Compared;
use super::page;

/// The audit as a page that needs no other file and no network.
pub fn audit(report: &Audit) -> anyhow::Result<String> {
    Ok(page::AUDIT.render(report)?)
}

/// A pruning as such a page.
pub fn prune(report: &Compared) -> anyhow::Result<String> {
    Ok(page::PRUNE.render(report)?)
}
