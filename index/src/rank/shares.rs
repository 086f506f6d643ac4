//! The second pass: the phrases of a request vote on the shortlist.
//!
//! Each phrase has one vote, which it splits among the tools by how well they suit it. A tool that is the
//! best for one step thus beats the tenth best for another. `docs/search.md` says how the weights were chosen.

use std::collections::{BTreeMap, HashSet};

use toolcrib_catalog::Catalog;

use super::signals::{Part, Signals};
use super::wording::Wording;
use crate::Index;

// What each signal adds to a tool's log-odds.
/// For each standard deviation of the cosine with the phrase.
const MEANING: f32 = 1.35;
/// For each standard deviation of its BM25F score.
const WORDS: f32 = 0.46;
/// For having all of the tool's name.
const NAME: f32 = 2.0;
/// For naming its server.
const SERVER: f32 = 0.6;
/// For each rare pair of words that both have side by side.
const PAIRS: f32 = 0.9;
/// For the best first-pass score of its server's tools, since a request's steps tend to share a server.
const SIBLINGS: f32 = 1.0;
/// For the logarithm of its server's size, since the best of many tools is good by chance.
const CROWD: f32 = -0.46;
/// For being named outright.
const NAMED: f32 = 4.0;

/// How much of all that comes from a step's own words. The rest is the request's, which says what "it" is and,
/// in a long one, what it is all about.
const STEP_OF_SHORT: f32 = 0.5;
const STEP_OF_LONG: f32 = 0.1;

/// A tool's finders get this much of its share too: enough to be in the answer, and too little to lead it.
const LENT: f32 = 0.1;

/// The catalog's servers by number, which spares each search a hundred look-ups by name.
pub(crate) struct Servers {
    of_tool: Vec<u32>,
    sizes: Vec<f32>,
}

impl Servers {
    pub(crate) fn of(catalog: &Catalog) -> Self {
        let mut of_tool = vec![0; catalog.tools().len()];
        for (server, (_, tools)) in (0..).zip(catalog.servers()) {
            tools.iter().for_each(|&tool| of_tool[tool] = server);
        }
        Self { of_tool, sizes: catalog.servers().map(|(_, tools)| tools.len() as f32).collect() }
    }
}

impl Index {
    /// Each shortlisted tool's share of the votes. `named` says which ones the request names.
    pub(super) fn shares(&self, signals: &Signals, shortlist: &[usize], named: &HashSet<usize>) -> Vec<f32> {
        let whole = &signals.whole;
        let context = self.odds(whole, shortlist, named);
        let dense = whole.meaning.as_ref().zip(self.dense.as_ref());
        let dense = dense.map(|(meaning, dense)| (meaning.spread, dense.vectors.select(shortlist)));
        let own_share = if signals.wording == Wording::Short { STEP_OF_SHORT } else { STEP_OF_LONG };
        let mut votes = Vec::new();
        for part in signals.parts() {
            let mut odds = context.clone();
            if !signals.steps.is_empty() {
                let own = self.odds(part, shortlist, named);
                odds.iter_mut().zip(own).for_each(|(odds, own)| *odds += own_share * (own - *odds));
            }
            let (Some(meaning), Some((spread, vectors))) = (&part.meaning, &dense) else {
                votes.push(softmax(odds));
                continue;
            };
            for phrase in &meaning.reading.phrases {
                let meanings =
                    vectors.cosines(phrase).into_iter().map(|cosine| MEANING * spread.standard(cosine));
                votes.push(softmax(meanings.zip(&odds).map(|(meaning, odds)| meaning + odds).collect()));
            }
        }
        let mean = |at: usize| votes.iter().map(|vote| vote[at]).sum::<f32>() / votes.len() as f32;
        (0..shortlist.len()).map(mean).collect()
    }

    /// What each tool gets for finding the ids that those with these shares need.
    pub(super) fn lent(
        &self,
        signals: &Signals,
        shares: impl Iterator<Item = (usize, f32)>,
    ) -> BTreeMap<usize, f32> {
        let mut lent = BTreeMap::new();
        for (tool, share) in shares {
            let finders = self.finders.of(tool);
            let each = LENT * share / finders.len() as f32;
            for finder in finders.filter(|&finder| signals.whole.scores[finder].is_finite()) {
                *lent.entry(finder).or_default() += each;
            }
        }
        lent
    }

    /// The shortlist's log-odds for a request or a step, before any phrase is heard.
    fn odds(&self, part: &Part, shortlist: &[usize], named: &HashSet<usize>) -> Vec<f32> {
        let Servers { of_tool, sizes } = &*self.servers;
        let mut siblings = vec![0.0f32; sizes.len()];
        for &tool in shortlist {
            let best = &mut siblings[of_tool[tool] as usize];
            *best = best.max(part.scores[tool]);
        }
        let odds = |&tool: &usize| {
            let (fit, server) = (part.fits[tool], of_tool[tool] as usize);
            WORDS * part.bm25f.standard(fit.bm25f)
                + NAME * fit.name.powi(2)
                + SERVER * fit.server.powi(2)
                + PAIRS * fit.pairs
                + SIBLINGS * siblings[server]
                + CROWD * sizes[server].ln()
                + NAMED * f32::from(named.contains(&tool))
        };
        shortlist.iter().map(odds).collect()
    }
}

fn softmax(mut odds: Vec<f32>) -> Vec<f32> {
    let most = odds.iter().copied().fold(f32::MIN, f32::max);
    odds.iter_mut().for_each(|odds| *odds = (*odds - most).exp());
    let sum: f32 = odds.iter().sum();
    odds.into_iter().map(|odds| odds / sum).collect()
}
