//! An audit as data. Its serde form is `audit --format json`, and what a later run takes as its baseline.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;
use toolcrib_catalog::{Catalog, Source};

use crate::baseline::{BaselineDiff, REPORT_VERSION};
use crate::fix::{Fix, Fixes};
use crate::lint::{Finding, Rule};
use crate::tax::CatalogTax;
use crate::usage::UsageReport;

/// What a catalog costs, and what is wrong with it.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Audit {
    /// The version of this format.
    pub version: u32,
    /// What it costs.
    #[serde(flatten)]
    pub tax: CatalogTax,
    /// The rules that were asked for by name, which are then the only ones that ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_rules: Vec<&'static Rule>,
    /// The rules that found something, those that matter most first.
    pub rules: Vec<RuleCount>,
    /// What they found.
    pub findings: Vec<Finding>,
    /// What `--fix` would change, the safe ones first, and of each kind the largest saving first.
    pub fixes: Vec<Fix>,
    /// What it has just changed, if it was given. The rest of the report is about the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Vec<Fix>>,
    /// The difference from an earlier report, if one was given.
    pub baseline: Option<BaselineDiff>,
    /// What agents did with the catalog, if that was logged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageReport>,
}

/// A rule, and how much it found.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct RuleCount {
    /// Its name, severity, summary and reasons.
    #[serde(flatten)]
    pub rule: &'static Rule,
    /// How many findings it has.
    pub finding_count: usize,
    /// How many tools they are in.
    pub tool_count: usize,
    /// The o200k tokens that fixing them would save.
    pub saving_o200k_tokens: usize,
}

impl Audit {
    /// An audit with no baseline and no usage.
    pub fn new(tax: CatalogTax, findings: Vec<Finding>, fixes: Fixes) -> Self {
        let rules = count_by_rule(&findings);
        let fixes = fixes.safe.into_iter().chain(fixes.not_safe).collect();
        Self {
            version: REPORT_VERSION,
            tax,
            only_rules: Vec::new(),
            rules,
            findings,
            fixes,
            fixed: None,
            baseline: None,
            usage: None,
        }
    }

    /// Gives a file and a line to each finding whose tool is defined in one of `sources`.
    pub fn locate(&mut self, catalog: &Catalog, sources: &[Source]) {
        let places = self.findings.iter().map(|it| Some((catalog.get(&it.tool)?, it.pointer.as_str())));
        let Some(places) = places.collect::<Option<Vec<_>>>() else { return };
        let locations = toolcrib_catalog::locate(sources, &places);
        for (finding, location) in self.findings.iter_mut().zip(locations) {
            finding.file = location.as_ref().map(|location| location.path.display().to_string());
            (finding.line, finding.column) =
                location.map(|location| (location.line, location.column)).unzip();
        }
    }
}

/// Findings arrive grouped by rule.
fn count_by_rule(findings: &[Finding]) -> Vec<RuleCount> {
    let count = |findings: &[Finding]| {
        Some(RuleCount {
            rule: Rule::named(findings[0].rule)?,
            finding_count: findings.len(),
            tool_count: findings.iter().map(|finding| &finding.tool).collect::<HashSet<_>>().len(),
            saving_o200k_tokens: findings.iter().filter_map(|finding| finding.saving_o200k_tokens).sum(),
        })
    };
    let mut counts: Vec<_> = findings.chunk_by(|a, b| a.rule == b.rule).filter_map(count).collect();
    counts.sort_by_key(|count| Reverse(count.rule.severity));
    counts
}
