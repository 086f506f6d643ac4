//! The same tool on several servers takes one place in an answer.

use std::collections::BTreeSet;

use toolcrib_catalog::{Tool, schema, text};

use crate::index::Index;

impl Index {
    /// Whether two servers' tools have one name, one meaning and the same parameters.
    pub(super) fn are_duplicates(&self, a: usize, b: usize) -> bool {
        let (first, second) = (self.tool(a), self.tool(b));
        let mean_the_same = || {
            self.embeddings.as_ref().is_some_and(|embeddings| {
                embeddings.of_definitions.cosine(a, b) >= self.weights.duplicate_cosine
            })
        };
        first.name() == second.name()
            && first.server() != second.server()
            && first.hints() == second.hints()
            && first.is_untrusted() == second.is_untrusted()
            && (text::words(first.description()) == text::words(second.description()) || mean_the_same())
            && parameters(first) == parameters(second)
    }
}

/// Each name, and whether it is required.
fn parameters(tool: &Tool) -> BTreeSet<(String, bool)> {
    let root = tool.schema();
    let required = schema::list(&root, "required");
    schema::properties(&root).map(|(name, _)| (name.to_owned(), required.iter().any(|r| r == name))).collect()
}
