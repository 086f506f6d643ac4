//! The highest of many scores, without sorting them all.

/// The places of the `most` highest scores, the highest first. Ties go to the earlier place, and minus
/// infinity gets none.
pub(crate) fn best(scores: &[f32], most: usize) -> Vec<usize> {
    const RUN: usize = 16;
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let (mut best, mut bar) = (Vec::new(), f32::NEG_INFINITY);
    for (start, run) in (0..).step_by(RUN).zip(scores.chunks(RUN)) {
        // Without a short cut, so that it compiles to a few vector comparisons.
        if run.iter().fold(false, |any, &score| any | (score > bar)) {
            best.extend((start..).zip(run.iter().copied()).filter(|&(_, score)| score > bar));
        }
        if best.len() / 2 > most {
            bar = best.select_nth_unstable_by(most, order).1.1;
            best.truncate(most);
        }
    }
    best.sort_unstable_by(order);
    best.into_iter().take(most).map(|(at, _)| at).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_best_are_the_start_of_a_full_sort(scores in prop::collection::vec(0u8..30, 0..300), most in 1usize..40) {
            let mut all = Vec::from_iter(0..scores.len());
            all.sort_by_key(|&at| std::cmp::Reverse(scores[at]));
            all.truncate(most);
            prop_assert_eq!(best(&Vec::from_iter(scores.into_iter().map(f32::from)), most), all);
        }
    }
}
