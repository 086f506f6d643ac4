//! A query's words to the terms that are looked for: as written, and as they may have been meant.

use std::collections::BTreeSet;

use tantivy::postings::{Postings, TermInfo};
use tantivy::{DocSet, TERMINATED};

use super::bm25::{K1, idf};
use super::format::{Posting, pair};
use super::reader::WordIndex;
use crate::analysis::stem;
use crate::document::PROSE_FIELDS;
use crate::vocabulary::Vocabulary;
use crate::weights::TermWeights;

/// A shorter word is one edit away from too many others.
const TYPO_LENGTHS: std::ops::RangeInclusive<usize> = 5..=24;

/// The terms of a query, each once.
#[derive(Default)]
pub(crate) struct Query {
    pub(crate) terms: Vec<Term>,
    /// Those of its neighbouring words that are neighbours in some tool too.
    pub(super) pairs: Vec<TermInfo>,
    /// How many words it has, stop words aside.
    pub(crate) words: usize,
    /// What a tool full of every word of the query would score.
    pub(crate) ceiling: f32,
    /// The words that no tool has in any form.
    pub(crate) unknown: Vec<String>,
}

pub(crate) struct Term {
    pub(crate) text: String,
    /// The most that it can add to a score.
    pub(crate) most: f32,
    weight: f32,
    /// How far it counts as the same word in a name.
    pub(super) in_names: f32,
    pub(super) postings: Option<TermInfo>,
}

impl Term {
    /// [`Self::most`] if so many more of the tools had it.
    pub(crate) fn most_with(&self, others: usize, tools: usize) -> f32 {
        let holders = self.postings.as_ref().map_or(0, |postings| postings.doc_freq as usize) + others;
        self.weight * (K1 + 1.0) * idf(holders.min(tools), tools)
    }
}

impl WordIndex {
    /// `webpage` also looks for `web` and `page`, `web page` for `webpage`, and `repo` for `repository`.
    pub(crate) fn query(
        &self,
        words: &[String],
        vocabulary: &Vocabulary,
        weights: &TermWeights,
        correct_typos: bool,
    ) -> Query {
        let stems: Vec<_> = words.iter().map(|word| stem(word)).collect();
        let mut query = Query { words: words.len(), ..Query::default() };
        let mut known: Vec<_> = stems.iter().map(|stem| self.add(&mut query, stem, 1.0)).collect();
        let neighbours = stems.windows(2).zip(known.windows(2)).filter(|(_, known)| *known == [true; 2]);
        let pairs: BTreeSet<_> = neighbours.map(|(two, _)| pair(&two[0], &two[1])).collect();
        query.pairs = pairs.iter().filter_map(|pair| self.look_up(pair)).collect();
        query.ceiling = query.terms.iter().map(|term| term.most).sum();
        for (at, word) in words.iter().enumerate() {
            let mut add = |term: &str, weight| self.add(&mut query, term, weight);
            if let Some(joined) = words.get(at + 1).and_then(|next| self.joined(word, next)) {
                add(&stem(&joined), weights.joined);
                known[at..at + 2].fill(true);
            }
            for half in self.halves(word).into_iter().flatten() {
                known[at] |= add(&half, weights.half);
            }
            for term in vocabulary.long_terms(word) {
                known[at] |= add(term, weights.spelled_out);
            }
            for (short, length) in vocabulary.short_forms(&stems[at..]) {
                if add(short, weights.abbreviated) {
                    known[at..at + length].fill(true);
                }
            }
            for synonym in vocabulary.synonyms(&stems[at]) {
                known[at] |= add(synonym, weights.synonym);
            }
            if correct_typos
                && !known[at]
                && let Some(meant) = self.correction(word)
            {
                known[at] |= add(&stem(&meant), weights.corrected);
            }
        }
        Self::limit_short_forms(&mut query, &stems, vocabulary);
        query.terms.iter_mut().for_each(|term| term.in_names = (term.weight / weights.joined).min(1.0));
        query.unknown =
            words.iter().zip(known).filter(|(_, known)| !known).map(|(word, _)| word.clone()).collect();
        query
    }

