//! Text that a server puts in tool after tool. It tells none of them from another, so answers leave it out.

use std::collections::{HashMap, HashSet};

use crate::{Tool, schema, text};

/// Text is repeated if half of the tools have it, within these bounds.
const REPEATS: (usize, usize) = (3, 10);
/// So many of a server's tools are read, which bounds the time for one that has thousands.
const MAX_TOOLS: usize = 200;
/// Leaving out less than this saves no more than saying so costs.
const MIN_BYTES: usize = 24;

/// The sentences that many of a server's tools have, in their descriptions or beside their parameters.
#[derive(Debug, Default)]
pub struct RepeatedText(HashSet<String>);

impl RepeatedText {
    /// Finds them in one server's tools.
    pub fn of<'a>(tools: impl ExactSizeIterator<Item = &'a Tool>) -> Self {
        let every = tools.len().div_ceil(MAX_TOOLS).max(1);
        let sample = tools.step_by(every);
        let least = sample.len().div_ceil(2).clamp(REPEATS.0, REPEATS.1);
        let mut counts = HashMap::<String, usize>::new();
        for tool in sample {
            let root = tool.schema();
            let notes = schema::properties(&root).map(|(_, property)| schema::description(property));
            let distinct: HashSet<_> = notes.chain([tool.description()]).flat_map(sentences).collect();
            distinct.into_iter().for_each(|sentence| *counts.entry(sentence).or_default() += 1);
        }
        Self(counts.into_iter().filter(|&(_, count)| count >= least).map(|(sentence, _)| sentence).collect())
    }

    /// `prose` on one line, without the repeated sentences.
    pub(super) fn strip(&self, prose: &str) -> String {
        let whole = text::one_line(prose);
        if self.0.is_empty() {
            return whole;
        }
        let rest = Vec::from_iter(sentences(prose).filter(|sentence| !self.0.contains(sentence))).join(" ");
        if rest.len() + MIN_BYTES <= whole.len() { rest } else { whole }
    }

    /// The tool's description without them, unless it has nothing else.
    pub(super) fn description(&self, tool: &Tool) -> String {
        let own = self.strip(tool.description());
        if own.is_empty() { text::one_line(tool.description()) } else { own }
    }
}

fn sentences(prose: &str) -> impl Iterator<Item = String> {
    let lines = prose.lines().map(text::one_line);
    lines.flat_map(|line| Vec::from_iter(text::sentences(&line).map(str::to_owned)))
}
