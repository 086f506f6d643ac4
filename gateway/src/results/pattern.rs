//! A regular expression that a model wrote.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use regex_automata::{Input, meta};
use toolcrib_catalog::text::{quoted, thousands};

use super::deadline::Deadline;

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// At worst a search takes the size of the pattern times that of the text. One step may take this much.
const STEP: usize = 1 << 33;

pub(super) struct Pattern {
    regex: meta::Regex,
    /// The bytes of text that one step searches.
    window: usize,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self> {
        let config = meta::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let regex = meta::Builder::new().configure(config).build(pattern).map_err(|error| {
            let explained = error.syntax_error().map(ToString::to_string);
            let cause = explained.as_deref().and_then(|text| text.rsplit("error: ").next());
            anyhow!(
                "Cannot use the pattern {}: {}. Give a regular expression such as \"(?i)error|timed? out\", with a \
                 backslash before a literal ( [ {{ . * + ? or |. It has no look-around or backreferences.",
                quoted(pattern),
                cause.unwrap_or("it repeats too much")
            )
        })?;
        Ok(Self { window: STEP / regex.memory_usage().clamp(1 << 10, MAX_COMPILED_BYTES), regex })
    }

    /// The first match at or after `from`. Windows overlap by half, so only a match longer than that can be missed.
    pub fn find(&self, text: &str, mut from: usize, deadline: Deadline) -> Result<Option<Range<usize>>> {
        loop {
            deadline.check()?;
            let end = text.len().min(from + self.window);
            let found = self.regex.find(Input::new(text).range(from..end));
            if found.is_some() || end == text.len() {
                return Ok(found.map(|found| found.range()));
            }
            from += self.window / 2;
        }
    }

    /// For an anchored pattern, which has to see `text` in one step.
    pub fn matches_whole(&self, text: &str) -> Result<bool> {
        ensure!(
            text.len() <= self.window,
            "A string of {} bytes is too long for match(). Use search().",
            thousands(text.len())
        );
        Ok(self.regex.is_match(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edge_of_a_window_is_not_the_edge_of_the_text() {
        let find = |pattern| {
            let pattern = Pattern { window: 8, ..Pattern::new(pattern).unwrap() };
            pattern.find("aaaaaaébcaaaaaaaaaaa", 0, Deadline::start()).unwrap()
        };
        assert_eq!([find("ébc"), find("a$"), find("^c")], [Some(6..10), Some(20..21), None]);
    }

    #[test]
    fn a_search_ends_at_its_deadline() {
        assert!(Pattern::new("a").unwrap().find("a", 0, Deadline::passed()).is_err());
    }
}
