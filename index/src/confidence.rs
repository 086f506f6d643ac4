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
#[derive(Clone, Debug, Default, Serialize, schemars::JsonSchema)]
pub struct Evidence {
    /// The best cosine among the leading results, if the index has vectors.
    pub cosine: Option<f32>,
    /// Their best BM25F score, as a share of what the query's words could earn.
    pub coverage: f32,
    /// Their most pairs of neighbouring words in common with the query, each counting up to 1 by its rarity.
    pub pairs: f32,
    /// How many words the query has, stop words aside.
    pub words: usize,
    /// Those that no tool has.
    pub unknown: Vec<String>,
    /// Those of them that look like names, as that of a service which is not in the catalog does.
    pub names: Vec<String>,
}

impl Evidence {
    /// The verdict in a catalog of this many tools. `docs/search.md` says how the constants were chosen.
    pub(crate) fn verdict(&self, tools: usize) -> Match {
        // A long request is mostly particulars that no tool could have, so a missing word counts for less.
        let words = self.words.max(1) as f32;
        let unknown = self.unknown.len() as f32 / words.powf(1.5);
        let (support, strong, weak) = match self.cosine {
            Some(cosine) => {
                // The more tools there are, the nearer the nearest is by chance.
                let chance = 0.05 * (tools.clamp(100, 5_000) as f32 / 1_000.0).ln();
                let missing = 0.1 * unknown + 0.3 * self.names.len() as f32 / words;
                // The model may not know the language, but a tool that has the query's words is worth a look.
                let weak = if self.coverage > 0.4 { f32::MIN } else { 0.23 - 0.04 * words.sqrt() };
                (cosine + 0.03 * self.pairs.min(2.0) - missing - chance, 0.375, weak)
            }
            None => {
                // A word that is known only in another form earns little, but its tools are still worth a look.
                let weak = if self.unknown.is_empty() { f32::MIN } else { 0.1 };
                (self.coverage * words.max(2.0).powf(0.75) - 0.5 * unknown, 0.62, weak)
            }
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
