//! Applying the rewrites to one tool.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use toolcrib_catalog::{Tool, each_schema, metaschema};

use super::{definitions, draft, indentation, keywords, null_unions, titles};
use crate::references;

/// One rewrite can make room for another. Real schemas settle in three passes.
const MAX_PASSES: usize = 16;

/// What a rewrite removes, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waste {
    UnusedDefs,
    Titles,
    NeedlessDefs,
    NullUnions,
    IdleKeywords,
    Draft,
    Indentation,
}

/// A tool's description and schema without their waste.
pub(crate) struct Simplified {
    pub description: String,
    pub schema: Value,
    pub removed: BTreeSet<Waste>,
}

impl Waste {
    pub const ALL: [Self; 7] = [
        Self::UnusedDefs,
        Self::Titles,
        Self::NeedlessDefs,
        Self::NullUnions,
        Self::IdleKeywords,
        Self::Draft,
        Self::Indentation,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::UnusedDefs => "unused $defs",
            Self::Titles => "generated titles",
            Self::NeedlessDefs => "needless $defs",
            Self::NullUnions => "unions with null",
            Self::IdleKeywords => "keywords without effect",
            Self::Draft => "a $schema without effect",
            Self::Indentation => "docstring indentation",
        }
    }
}

/// `tool`, whose schema is `schema`, without these kinds of waste.
pub(crate) fn run(tool: &Tool, schema: &Value, kinds: &[Waste]) -> Simplified {
    let (mut description, mut root) = (tool.description().to_owned(), schema.clone());
    let mut removed = BTreeSet::new();
    let is_plain = has_plain_references(&mut root);
    for _ in 0..MAX_PASSES {
        // A keyword that a reference leads through has to stay where it is.
        let steps = references::within(&root).into_iter().flat_map(|to| to.split('/')).map(str::to_owned);
        let referred: HashSet<_> = steps.collect();
        let remove = |kind: &&Waste| match kind {
            Waste::Indentation => indentation::remove(&mut description),
            Waste::UnusedDefs => references::remove_unused(&mut root),
            Waste::Titles => titles::remove(&mut root, tool.name()),
            Waste::NeedlessDefs => {
                is_plain && kinds.contains(&Waste::UnusedDefs) && definitions::bypass(&mut root)
            }
            Waste::NullUnions => is_plain && null_unions::collapse(&mut root, &referred),
            Waste::IdleKeywords => is_plain && keywords::remove(&mut root, &referred),
            Waste::Draft => is_plain && draft::remove(&mut root),
        };
        let found: Vec<_> = kinds.iter().filter(remove).collect();
        if found.is_empty() {
            break;
        }
        removed.extend(found);
    }
    // An invalid schema checks nothing, so mending one by chance would start to refuse calls.
    let is_invalid = |schema| metaschema::error(schema).is_some();
    if root != *schema && (is_invalid(schema) || (removed.contains(&Waste::Draft) && is_invalid(&root))) {
        root = schema.clone();
        removed.retain(|kind| *kind == Waste::Indentation);
    }
    // What only fell out of use here was not unused.
    if references::unused(schema).is_empty() {
        removed.remove(&Waste::UnusedDefs);
    }
    Simplified { description, schema: root, removed }
}

/// Whether each `$ref` is a pointer from this root, so that it means the same wherever it stands.
fn has_plain_references(root: &mut Value) -> bool {
    let mut has_scopes = false;
    each_schema(root, &mut |node| {
        has_scopes |= ["$id", "id", "$dynamicRef", "$recursiveRef"].iter().any(|key| node.contains_key(*key));
    });
    !has_scopes && references::within(root).into_iter().all(references::is_plain)
}
