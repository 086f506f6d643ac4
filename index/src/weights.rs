//! Every weight and threshold that is applied to a query, as data: one file for each embedding model, and one
//! for words alone. [`crate::eval::fit`] fits them to labelled queries.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// Where a model's folder may keep weights of its own.
pub const WEIGHTS_FILE: &str = "toolcrib-weights.json";

const MAX_WEIGHT: f32 = 100.0;
const MAX_SHORTLIST: usize = 10_000;

/// The weights of a ranking. None is negative: the code that uses one gives it its sign.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    pub(crate) terms: TermWeights,
    pub(crate) shortlist: ShortlistWeights,
    pub(crate) vote: VoteWeights,
    #[serde(default)]
    pub(crate) phrases: PhraseWeights,
    #[serde(default)]
    pub(crate) words_decide: WordsDecideWeights,
    pub(crate) verdict: VerdictWeights,
    /// The phrasebook brings every tool nearer to every request, and says which job was asked for.
    #[serde(default = "default_verdict_with_phrasebook")]
    pub(crate) verdict_with_phrasebook: VerdictWeights,
    /// Two tools of one name whose vectors are this near do the same thing in other words.
    pub(crate) duplicate_cosine: f32,
}

/// What a term counts for, beside one that the query and a definition both have as written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TermWeights {
    pub(crate) spelled_out: f32,
    pub(crate) corrected: f32,
    pub(crate) joined: f32,
    pub(crate) abbreviated: f32,
    pub(crate) half: f32,
    pub(crate) synonym: f32,
    /// A term of a tool's examples, where there is no model to read them.
    pub(crate) examples: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShortlistWeights {
    /// How many tools get a second look. It does not depend on the page, so pages agree.
    pub(crate) size: usize,
    /// Meaning's share of a first-pass score. The rest goes to words.
    pub(crate) meaning: f32,
}

/// What each signal adds to a tool's log-odds, and how the votes are shared out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct VoteWeights {
    /// For each standard deviation of the cosine with the phrase.
    pub(crate) meaning: f32,
    /// For each standard deviation of its BM25F score.
    pub(crate) words: f32,
    /// For having all of the tool's name.
    pub(crate) name: f32,
    /// For naming its server.
    pub(crate) server: f32,
    /// For each rare pair of words that both have side by side.
    pub(crate) pairs: f32,
    /// For the best first-pass score of its server's tools, since a request's steps tend to share a server.
    pub(crate) siblings: f32,
    /// Taken off for the logarithm of its server's size, since the best of many tools is good by chance.
    pub(crate) server_size: f32,
    /// Taken off for a verb that does more than read, if the request only asks to read.
    #[serde(default)]
    pub(crate) other_action: f32,
    /// For being named outright.
    pub(crate) named: f32,
    /// How much of all that comes from a step's own words. The rest is the request's, which says what "it" is
    /// and, in a long one, what it is all about.
    pub(crate) step_of_short: f32,
    pub(crate) step_of_long: f32,
    /// The tools that find a tool's ids get this much of its share too.
    pub(crate) id_finders: f32,
}

/// What the phrasebook and examples count for, in a short request and in a long one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PhraseWeights {
    /// How much counts of what they add to a tool's cosine.
    pub(crate) gain_of_short: f32,
    pub(crate) gain_of_long: f32,
    /// What they add to their own cosine by having all of the request's words.
    pub(crate) words_of_short: f32,
    pub(crate) words_of_long: f32,
}

/// What the best tool by words needs for the model to be skipped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WordsDecideWeights {
    /// Its BM25F score.
    pub(crate) score: f32,
    /// That as a share of what the query's words could earn.
    pub(crate) coverage: f32,
    /// The most by which another tool may beat it on one step of the query.
    pub(crate) step_gap: f32,
}

// A file may leave out what it has no use for, as that for words alone does.
impl Default for PhraseWeights {
    fn default() -> Self {
        Weights::for_default_model().phrases
    }
}

impl Default for WordsDecideWeights {
    fn default() -> Self {
        Weights::for_default_model().words_decide
    }
}

fn default_verdict_with_phrasebook() -> VerdictWeights {
    Weights::for_default_model().verdict_with_phrasebook
}

