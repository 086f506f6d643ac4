//! One pruning: judge the catalog, choose the drops, and judge what is left again.

use toolcrib_catalog::{Catalog, text};
use toolcrib_index::Vectors;

use super::coverage::CoverageGraph;
use super::drop_decisions::DropDecisions;
use super::options::Options;
use super::report::Pruning;
use crate::overlap::{self, Overlaps};
use crate::tax::ChatModel;

/// How often the remainder is judged again. Each round costs as much as the first, and finds far less.
const MAX_ROUNDS: usize = 6;

/// Judges `catalog`, decides what to drop, and prices that on `model`. `progress` starts anew at each round.
pub fn run(
    catalog: &Catalog,
    vectors: Option<&Vectors>,
    model: &ChatModel,
    options: &Options,
    progress: &(dyn Fn(usize, usize) + Sync),
    warnings: &mut Vec<String>,
) -> Pruning {
    let judge = |some: &Catalog, positions: Option<&[usize]>| {
        let selected = vectors.zip(positions).map(|(vectors, positions)| vectors.select(positions));
        // A later round learns only overlaps.
        overlap::find(some, selected.as_ref().or(vectors), progress, positions.is_none())
    };
    decide(catalog, &judge, model, options, warnings)
}

/// Judges a catalog: the whole, or the tools at some positions of it.
pub(super) type Judge<'a> = dyn Fn(&Catalog, Option<&[usize]>) -> Overlaps + 'a;

pub(super) fn decide(
    catalog: &Catalog,
    judge: &Judge,
    model: &ChatModel,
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
    let tokens: Vec<_> = model.parts(catalog.tools()).into_iter().map(|parts| parts.total()).collect();
    let found = judge(catalog, None);
    let mut coverage = CoverageGraph::new(catalog, found.pairs, &found.clones, found.stateful);
    // The judge weighs words by how rare they are, so it may see more in what is left.
    for _ in 0..MAX_ROUNDS {
        let decisions = DropDecisions::new(catalog, &coverage, options, &tokens, &planned);
        let kept: Vec<_> = (0..catalog.tools().len()).filter(|&tool| decisions.is_kept(tool)).collect();
        if kept.len() == catalog.tools().len() {
            break;
        }
        let left = Catalog::new(kept.iter().map(|&tool| catalog.tools()[tool].clone()).collect(), warnings);
        if !coverage.learn(catalog, judge(&left, Some(&kept)), &kept, options.threshold) {
            break;
        }
    }
    let decisions = DropDecisions::new(catalog, &coverage, options, &tokens, &planned);
    Pruning { overruled, ..Pruning::new(&decisions, &found.families, &planned, model, &tokens) }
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
