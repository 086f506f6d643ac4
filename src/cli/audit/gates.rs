//! What makes an audit exit with 1.

use std::path::PathBuf;

use toolcrib_audit::Audit;
use toolcrib_audit::lint::Severity;
use toolcrib_catalog::text::{counted, thousands};

use crate::cli::token_count::parse_tokens;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates (exit 1)")]
pub(super) struct Gates {
    /// Fail if the tax on any model is above this many tokens
    #[arg(long, value_name = "N", value_parser = parse_tokens)]
    budget: Option<usize>,

    /// Show what changed since an earlier --format json report
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Fail if the tax grew by more than this many tokens since the baseline
    #[arg(long, value_name = "N", requires = "baseline", value_parser = parse_tokens)]
    max_growth: Option<usize>,

    /// Fail on a finding of this severity or worse: note, warning or error
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,

    /// Fail only on findings that the baseline lacks [default severity: note]
    #[arg(long, requires = "baseline")]
    only_new: bool,
}

impl Gates {
    pub fn any(&self) -> bool {
        self.budget.is_some() || self.max_growth.is_some() || self.fail_on.is_some() || self.only_new
    }

    pub fn failures(&self, audit: &Audit) -> Vec<String> {
        let over_budget = audit.tax.models.iter().filter_map(|tax| {
            let budget = self.budget.filter(|&budget| tax.total_tokens > budget)?;
            Some(format!(
                "{} tokens on {} are over the budget of {}",
                thousands(tax.total_tokens),
                tax.model,
                thousands(budget)
            ))
        });
        let grown = audit.baseline.as_ref().zip(self.max_growth).and_then(|(changes, most)| {
            let growth = changes.after.checked_sub(changes.before).filter(|&growth| growth > most)?;
            Some(format!(
                "the tax grew by {} tokens; --max-growth allows {}",
                thousands(growth),
                thousands(most)
            ))
        });
        let found = self.fail_on.or(self.only_new.then_some(Severity::Note)).and_then(|least| {
            let gated =
                audit.findings.iter().filter(|finding| !self.only_new || finding.is_new == Some(true));
            let count = gated.filter(|finding| finding.severity >= least).count();
            let noun = if self.only_new { "new finding" } else { "finding" };
            (count > 0).then(|| format!("{} of severity {least} or worse", counted(count, noun)))
        });
        over_budget.chain(grown).chain(found).collect()
    }
}
