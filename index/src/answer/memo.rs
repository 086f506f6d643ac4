//! Tools as answers have shown them. Writing a page costs more than ranking it, and the same tools come up again.

use std::collections::HashMap;
use std::sync::PoisonError;

use toolcrib_catalog::signature::{self, Signature};
use toolcrib_catalog::{Tool, tokens};

use crate::Index;

/// About the most that is kept. Past it, the memo starts anew.
const MAX_BYTES: usize = 4 << 20;
const BYTES_AN_ENTRY: usize = 100;

/// A text, and its tokens.
pub(super) type Costed = (String, usize);

/// A way to write a tool. A number is the most tokens that it may take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cut {
    Line,
    Signature(usize),
    /// A signature that gives up only prose.
    Typed(usize),
}

#[derive(Default)]
pub(crate) struct Memo {
    /// By the tool's position.
    texts: HashMap<(usize, Cut), Option<Costed>>,
    bytes: usize,
}

impl Index {
    /// The tool at `position` in this cut, if it fits.
    pub(super) fn written(&self, position: usize, cut: Cut) -> Option<Costed> {
        let memo = || self.memo.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = memo().texts.get(&(position, cut)) {
            return known.clone();
        }
        let written = cut.of(self.tool(position));
        let mut memo = memo();
        if memo.bytes > MAX_BYTES {
            *memo = Memo::default();
        }
        memo.bytes += BYTES_AN_ENTRY + written.as_ref().map_or(0, |(text, _)| text.len());
        memo.texts.insert((position, cut), written.clone());
        written
    }
}

impl Cut {
    fn of(self, tool: &Tool) -> Option<Costed> {
        match self {
            Self::Line => Some(costed(signature::one_liner(tool))),
            Self::Signature(most) => Signature::new(tool).within(most),
            Self::Typed(most) => Signature::new(tool).typed_within(most),
        }
    }
}

pub(super) fn costed(text: String) -> Costed {
    let cost = tokens::count_familiar(&text);
    (text, cost)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use toolcrib_catalog::Source;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_remembered_text_is_the_one_written_afresh(asks in prop::collection::vec((0..20usize, 0..3usize, 0..8usize), 300)) {
            let source = Source::parse(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/catalog"));
            let index = Index::build(toolcrib_catalog::read(&[source]).unwrap().catalog.into()).unwrap();
            for (tool, kind, size) in asks {
                let cut = [Cut::Line, Cut::Signature(size * 30), Cut::Typed(size * 30)][kind];
                prop_assert_eq!(index.written(tool, cut), cut.of(index.tool(tool)));
            }
        }
    }
}
