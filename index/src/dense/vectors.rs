//! Vectors stored as bytes, and the scan that compares a query with all of them.

/// One vector a tool, in the catalog's order. A byte a dimension takes a quarter of the memory of floats
/// and moves a cosine by less than 0.005.
pub struct Vectors {
    dimensions: usize,
    values: Vec<i8>,
    scales: Vec<f32>,
}

/// A vector is `values` times `scale`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Quantised {
    pub(super) values: Vec<i8>,
    pub(super) scale: f32,
}

impl Quantised {
    pub(super) fn new(vector: &[f32]) -> Self {
        let scale = vector.iter().fold(1e-12, |most, value| value.abs().max(most)) / 127.0;
        Self { values: vector.iter().map(|value| (value / scale).round() as i8).collect(), scale }
    }
}

impl Vectors {
    pub(super) fn zeroed(count: usize, dimensions: usize) -> Self {
        Self { dimensions, values: vec![0; count * dimensions], scales: vec![0.0; count] }
    }

    pub(super) fn set(&mut self, position: usize, vector: &Quantised) {
        self.values[position * self.dimensions..][..self.dimensions].copy_from_slice(&vector.values);
        self.scales[position] = vector.scale;
    }

    /// The cosine of `query`, which has length one, with every vector.
    pub fn cosines(&self, query: &[f32]) -> Vec<f32> {
        let query = Quantised::new(query);
        let rows = self.values.chunks_exact(self.dimensions).zip(&self.scales);
        rows.map(|(row, scale)| dot(row, &query.values) as f32 * scale * query.scale).collect()
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::dense::model::normalised;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn bytes_give_the_cosine_of_floats(pairs in prop::collection::vec((-1.0f32..1.0, -1.0f32..1.0), 100..800)) {
            let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let (a, b) = (normalised(a), normalised(b));
            let mut vectors = Vectors::zeroed(1, a.len());
            vectors.set(0, &Quantised::new(&a));
            let exact: f32 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
            prop_assert!((vectors.cosines(&b)[0] - exact).abs() < 0.005);
        }
    }
}
