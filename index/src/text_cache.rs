//! Tools as answers have shown them. Writing a page costs more than ranking it, and the same tools come up again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use toolcrib_catalog::signature::{self, RepeatedText, Signature};
use toolcrib_catalog::{Catalog, Tool, tokens};

/// About the most that is kept. Past it, the cache starts anew.
const MAX_BYTES: usize = 4 << 20;
const BYTES_AN_ENTRY: usize = 100;

/// A text, and its tokens.
pub(crate) type CountedText = (String, usize);

/// A way to write a tool. A number is the most tokens that it may take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rendering {
    OneLiner,
    ShortCall,
    Signature(usize),
    /// A signature that gives up only prose.
    Typed(usize),
}

#[derive(Default)]
pub(crate) struct TextCache(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    /// By the tool's position.
    texts: HashMap<(usize, Rendering), Option<CountedText>>,
    /// By server.
    repeated: HashMap<String, Arc<RepeatedText>>,
    bytes: usize,
}

impl TextCache {
    /// The tool at `position` in this rendering, if it fits. A result's shape is one caller's, so a text that
    /// has one is not kept.
    pub(crate) fn get(
        &self,
        catalog: &Catalog,
        position: usize,
        rendering: Rendering,
        result_shape: Option<&str>,
    ) -> Option<CountedText> {
        let tool = &catalog.tools()[position];
        let write = || rendering.write(tool, &self.repeated(catalog, tool.server()), result_shape);
        if result_shape.is_some() && matches!(rendering, Rendering::Signature(_) | Rendering::Typed(_)) {
            return write();
        }
        if let Some(known) = self.contents().texts.get(&(position, rendering)) {
            return known.clone();
        }
        let written = write();
        let mut contents = self.contents();
        if contents.bytes > MAX_BYTES {
            *contents = Contents::default();
        }
        contents.bytes += BYTES_AN_ENTRY + written.as_ref().map_or(0, |(text, _)| text.len());
        contents.texts.insert((position, rendering), written.clone());
        written
    }

    fn repeated(&self, catalog: &Catalog, server: &str) -> Arc<RepeatedText> {
        if let Some(known) = self.contents().repeated.get(server) {
            return known.clone();
        }
        let positions = catalog.server(server).unwrap_or_default();
        let repeated = Arc::new(RepeatedText::of(positions.iter().map(|&at| &catalog.tools()[at])));
        self.contents().repeated.insert(server.to_owned(), repeated.clone());
        repeated
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Rendering {
    fn write(self, tool: &Tool, repeated: &RepeatedText, result_shape: Option<&str>) -> Option<CountedText> {
        let whole = || Signature::new(tool).without(repeated).with_result_shape(result_shape);
        match self {
            Self::OneLiner => Some(counted(signature::one_liner(tool))),
            Self::ShortCall => Some(counted(signature::short_call(tool, repeated))),
            Self::Signature(most) => whole().within(most),
            Self::Typed(most) => whole().typed_within(most),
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
                let rendering = [Rendering::ShortCall, Rendering::Signature(size * 30), Rendering::Typed(size * 30)][kind];
                let afresh = TextCache::default().get(&catalog, tool, rendering, None);
                prop_assert_eq!(cache.get(&catalog, tool, rendering, None), afresh);
            }
        }
    }
}
