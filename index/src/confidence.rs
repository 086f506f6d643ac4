//! Whether the best results are likely to do what was asked.
//!
//! A ranking always has a first place, so this looks mainly at absolute signals.

use serde::{Deserialize, Serialize};

use crate::weights::VerdictWeights;

/// More words than this make a near tool no more convincing.
const ENOUGH_WORDS: f32 = 6.0;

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
    /// The best cosine among the leading results, by their definitions or their phrases, if the model was used.
    pub cosine: Option<f32>,
    /// The job of the phrasebook that the query is nearest to, if that was used.
    pub nearest_job: Option<NearestJob>,
    /// The best result's share of the votes. Look-alikes split them.
    pub share: f32,
    /// The leading results' best BM25F score, as a share of what the query's words could earn.
    pub coverage: f32,
    /// Their most pairs of neighbouring words in common with the query, each counting up to 1 by its rarity.
    pub pairs: f32,
    /// How many words the query has, stop words aside.
    pub words: usize,
    /// Those that no tool has.
    pub unknown: Vec<String>,
    /// Those of them that look like names, as that of a service which is not in the catalog does.
    pub names: Vec<String>,
    /// A well-known product that the query names and the leading results do not.
    pub missing_service: Option<String>,
    /// The query's verb, if the best result does not have it.
    pub missing_action: Option<String>,
}

/// What a query seems to ask for, whether or not any tool does it.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct NearestJob {
    /// A verb and its object.
    pub heading: &'static str,
    /// If this is far above that of every result, the job has no tool here.
    pub cosine: f32,
    /// The largest share of the heading's words, or their synonyms, that a leading result has.
    pub words: f32,
}

impl Evidence {
    /// The verdict in a catalog of this many tools.
    pub(crate) fn verdict(&self, tools: usize, weights: &VerdictWeights) -> Match {
        let support = self.support(tools, weights);
        // The model may not know the language, and a word that is known only in another form earns little.
        let has_the_words = match self.cosine {
            Some(_) => self.coverage > weights.weak_coverage,
            None => self.unknown.is_empty(),
        };
        // Tools for the object are still worth showing. A long request's verb is often one that no tool would use.
        let for_action = weights.missing_action * f32::from(self.missing_action.is_some()) / self.length();
        if support - for_action > weights.strong {
            Match::Strong
        } else if has_the_words || support > weights.weak - weights.weak_by_length * self.length().sqrt() {
            Match::Weak
        } else {
            Match::None
        }
    }

    fn support(&self, tools: usize, weights: &VerdictWeights) -> f32 {
        let words = self.length();
        let similarity = self.cosine.unwrap_or_else(|| self.coverage * words.max(2.0).powf(0.75));
        let (nearer_job, job_words) =
            self.nearest_job.map_or((0.0, 0.0), |job| ((job.cosine - similarity).max(0.0), job.words));
        // A long request is mostly particulars that no tool could have, so a missing word counts for less.
        let missing = weights.unknown_words * (self.unknown.len() as f32 / words.powf(1.5))
            + weights.unknown_names * self.names.len() as f32 / words
            + weights.missing_service * f32::from(self.missing_service.is_some())
            + weights.missing_job * nearer_job;
        let chance = weights.catalog_size * (tools.clamp(100, 5_000) as f32 / 1_000.0).ln();
        // A word or two are near to something by chance.
        let by_words = weights.pairs * self.pairs.min(2.0)
            + weights.job_words * job_words
            + weights.length * words.min(ENOUGH_WORDS).ln();
        similarity + weights.share * self.share + by_words - missing - chance
    }

    fn length(&self) -> f32 {
        self.words.max(1) as f32
    }
}
