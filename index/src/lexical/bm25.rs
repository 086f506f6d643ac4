//! The formulas of BM25. Their constants are built into the postings, so they are not among the weights.

pub(super) const K1: f32 = 0.8;
pub(super) const B: f32 = 0.55;

pub(crate) fn saturated(count: f32) -> f32 {
    count / (count + K1)
}

pub(crate) fn idf(holders: usize, tools: usize) -> f32 {
    (1.0 + ((tools - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}
