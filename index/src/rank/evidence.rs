//! A ranking's verdict, and what it rests on.

use toolcrib_catalog::text;

use super::first_pass::QueryScores;
use super::ranking::Hit;
use super::steps::MAX_UNKNOWN_WORDS;
use crate::confidence::{Evidence, Match, NearestJob};
use crate::index::Index;
use crate::query_text::QueryKind;
use crate::services::is_service;
use crate::weights::Weights;
use crate::{analysis, phrasebook};

/// How far to trust `hits`, in a catalog of this many tools.
pub(crate) fn verdict(hits: &[Hit], evidence: &Evidence, tools: usize, weights: &Weights) -> Match {
    match hits.first() {
        None => Match::None,
        Some(Hit { named: Some(_), .. }) => Match::Strong,
        Some(_) if evidence.nearest_job.is_some() => {
            evidence.verdict(tools, &weights.verdict_with_phrasebook)
        }
        Some(_) => evidence.verdict(tools, &weights.verdict),
    }
}

impl Index {
    pub(super) fn evidence(&self, request: &str, query_scores: &QueryScores, leaders: &[Hit]) -> Evidence {
        let best =
            |value: &dyn Fn(usize) -> f32| leaders.iter().map(|hit| value(hit.tool)).fold(0.0, f32::max);
        let QueryScores { query, whole, steps, .. } = query_scores;
        let meanings = || steps.iter().chain([whole]).filter_map(|part| part.meaning.as_ref());
        let cosine = meanings().map(|meaning| best(&|tool| meaning.nearest(tool))).reduce(f32::max);
        let jobs = meanings().filter_map(|meaning| meaning.jobs.as_ref()?.nearest);
        let rescaled = |cosine: f32| self.model().map_or(cosine, |model| model.rescaled(cosine));
        let nearest_job = jobs.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(job, cosine)| {
            let heading = phrasebook::jobs()[job].heading;
            NearestJob { heading, cosine: rescaled(cosine), words: self.share_of_words(heading, leaders) }
        });
        let is_name = |word: &&String| {
            let is_capitalised = |written: &str| {
                written.starts_with(char::is_uppercase) && text::words(written) == [word.as_str()]
            };
            let is_unusual = || match self.model().filter(|_| cosine.is_some()) {
                Some(model) => !model.knows(word),
                None => request.split(' ').skip(1).any(is_capitalised),
            };
            is_service(word) || word.bytes().all(|byte| byte.is_ascii_alphabetic()) && is_unusual()
        };
        let names: Vec<_> =
            query.unknown.iter().filter(is_name).take(MAX_UNKNOWN_WORDS + 1).cloned().collect();
        Evidence {
            cosine: cosine.map(rescaled),
            nearest_job,
            share: leaders.first().map_or(0.0, |hit| hit.score),
            coverage: (best(&|tool| whole.word_scores[tool].bm25f) / query.ceiling.max(1e-6)).min(1.0),
            words: query.words,
            unknown: query.unknown.clone(),
            pairs: best(&|tool| whole.word_scores[tool].pairs),
            names: if names.len() > MAX_UNKNOWN_WORDS { Vec::new() } else { names },
            missing_service: self.missing_service(request, leaders),
            missing_action: leaders.first().and_then(|hit| self.missing_action(request, hit.tool)),
        }
    }

    /// The most of `text` that one of the leaders says of itself.
    fn share_of_words(&self, text: &str, leaders: &[Hit]) -> f32 {
        let words = analysis::content_words(text);
        let words = Vec::from_iter(words.iter().map(|word| self.query(word, QueryKind::Other)));
        let count = |hit: &Hit| words.iter().filter(|word| self.lexical.describes(word, hit.tool)).count();
        leaders.iter().map(count).max().unwrap_or(0) as f32 / words.len().max(1) as f32
    }

    /// A product that `request` names, if the leaders mention none of those that it names.
    fn missing_service(&self, request: &str, leaders: &[Hit]) -> Option<String> {
        // Not split at capitals, which would make two words of `GitHub`.
        let typed = request.split(|c: char| !c.is_alphanumeric());
        let services: Vec<_> = typed.filter(|word| is_service(&text::fold(word))).collect();
        let is_mentioned = |service: &&str| {
            let service = text::fold(service);
            let texts = leaders
                .iter()
                .map(|hit| self.tool(hit.tool))
                .flat_map(|tool| [tool.id(), tool.about(), tool.json()]);
            texts.map(str::to_ascii_lowercase).any(|text| text.contains(&service))
        };
        services.first().filter(|_| !services.iter().any(is_mentioned)).map(|&service| service.to_owned())
    }
}
