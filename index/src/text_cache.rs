//! Tools as answers have shown them. Writing a page costs more than ranking it, and the same tools come up again.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use toolcrib_catalog::signature::{self, Signature};
use toolcrib_catalog::{Catalog, Tool, tokens};

/// About the most that is kept. Past it, the cache starts anew.
const MAX_BYTES: usize = 4 << 20;
const BYTES_AN_ENTRY: usize = 100;

/// A text, and its tokens.
pub(crate) type CountedText = (String, usize);

/// A way to write a tool. A number is the most tokens that it may take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rendering {
    Line,
    Signature(usize),
    /// A signature that gives up only prose.
    Typed(usize),
}

#[derive(Default)]
pub(crate) struct TextCache(Mutex<Texts>);

#[derive(Default)]
struct Texts {
    /// By the tool's position.
    texts: HashMap<(usize, Rendering), Option<CountedText>>,
    bytes: usize,
}

impl TextCache {
    /// The tool at `position` in this rendering, if it fits.
    pub(crate) fn get(
        &self,
        catalog: &Catalog,
        position: usize,
        rendering: Rendering,
    ) -> Option<CountedText> {
        let cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().texts.get(&(position, rendering)) {
            return known.clone();
        }
        let written = rendering.of(&catalog.tools()[position]);
        let mut cache = cache();
        if cache.bytes > MAX_BYTES {
            *cache = Texts::default();
        }
        cache.bytes += BYTES_AN_ENTRY + written.as_ref().map_or(0, |(text, _)| text.len());
        cache.texts.insert((position, rendering), written.clone());
        written
    }
}

impl Rendering {
    fn of(self, tool: &Tool) -> Option<CountedText> {
        match self {
            Self::Line => Some(counted(signature::one_liner(tool))),
            Self::Signature(most) => Signature::new(tool).within(most),
            Self::Typed(most) => Signature::new(tool).typed_within(most),
        }
    }
}

pub(crate) fn counted(text: String) -> CountedText {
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
            let (catalog, cache) = (toolcrib_catalog::read(&[source]).unwrap().catalog, TextCache::default());
            for (tool, kind, size) in asks {
                let rendering = [Rendering::Line, Rendering::Signature(size * 30), Rendering::Typed(size * 30)][kind];
                prop_assert_eq!(cache.get(&catalog, tool, rendering), rendering.of(&catalog.tools()[tool]));
            }
        }
    }
}
