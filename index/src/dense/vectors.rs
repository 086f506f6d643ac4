//! Vectors stored as bytes, and the scan that compares a query with all of them.

use rten_simd::{Isa, SimdOp};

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

    /// The cosine of two tools' vectors.
    pub fn cosine(&self, a: usize, b: usize) -> f32 {
        let dot: i32 = self.row(a).iter().zip(self.row(b)).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        dot as f32 * (self.scales[a] * self.scales[b])
    }

    /// The signs of a vector's first 64 dimensions, most of which near vectors share.
    pub fn signs(&self, position: usize) -> u64 {
        self.row(position).iter().take(64).fold(0, |signs, &value| signs << 1 | u64::from(value > 0))
    }

    fn row(&self, position: usize) -> &[i8] {
        &self.values[position * self.dimensions..][..self.dimensions]
    }

    /// The vectors of the tools at these positions, for a catalog of only those.
    pub fn select(&self, positions: &[usize]) -> Self {
        let values = positions.iter().flat_map(|at| &self.values[at * self.dimensions..][..self.dimensions]);
        let scales = positions.iter().map(|&at| self.scales[at]).collect();
        Self { dimensions: self.dimensions, values: values.copied().collect(), scales }
    }

    /// The cosine of `query`, which has length one, with every vector.
    pub fn cosines(&self, query: &[f32]) -> Vec<f32> {
        Scan { vectors: self, query: &Quantised::new(query) }.dispatch()
    }
}

/// Plain code that `dispatch` compiles once for each instruction set, and picks among at run time.
struct Scan<'a> {
    vectors: &'a Vectors,
    query: &'a Quantised,
}

impl SimdOp for Scan<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Vec<f32> {
        // Widened once, so that the inner loop is one multiply-and-add of 16-bit lanes.
        let query: Vec<i16> = self.query.values.iter().map(|&value| value.into()).collect();
        let mut cosines = self.vectors.scales.clone();
        for (cosine, row) in cosines.iter_mut().zip(self.vectors.values.chunks_exact(query.len())) {
            let mut dot = 0i32;
            for (&a, &b) in row.iter().zip(&query) {
                dot += i32::from(a) * i32::from(b);
            }
            *cosine *= dot as f32 * self.query.scale;
        }
        cosines
    }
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
