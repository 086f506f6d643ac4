//! Abbreviations and near synonyms: the general ones of `vocabulary.txt`, and a user's own.

use std::collections::HashMap;

use toolcrib_catalog::text;

use crate::analysis;

/// Words that people use for the same thing. It applies to queries alone, so a change needs no new index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vocabulary {
    /// From an abbreviation to what it stands for, as written and as terms.
    long: HashMap<String, (String, Vec<String>)>,
    /// From the first term of a long form to all of its terms, and its abbreviation's.
    short: HashMap<String, Vec<(Vec<String>, String)>>,
    synonyms: HashMap<String, Vec<String>>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let mut vocabulary = Self { long: HashMap::new(), short: HashMap::new(), synonyms: HashMap::new() };
        for line in include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#')) {
            match line.split_once('=') {
                Some((short, long)) => vocabulary.add_abbreviation(short, long),
                None => vocabulary.add_synonyms(line.split(',')),
            }
        }
        vocabulary
    }
}

impl Vocabulary {
    /// Makes the word `short` stand for `long`, in place of what it stood for. An empty `long` only removes that.
    pub fn add_abbreviation(&mut self, short: &str, long: &str) {
        let (short, terms) = (text::fold(short.trim()), analysis::terms(long));
        let term = analysis::stem(&short);
        if self.long.remove(&short).is_some() {
            self.short.values_mut().for_each(|forms| forms.retain(|(_, known)| *known != term));
        }
        if let Some(first) = terms.first() {
            self.short.entry(first.clone()).or_default().push((terms.clone(), term));
            self.long.insert(short, (long.trim().to_owned(), terms));
        }
    }

    /// Makes each of `words` look for the others too.
    pub fn add_synonyms<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        let terms: Vec<_> = words.into_iter().flat_map(analysis::terms).collect();
        for term in &terms {
            let others = terms.iter().filter(|other| *other != term).cloned();
            self.synonyms.entry(term.clone()).or_default().extend(others);
        }
    }

    /// What a folded word stands for.
    pub(crate) fn long_form(&self, word: &str) -> Option<&str> {
        self.entry(word).map(|(long, _)| long.as_str())
    }

    pub(crate) fn long_terms(&self, word: &str) -> &[String] {
        self.entry(word).map_or(&[], |(_, terms)| terms)
    }

    /// The abbreviations of whatever `terms` starts with, and how many terms each stands for.
    pub(crate) fn short_forms<'a>(&'a self, terms: &'a [String]) -> impl Iterator<Item = (&'a str, usize)> {
        let forms = terms.first().and_then(|first| self.short.get(first)).into_iter().flatten();
        forms.filter(|(long, _)| terms.starts_with(long)).map(|(long, short)| (short.as_str(), long.len()))
    }

    pub(crate) fn synonyms(&self, term: &str) -> &[String] {
        self.synonyms.get(term).map_or(&[], Vec::as_slice)
    }

    fn entry(&self, word: &str) -> Option<&(String, Vec<String>)> {
        self.long.get(word).or_else(|| self.long.get(word.strip_suffix('s')?))
    }
}
