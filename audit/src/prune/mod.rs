//! From verdicts on pairs to decisions: which tools go, for which, and what that saves.
//!
//! [`run`] gives a [`Pruning`], which is the report as data. A [`Plan`] holds its decisions for review and
//! applies them to a catalog, and [`catalog_json`] writes what is left.

mod choice;
mod coverage;
mod output;
mod pairs;
mod plan_update;
mod report;
mod servers;
mod standing;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use toolcrib_catalog::{Catalog, Globs, Plan, text};
use toolcrib_index::Vectors;

pub use choice::Hold;
pub use output::catalog_json;
pub use plan_update::updated_plan;
pub use report::{Dropped, Group, Held, NamedFamily, NamedPair, Pruning};
pub use servers::CoveredServer;

use crate::overlap::{self, DROP_CONFIDENCE, Overlaps};
use crate::tax::Model;
use choice::Choice;
use coverage::Coverage;

/// How often the remainder is judged again. Each look costs as much as the first, and finds far less.
const MOST_LOOKS: usize = 6;

/// What the user has decided beforehand.
#[derive(Clone, Debug)]
pub struct Options {
    /// The least confidence at which a tool is dropped.
    pub threshold: f32,
    /// Exact server names, the most wanted first. No tool gives way to a less wanted server's.
    pub prefer: Vec<String>,
    /// Tools that are never dropped.
    pub keep: Globs,
    /// Servers that were set up apart, as in a config. Those of them with the same tools are instances of one
    /// program, such as staging and production, and give way only to a preferred server.
    pub distinct_servers: HashSet<String>,
    /// Decisions that stand.
    pub plan: Plan,
}

impl Options {
    /// The place of a server among the preferred ones, which is last if it is none of them.
    fn preference(&self, server: &str) -> usize {
        self.prefer.iter().position(|name| name == server).unwrap_or(usize::MAX)
    }
}

impl Default for Options {
    fn default() -> Self {
        let (prefer, keep, distinct_servers, plan) = Default::default();
        Self { threshold: DROP_CONFIDENCE, prefer, keep, distinct_servers, plan }
    }
}

/// Judges `catalog`, decides what to drop, and prices that on `model`. `progress` starts anew at each look.
pub fn run(
    catalog: &Catalog,
    vectors: Option<&Vectors>,
    model: &Model,
    options: &Options,
    progress: &(dyn Fn(usize, usize) + Sync),
    warnings: &mut Vec<String>,
) -> Pruning {
    let judge = |some: &Catalog, positions: Option<&[usize]>| {
        let selected = vectors.zip(positions).map(|(vectors, positions)| vectors.select(positions));
        // A later look learns only overlaps.
        overlap::look(some, selected.as_ref().or(vectors), progress, positions.is_none())
    };
    decide(catalog, &judge, model, options, warnings)
}

/// Judges a catalog: the whole, or the tools at some positions of it.
type Judge<'a> = dyn Fn(&Catalog, Option<&[usize]>) -> Overlaps + 'a;

fn decide(
    catalog: &Catalog,
    judge: &Judge,
    model: &Model,
    options: &Options,
    warnings: &mut Vec<String>,
) -> Pruning {
    let mut options = options.clone();
    let overruled = options.plan.overrule(catalog, &options.keep);
    if !overruled.is_empty() {
        let ids = text::some_of(&overruled, 5);
        warnings
            .push(format!("--keep overrules the plan, so these tools and their replacements stay: {ids}"));
    }
    let options = &options;
    let planned = planned(catalog, options, warnings);
    let found = judge(catalog, None);
    let mut coverage = Coverage::new(found.pairs, &found.clones, found.stateful);
    // The judge weighs words by how rare they are, so it may see more in what is left.
    for _ in 0..MOST_LOOKS {
        let choice = Choice::new(catalog, &coverage, options, &planned);
        let kept: Vec<_> = (0..catalog.tools().len()).filter(|&tool| choice.is_kept(tool)).collect();
        if kept.len() == catalog.tools().len() {
            break;
        }
        let left = Catalog::new(kept.iter().map(|&tool| catalog.tools()[tool].clone()).collect(), warnings);
        if !coverage.learn(judge(&left, Some(&kept)), &kept, options.threshold) {
            break;
        }
    }
    let choice = Choice::new(catalog, &coverage, options, &planned);
    Pruning { overruled, ..Pruning::new(&choice, &found.families, &planned, model, options.threshold) }
}

/// The plan's drops, which stand even against `prefer`.
fn planned(catalog: &Catalog, options: &Options, warnings: &mut Vec<String>) -> Vec<(usize, usize)> {
    let planned = options.plan.drops(catalog, warnings);
    let preference = |tool: usize| options.preference(catalog.tools()[tool].server());
    let against = planned.iter().filter(|&&(tool, replacement)| preference(tool) < preference(replacement));
    let ids: Vec<_> = against.map(|&(tool, _)| catalog.tools()[tool].id()).collect();
    if !ids.is_empty() {
        let ids = text::some_of(&ids, 5);
        warnings.push(format!(
            "the plan's drops stand against --prefer; delete their lines to decide anew: {ids}"
        ));
    }
    planned
}
