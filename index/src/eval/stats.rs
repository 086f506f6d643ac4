//! Intervals and tests that stay honest with twenty queries.

use serde::Serialize;

/// A mean of values between 0 and 1, in percent, with its Wilson 95% interval. For values that are not
/// all 0 or 1, such as the recall of a multi-step query, the interval is on the wide side.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct Share {
    /// The mean.
    pub percent: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Share {
    /// `None` if there are no values.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        const Z: f64 = 1.959_964;
        let (sum, n) = values.fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
        (n > 0.0).then(|| {
            let p = sum / n;
            let centre = p + Z * Z / (2.0 * n);
            let margin = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
            let percent = |value: f64| (100.0 * value / (1.0 + Z * Z / n)).clamp(0.0, 100.0);
            Self { percent: 100.0 * p, low: percent(centre - margin), high: percent(centre + margin) }
        })
    }
}

/// The two-sided p-value of McNemar's exact test: how often a fair coin splits this unevenly.
pub fn mcnemar(better: usize, worse: usize) -> f64 {
    let n = (better + worse) as f64;
    // In logarithms, because 2^-n underflows from about a thousand queries.
    let mut log_term = -n * 2f64.ln();
    let mut tail = 0.0;
    for k in 0..=better.min(worse) {
        tail += log_term.exp();
        log_term += ((n - k as f64) / (k as f64 + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_interval_of_sixteen_in_twenty() {
        let share = Share::of((0..20).map(|n| f64::from(n < 16))).unwrap();
        assert_eq!(format!("{:.1} {:.1} {:.1}", share.percent, share.low, share.high), "80.0 58.4 91.9");
    }

    #[test]
    fn mcnemar_is_the_binomial_tail() {
        assert!((mcnemar(9, 1) - 22.0 / 1024.0).abs() < 1e-12);
        assert!((mcnemar(0, 0) - 1.0).abs() < 1e-12);
        assert!(mcnemar(2_000, 2_000) > 0.99);
    }
}
