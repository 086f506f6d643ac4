//! How near a text is to each tool: to its definition, or by way of phrases that lead to it.

use std::collections::HashMap;

use super::distribution::Distribution;
use super::ranking::{Hit, PhraseSource};
use crate::analysis;
use crate::embedding::{Embeddings, EncodedText};
use crate::index::Index;
use crate::phrasebook::jobs;
use crate::phrases::{NearGroups, PhraseGroups};
use crate::query_text::QueryKind;

pub(super) struct MeaningScores {
    pub(super) encoded: EncodedText,
    /// With each tool's own vector.
    pub(super) cosines: Vec<f32>,
    /// Of `cosines` alone, so that no tool's score depends on the phrases of another.
    pub(super) distribution: Distribution,
    /// The tools that are nearer by way of phrases: how near, and by which.
    pub(super) by_phrases: HashMap<usize, (f32, PhraseSource)>,
    pub(super) jobs: Option<NearGroups>,
    examples: Option<NearGroups>,
    /// How much of what phrases add to a cosine counts.
    gain: f32,
}

impl MeaningScores {
    /// `text` is what was encoded, as it was written.
    pub(super) fn new(
        index: &Index,
        embeddings: &Embeddings,
        text: &str,
        kind: QueryKind,
        encoded: EncodedText,
    ) -> Self {
        let (weights, range) = (&index.weights.phrases, embeddings.model.range());
        let (gain, words) = match kind {
            QueryKind::Short => (weights.gain_of_short, weights.words_of_short),
            QueryKind::Prose | QueryKind::Other => (weights.gain_of_long, weights.words_of_long),
        };
        let mut terms = analysis::terms(text);
        terms.sort_unstable();
        terms.dedup();
        let near = |groups: &PhraseGroups| groups.near(&encoded.vector, &terms, words * range, range);
        let (cosines, (jobs, examples)) = rayon::join(
            || embeddings.searched.cosines(&encoded.vector),
            || (index.job_groups.as_deref().map(near), index.example_groups.as_deref().map(near)),
        );
        let (distribution, mut by_phrases) = (Distribution::of(&cosines), HashMap::new());
        let scores =
            Self { encoded, cosines, distribution, by_phrases: HashMap::new(), jobs, examples, gain };
        for (tool, cosine, source) in scores.through_groups(&scores.encoded.vector) {
            if cosine > scores.cosines[tool] && by_phrases.get(&tool).is_none_or(|&(best, _)| cosine > best) {
                by_phrases.insert(tool, (cosine, source));
            }
        }
        Self { by_phrases, ..scores }
    }

    /// How near the text is to `tool`, by its definition or by phrases.
    pub(super) fn nearest(&self, tool: usize) -> f32 {
        self.by_phrases.get(&tool).map_or(self.cosines[tool], |&(cosine, _)| cosine)
    }

    /// Every tool's score, in standard deviations.
    pub(super) fn standard(&self) -> Vec<f32> {
        let mut scores: Vec<_> =
            self.cosines.iter().map(|&cosine| self.distribution.standard(cosine)).collect();
        for (&tool, &(cosine, _)) in &self.by_phrases {
            scores[tool] = self.combined(self.cosines[tool], cosine);
        }
        scores
    }

    /// The same for each phrase of the text, and only for the tools of `shortlist`.
    pub(super) fn of_phrases(&self, embeddings: &Embeddings, shortlist: &[usize]) -> Vec<Vec<f32>> {
        let vectors = embeddings.searched.select(shortlist);
        let mut places = vec![u32::MAX; self.cosines.len()];
        (0..).zip(shortlist).for_each(|(place, &tool)| places[tool] = place);
        let scores = |phrase: &Vec<f32>| {
            let own = vectors.cosines(phrase);
            let mut nearest = own.clone();
            for (tool, cosine, _) in self.through_groups(phrase) {
                nearest.get_mut(places[tool] as usize).into_iter().for_each(|best| *best = best.max(cosine));
            }
            own.into_iter().zip(nearest).map(|(own, nearest)| self.combined(own, nearest)).collect()
        };
        self.encoded.phrases.iter().map(scores).collect()
    }

    fn combined(&self, own: f32, nearest: f32) -> f32 {
        self.distribution.standard(own + self.gain * (nearest - own))
    }

    fn through_groups(&self, vector: &[f32]) -> impl Iterator<Item = (usize, f32, PhraseSource)> {
        let jobs = self.jobs.iter().flat_map(|jobs| jobs.cosines(vector));
        let examples = self.examples.iter().flat_map(|examples| examples.cosines(vector));
        jobs.map(|(link, cosine)| (link.tool as usize, cosine, PhraseSource::Job(link.group as usize)))
            .chain(examples.map(|(link, cosine)| (link.tool as usize, cosine, PhraseSource::Examples)))
    }
}

impl Index {
    /// Of the phrases that brought `hit` nearer to `query`, if any did, the one that is most like it. Each is a run
    /// of the model, so this is for explaining.
    pub fn matched_phrase(&self, query: &str, hit: &Hit) -> Option<String> {
        let phrases = match hit.phrases? {
            PhraseSource::Job(job) => jobs()[job].phrases.clone(),
            PhraseSource::Examples => self.examples.of(hit.tool).iter().map(String::as_str).collect(),
        };
        let model = self.model()?;
        let query = model.embed(query).ok()?;
        let cosine = |phrase: &str| {
            Some(model.embed(phrase).ok()?.iter().zip(&query).map(|(a, b)| a * b).sum::<f32>())
        };
        let scored = phrases.into_iter().filter_map(|phrase| Some((cosine(phrase)?, phrase)));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, phrase)| phrase.to_owned())
    }
}
