//! Vectors stored as bytes, and the scan that compares a query with all of them.

use rayon::prelude::*;
use rten_simd::{Isa, SimdOp};
use tantivy::directory::OwnedBytes;

/// A scan of more rows than this is worth sharing among the cores.
const ROWS_A_TASK: usize = 4_096;

/// One vector a tool, in the catalog's order. A byte a dimension takes a quarter of the memory of floats
/// and moves a cosine by less than 0.005. Clones share their data.
#[derive(Clone)]
pub struct Vectors {
    dimensions: usize,
    /// Each row is a scale, and then the values.
    rows: OwnedBytes,
}

/// [`Vectors`] that can still be changed.
pub(super) struct VectorsBuilder {
    dimensions: usize,
    rows: Vec<u8>,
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

impl VectorsBuilder {
    pub(super) fn zeroed(count: usize, dimensions: usize) -> Self {
        Self { dimensions, rows: vec![0; count * row_bytes(dimensions)] }
    }

    pub(super) fn set(&mut self, position: usize, vector: &Quantised) {
        let width = row_bytes(self.dimensions);
        let bytes =
            vector.scale.to_le_bytes().into_iter().chain(vector.values.iter().map(|v| v.cast_unsigned()));
        self.rows[position * width..][..width].iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte);
    }

    pub(super) fn finish(self) -> Vectors {
        Vectors { dimensions: self.dimensions, rows: OwnedBytes::new(self.rows) }
    }
}

fn row_bytes(dimensions: usize) -> usize {
    size_of::<f32>() + dimensions
}

#[inline(always)]
fn scale_and_values(row: &[u8]) -> (f32, &[u8]) {
    row.split_first_chunk().map_or((0.0, &[]), |(scale, values)| (f32::from_le_bytes(*scale), values))
}

impl Vectors {
    /// From vectors that each have length one and this many dimensions.
    pub fn new(dimensions: usize, vectors: impl ExactSizeIterator<Item = Vec<f32>>) -> Self {
        let mut builder = VectorsBuilder::zeroed(vectors.len(), dimensions);
        vectors.enumerate().for_each(|(position, vector)| builder.set(position, &Quantised::new(&vector)));
        builder.finish()
    }

    /// From [`Self::bytes`], if those are of `count` vectors.
    pub(crate) fn from_bytes(rows: OwnedBytes, count: usize, dimensions: usize) -> Option<Self> {
        (rows.len() == count * row_bytes(dimensions)).then_some(Self { dimensions, rows })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.rows
    }

    /// One tool's vector.
    pub fn get(&self, position: usize) -> Vec<f32> {
        let (scale, values) = scale_and_values(self.row(position));
        values.iter().map(|value| f32::from(value.cast_signed()) * scale).collect()
    }

    /// The cosine of two tools' vectors.
    pub fn cosine(&self, a: usize, b: usize) -> f32 {
        let [(a_scale, a), (b_scale, b)] = [a, b].map(|position| scale_and_values(self.row(position)));
        let product = |(a, b): (&u8, &u8)| i32::from(a.cast_signed()) * i32::from(b.cast_signed());
        a.iter().zip(b).map(product).sum::<i32>() as f32 * (a_scale * b_scale)
    }

    /// The signs of a vector's first 64 dimensions, most of which near vectors share.
    pub fn signs(&self, position: usize) -> u64 {
        let values = scale_and_values(self.row(position)).1.iter().take(64);
        values.fold(0, |signs, value| signs << 1 | u64::from(value.cast_signed() > 0))
    }

    fn row(&self, position: usize) -> &[u8] {
        &self.rows[position * row_bytes(self.dimensions)..][..row_bytes(self.dimensions)]
    }

    /// The vectors of the tools at these positions, for a catalog of only those.
    pub fn select(&self, positions: &[usize]) -> Self {
        let rows: Vec<_> = positions.iter().map(|&position| self.row(position)).collect();
        VectorsBuilder { dimensions: self.dimensions, rows: rows.concat() }.finish()
    }

    /// The cosine of `query`, which has length one, with every vector.
    pub fn cosines(&self, query: &[f32]) -> Vec<f32> {
        let (query, width) = (&Quantised::new(query), row_bytes(self.dimensions));
        let mut cosines = vec![0.0; self.rows.len() / width];
        let tasks = self.rows.par_chunks(ROWS_A_TASK * width).zip(cosines.par_chunks_mut(ROWS_A_TASK));
        tasks.for_each(|(rows, cosines)| Scan { rows, query, cosines }.dispatch());
        cosines
    }
}

/// Plain code that `dispatch` compiles once for each instruction set, and picks among at run time.
struct Scan<'a> {
    rows: &'a [u8],
    query: &'a Quantised,
    cosines: &'a mut [f32],
}

impl SimdOp for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        // Widened once, so that the inner loop is one multiply-and-add of 16-bit lanes.
        let query: Vec<i16> = self.query.values.iter().map(|&value| value.into()).collect();
        for (cosine, row) in self.cosines.iter_mut().zip(self.rows.chunks_exact(row_bytes(query.len()))) {
            let (scale, values) = scale_and_values(row);
            let mut dot = 0i32;
            for (&a, &b) in values.iter().zip(&query) {
                dot += i32::from(a.cast_signed()) * i32::from(b);
            }
            *cosine = dot as f32 * (scale * self.query.scale);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::embedding::model::weighted_mean;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_scan_equals_the_scalar_product_and_nearly_that_of_floats(
            pairs in prop::collection::vec((-1.0f32..1.0, -1.0f32..1.0), 100..800),
        ) {
            let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let [a, b] = [a, b].map(|vector| weighted_mean([(vector, 1.0)]));
            let vectors = Vectors::new(a.len(), [a.clone(), b.clone()].into_iter());
            let exact: f32 = a.iter().zip(&b).map(|(a, b)| a * b).sum();
            prop_assert_eq!(vectors.cosines(&b), [vectors.cosine(0, 1), vectors.cosine(1, 1)]);
            prop_assert!((vectors.cosine(0, 1) - exact).abs() < 0.005);
        }
    }
}
