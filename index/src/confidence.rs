//! Whether the best results are likely to do what was asked.
//!
//! A ranking always has a first place, so this looks at absolute signals, not at the fused score.

use serde::{Deserialize, Serialize};

/// How well the catalog answers a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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
#[derive(Clone, Copy, Debug, Default, Serialize, schemars::JsonSchema)]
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
    /// The verdict in a catalog of this many tools. `docs/search.md` says how the constants were chosen.
    pub(crate) fn verdict(self, tools: usize) -> Match {
        // A long request is mostly particulars that no tool could have, so a missing word counts for less.
        let length = (self.words.max(1) as f32).sqrt();
        let unknown = 0.5 * self.unknown / length;
        let (support, strong, weak) = match self.cosine {
            Some(cosine) => {
                // The more tools there are, the nearer the nearest is by chance.
                let chance = 0.045 * (tools.clamp(100, 5_000) as f32 / 1_000.0).ln();
                (cosine + 0.2 * self.coverage * length - unknown - chance, 0.37, 0.18)
            }
            None => (self.coverage * length.powf(1.5) - unknown, 0.58, 0.1),
        };
        if support > strong {
            Match::Strong
        } else if support > weak {
            Match::Weak
        } else {
            Match::None
        }
    }
}