    /// `ls` is rare, but it says no more than the `list` that it stands for.
    fn limit_short_forms(query: &mut Query, stems: &[String], vocabulary: &Vocabulary) {
        for at in 0..stems.len() {
            for (short, length) in vocabulary.short_forms(&stems[at..]) {
                let long = query.terms.iter().filter(|term| stems[at..at + length].contains(&term.text));
                let most: f32 = long.map(|term| term.most).sum();
                let added =
                    query.terms.iter_mut().filter(|term| term.text == short && !stems.contains(&term.text));
                added.for_each(|term| term.most = term.most.min(most));
            }
        }
    }

    /// Says whether any tool has the term.
    fn add(&self, query: &mut Query, text: &str, weight: f32) -> bool {
        let at = query.terms.iter().position(|term| term.text == text).unwrap_or_else(|| {
            query.terms.push(Term {
                text: text.to_owned(),
                most: 0.0,
                weight,
                in_names: 0.0,
                postings: self.look_up(text),
            });
            query.terms.len() - 1
        });
        let term = &mut query.terms[at];
        term.weight = term.weight.max(weight);
        term.most = term.most_with(0, self.tools);
        term.postings.is_some()
    }

    /// For a word that no tool has, the catalog's commonest word that is one slip of the fingers away.
    /// People rarely miss the first letter, and sparing it keeps `gmail` from becoming `email`.
    pub(crate) fn correction(&self, word: &str) -> Option<String> {
        let is_plain =
            TYPO_LENGTHS.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
        if !is_plain || self.look_up(&stem(word)).is_some() {
            return None;
        }
        let mut near = Vec::new();
        let mut try_word = |parts: &[&[u8]]| {
            let edited = parts.concat();
            near.extend(self.words.contains(&edited).then(|| String::from_utf8(edited).ok()).flatten());
        };
        for (head, tail) in (1..=word.len()).map(|at| word.as_bytes().split_at(at)) {
            let rest = tail.get(1..).unwrap_or_default();
            try_word(&[head, rest]);
            if let [first, second, rest @ ..] = tail {
                try_word(&[head, &[*second, *first], rest]);
            }
            for letter in b'a'..=b'z' {
                try_word(&[head, &[letter], tail]);
                try_word(&[head, &[letter], rest]);
            }
        }
        near.into_iter().max_by_key(|word| self.look_up(&stem(word)).map(|postings| postings.doc_freq))
    }

    /// The two words as one, if a tool has them so, in the singular or the plural.
    fn joined(&self, first: &str, second: &str) -> Option<String> {
        let plural = [first, second.strip_suffix('s').unwrap_or(second), "s"].concat();
        let word = self.words_that_start(&plural).last().filter(|&length| length + 1 >= plural.len())?;
        Some(plural[..word].to_owned())
    }

    /// The lengths of the catalog's words that `text` starts with, in one walk of the fst.
    fn words_that_start<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> {
        let fst = self.words.as_fst();
        let nodes = text.bytes().scan(fst.root(), move |node, byte| {
            *node = fst.node(node.transition_addr(node.find_input(byte)?));
            Some(node.is_final())
        });
        (1..).zip(nodes).filter_map(|(length, is_word)| is_word.then_some(length))
    }

    /// The two terms that `word` joins, if some tool has both: most words split into two others by chance.
    fn halves(&self, word: &str) -> Option<[String; 2]> {
        let cuts = self.words_that_start(word).filter(|&cut| cut >= 3 && cut + 3 <= word.len());
        cuts.map(|cut| word.split_at(cut))
            .map(|(first, second)| [stem(first), stem(second)])
            .find(|terms| self.share_a_tool(terms).is_some())
    }

    fn share_a_tool(&self, [first, second]: &[String; 2]) -> Option<()> {
        let (mut first, mut second) = self
            .look_up(second)
            .and_then(|second| self.read(&self.look_up(first)?).zip(self.read(&second)))?;
        while first.doc() != TERMINATED {
            if first.doc() > second.doc() {
                std::mem::swap(&mut first, &mut second);
            } else if first.doc() < second.doc() {
                first.seek(second.doc());
            } else if [&first, &second]
                .iter()
                .all(|at| Posting::unpacked(at.term_freq()).field < PROSE_FIELDS)
            {
                return Some(());
            } else {
                first.advance();
            }
        }
        None
    }
}
