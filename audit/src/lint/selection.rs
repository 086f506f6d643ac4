//! Which rules run, and on which tools.

use toolcrib_catalog::{Catalog, Globs, Tool};

use super::rule::Rule;
use super::rules::RULES;
use super::run::{Finding, run};

/// The rules that propose an edit.
const WITH_EDITS: [&str; 3] = ["enum-in-prose", "unbounded-limit", "repeated-boilerplate"];

/// The user's choice of rules. By default it is all that are on by default, for every tool.
#[derive(Default)]
pub struct Selection {
    /// If there are any, only these run.
    pub only: Vec<&'static Rule>,
    /// Tools to leave out of one rule, or of all.
    pub ignored: Vec<(Option<&'static Rule>, Globs)>,
}

impl Selection {
    /// What the chosen rules find, in the order of the rules and then of the tools.
    pub fn findings(&self, catalog: &Catalog) -> Vec<Finding> {
        self.findings_of(catalog, |_| true)
    }

    pub(crate) fn findings_with_edits(&self, catalog: &Catalog) -> Vec<Finding> {
        self.findings_of(catalog, |rule| WITH_EDITS.contains(&rule.name))
    }

    /// Whether the rule with this name applies to `tool`.
    pub(crate) fn covers(&self, name: &str, tool: &Tool) -> bool {
        let ignores = |(rule, globs): &(Option<&Rule>, Globs)| {
            rule.is_none_or(|rule| rule.name == name) && globs.matches(tool)
        };
        self.rules().any(|rule| rule.name == name) && !self.ignored.iter().any(ignores)
    }

    fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        let is_named = |rule: &Rule| self.only.iter().any(|only| only.name == rule.name);
        RULES
            .iter()
            .copied()
            .filter(move |rule| if self.only.is_empty() { rule.default } else { is_named(rule) })
    }

    fn findings_of(&self, catalog: &Catalog, keep: fn(&&Rule) -> bool) -> Vec<Finding> {
        let mut findings = run(catalog, &Vec::from_iter(self.rules().filter(keep)));
        findings.retain(|found| catalog.get(&found.tool).is_some_and(|tool| self.covers(found.rule, tool)));
        findings
    }
}