/// What adds to or takes from the support for a match, and how much support each verdict needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct VerdictWeights {
    pub(crate) pairs: f32,
    /// For the best result's share of the votes.
    #[serde(default)]
    pub(crate) share: f32,
    /// For having the verb and the object of the phrasebook's nearest job.
    #[serde(default)]
    pub(crate) job_words: f32,
    /// For the logarithm of the query's length.
    #[serde(default)]
    pub(crate) length: f32,
    pub(crate) unknown_words: f32,
    pub(crate) unknown_names: f32,
    #[serde(default)]
    pub(crate) missing_service: f32,
    #[serde(default)]
    pub(crate) missing_action: f32,
    /// Taken off for how much nearer the phrasebook's nearest job is than any result.
    #[serde(default)]
    pub(crate) missing_job: f32,
    /// Taken off for the logarithm of the catalog's size: the nearest of many tools is near by chance.
    pub(crate) catalog_size: f32,
    pub(crate) strong: f32,
    pub(crate) weak: f32,
    /// Taken off `weak` for the root of the query's length.
    pub(crate) weak_by_length: f32,
    /// With a model, tools that have this much of the query's words are at least a weak match.
    pub(crate) weak_coverage: f32,
}

impl Weights {
    /// Those for ranking without a model.
    pub fn for_words() -> &'static Self {
        static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| built_in(include_str!("../weights/words.json")));
        &WEIGHTS
    }

    /// Those of the default model, which a model without its own uses too.
    pub fn for_default_model() -> Self {
        built_in(include_str!("../weights/all-MiniLM-L6-v2.json"))
    }

    /// Parses a file of weights.
    pub fn parse(text: &str) -> Result<Self, String> {
        const REMEDY: &str = "start from what `toolcrib eval --fit` writes";
        let document = toolcrib_catalog::json_documents(text, &mut Vec::new())?.pop().unwrap_or_default();
        let weights: Self = serde_json::from_value(document).map_err(|error| format!("{error}; {REMEDY}"))?;
        if weights.is_valid() {
            return Ok(weights);
        }
        Err(format!(
            "a weight must be from 0 to {MAX_WEIGHT}, a share or a cosine from 0 to 1, and the shortlist's size \
             from 1 to {MAX_SHORTLIST}; {REMEDY}"
        ))
    }

    pub(crate) fn is_valid(mut self) -> bool {
        let VoteWeights { step_of_short, step_of_long, id_finders, .. } = self.vote;
        let shares = [self.shortlist.meaning, step_of_short, step_of_long, id_finders, self.duplicate_cosine];
        let WordsDecideWeights { score, coverage, step_gap } = &mut self.words_decide;
        let is_weight = |weight: &mut f32| (0.0..=MAX_WEIGHT).contains(&*weight);
        [score, coverage, step_gap].into_iter().all(is_weight)
            && shares.iter().all(|share| (0.0..=1.0).contains(share))
            && (1..=MAX_SHORTLIST).contains(&self.shortlist.size)
            && self.of_order().into_iter().all(is_weight)
            && self.of_verdict().into_iter().all(is_weight)
    }

    /// The weights that decide the order of the tools.
    pub(crate) fn of_order(&mut self) -> Vec<&mut f32> {
        let TermWeights { spelled_out, corrected, joined, abbreviated, half, synonym, examples } =
            &mut self.terms;
        let VoteWeights {
            meaning,
            words,
            name,
            server,
            pairs,
            siblings,
            server_size,
            other_action,
            named,
            step_of_short,
            step_of_long,
            id_finders,
        } = &mut self.vote;
        let mut weights =
            vec![meaning, words, name, server, pairs, siblings, server_size, other_action, named];
        weights.extend([step_of_short, step_of_long, id_finders, &mut self.shortlist.meaning]);
        let PhraseWeights { gain_of_short, gain_of_long, words_of_short, words_of_long } = &mut self.phrases;
        weights.extend([gain_of_short, gain_of_long, words_of_short, words_of_long]);
        weights.extend([spelled_out, corrected, joined, abbreviated, half, synonym, examples]);
        weights
    }

    /// The weights that decide between a strong match, a weak one and none.
    pub(crate) fn of_verdict(&mut self) -> Vec<&mut f32> {
        [&mut self.verdict, &mut self.verdict_with_phrasebook]
            .into_iter()
            .flat_map(VerdictWeights::all)
            .collect()
    }
}

impl VerdictWeights {
    fn all(&mut self) -> Vec<&mut f32> {
        let Self {
            pairs,
            share,
            job_words,
            length,
            unknown_words,
            unknown_names,
            missing_service,
            missing_action,
            missing_job,
            catalog_size,
            strong,
            weak,
            weak_by_length,
            weak_coverage,
        } = self;
        let mut weights = vec![strong, weak, pairs, share, job_words, length, unknown_words, unknown_names];
        weights.extend([
            missing_service,
            missing_action,
            missing_job,
            catalog_size,
            weak_by_length,
            weak_coverage,
        ]);
        weights
    }
}

fn built_in(text: &str) -> Weights {
    Weights::parse(text).expect("every search in the tests parses the built-in weights")
}
