//! Scores in standard deviations above their mean.

/// The scales of words and meaning are unrelated, so each is standardised over the catalog.
#[derive(Clone, Copy)]
pub(super) struct Distribution {
    mean: f32,
    per_deviation: f32,
}

impl Distribution {
    pub(super) fn of(values: &[f32]) -> Self {
        // Sums in several lanes, which the compiler can keep in vector registers.
        let mean_of = |term: fn(f32) -> f32| {
            let (chunks, rest) = values.as_chunks::<16>();
            let add = |sums: [f32; 16], chunk: &[f32; 16]| {
                std::array::from_fn(|lane| sums[lane] + term(chunk[lane]))
            };
            let sums = chunks.iter().fold([0.0; 16], add);
            sums.into_iter().chain(rest.iter().copied().map(term)).sum::<f32>() / values.len() as f32
        };
        let (mean, square) = (mean_of(|value| value), mean_of(|value| value * value));
        Self { mean, per_deviation: 1.0 / (square - mean * mean).max(1e-6).sqrt() }
    }

    pub(super) fn standard(self, value: f32) -> f32 {
        (value - self.mean) * self.per_deviation
    }
}
