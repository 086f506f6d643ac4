//! The same tool on several servers takes one place in an answer.

use std::collections::BTreeSet;

use toolcrib_catalog::{Tool, schema, text};

use crate::Index;

/// Two tools of one name whose vectors are this near do the same thing in other words.
const SAME_MEANING: f32 = 0.9;

impl Index {
    /// Whether two servers' tools have one name, one meaning and the same parameters.
    pub(super) fn are_twins(&self, a: usize, b: usize) -> bool {
        let (first, second) = (self.tool(a), self.tool(b));
        let mean_the_same =
            || self.dense.as_ref().is_some_and(|dense| dense.own.cosine(a, b) >= SAME_MEANING);
        first.name() == second.name()
            && first.server() != second.server()
            && first.hints() == second.hints()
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
