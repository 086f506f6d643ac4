//! The pairs that a report lists: enough to check each group, and never a square of a large one.

use rayon::prelude::*;

use super::drop_decisions::DropDecisions;
use crate::overlap::Pair;

/// Up to this many tools, a group lists all its pairs. Beyond it, only those with the kept tool.
const WHOLE_GROUP: usize = 20;

/// `members` are those of each class, kept ones first, and `by_id` all tools in the order of their ids.
pub(super) fn select(decisions: &DropDecisions, members: &[Vec<usize>], by_id: &[usize]) -> Vec<Pair> {
    let coverage = decisions.coverage;
    let keeper = |tool: usize| decisions.replacements[tool].unwrap_or(tool);
    let mut sizes = vec![0; members.len()];
    (0..members.len()).for_each(|tool| sizes[keeper(tool)] += 1);

    let mut pairs: Vec<_> = decisions.drops().collect();
    let mut cross = |ours: &[usize], theirs: &[usize]| {
        pairs.extend(ours.iter().flat_map(|&a| theirs.iter().map(move |&b| (a, b))));
    };
    for class in members.iter().filter(|class| class.len() > 1) {
        let ends =
            if class.len() <= WHOLE_GROUP { class.len() } else { usize::from(decisions.is_kept(class[0])) };
        cross(class, &class[..ends]);
    }
    for pair in &coverage.pairs {
        let (ours, theirs) = (&members[coverage.class(pair.a)], &members[coverage.class(pair.b)]);
        if ours.len() + theirs.len() <= WHOLE_GROUP {
            cross(ours, theirs);
        } else {
            cross(&ours[..1], &theirs[..1]);
        }
    }

    // Sorting by the ids themselves would miss the cache at each comparison.
    let mut ranks = vec![0; by_id.len()];
    by_id.iter().enumerate().for_each(|(rank, &tool)| ranks[tool] = rank);
    let is_surplus = |a: usize, b: usize| {
        let both_replaced = decisions.replacements[a].filter(|&kept| decisions.replacements[b] == Some(kept));
        a == b || both_replaced.is_some_and(|kept| sizes[kept] > WHOLE_GROUP)
    };
    let pairs = pairs.into_iter().filter(|&(a, b)| !is_surplus(a, b));
    let mut pairs: Vec<_> = pairs.map(|(a, b)| if ranks[a] < ranks[b] { (a, b) } else { (b, a) }).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    let mut pairs: Vec<_> = pairs.into_par_iter().filter_map(|(a, b)| coverage.verdict(a, b)).collect();
    let ids = |pair: &Pair| (ranks[pair.a], ranks[pair.b]);
    pairs
        .par_sort_unstable_by(|x, y| y.confidence.total_cmp(&x.confidence).then_with(|| ids(x).cmp(&ids(y))));
    pairs
}
