//! Whether the best results are likely to do what was asked.
//!
//! A ranking always has a first place, so this looks at absolute signals, not at the fused score.

use serde::{Deserialize, Serialize};

/// How well the catalog answers a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Match {
    /// The best results probably do it.
    Strong,
    /// They may.
    Weak,
    /// Nothing does.
    None,
}

/// What a [`Match`] rests on.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Evidence {
    /// The best cosine among the leading results, if the index has vectors.
    pub cosine: Option<f32>,
    /// Their best BM25F score, as a share of what the query's words could earn.
    pub coverage: f32,
    /// The share of the query's words that no tool has.
    pub unknown: f32,
    /// How many words the query has, stop words aside.
    pub words: usize,
}

impl Evidence {
    pub(crate) fn verdict(self) -> Match {
        let (support, weak, none) = match self.cosine {
            Some(cosine) => (cosine + 0.5 * self.coverage - 0.4 * self.unknown, 0.35, 0.15),
            None => (self.coverage, 0.2, 0.0),
        };
        if support > weak {
            Match::Strong
        } else if support > none {
            Match::Weak
        } else {
            Match::None
        }
    }
}
