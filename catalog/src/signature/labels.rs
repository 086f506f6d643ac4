//! What stands around a call: the tool's id, its tags, and the mark on its prose.

use std::collections::BTreeSet;

use super::syntax::literal;
use crate::Tool;

/// How the tag starts that says what a signature leaves out.
pub const SHORTENED: &str = "[shortened";
/// The mark before the prose of a tool whose server the user distrusts.
pub const UNTRUSTED: &str = "[untrusted]";

/// A part of a tool that a signature cuts or leaves out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Omission {
    Description,
    Notes,
    Defaults,
    Constraints,
    EnumValues,
    NestedFields,
    OptionalTypes,
    OptionalParameters,
    Result,
}

impl Omission {
    fn name(self) -> &'static str {
        match self {
            Self::Description => "description",
            Self::Notes => "notes",
            Self::Defaults => "defaults",
            Self::Constraints => "constraints",
            Self::EnumValues => "enum values",
            Self::NestedFields => "nested fields",
            Self::OptionalTypes => "optional types",
            Self::OptionalParameters => "optional parameters",
            Self::Result => "result",
        }
    }
}

/// The id as an answer shows it: in JSON's quotes if it could pass for a call, a tag or a comment.
pub fn id(tool: &Tool) -> String {
    let id = tool.id();
    let plain = id.chars().all(|c| c.is_alphanumeric() || "_-$.@/~:!&+".contains(c)) && !id.contains("//");
    if plain { id.to_owned() } else { literal(&id.into()) }
}

/// What its annotations claim, after a space.
pub(super) fn effect_tag(tool: &Tool) -> &'static str {
    match (tool.hints().read_only, tool.hints().destructive) {
        (Some(true), _) => " [read-only]",
        (_, Some(true)) => " [destructive]",
        _ => "",
    }
}

/// ` [shortened: description, notes]`, if anything is left out.
pub(super) fn shortened_tag(omissions: &BTreeSet<Omission>) -> String {
    let names: Vec<_> = omissions.iter().map(|omission| omission.name()).collect();
    if names.is_empty() { String::new() } else { format!(" {SHORTENED}: {}]", names.join(", ")) }
}

/// The comment that holds a tool's description. An untrusted tool always has one, since its parameters have prose too.
pub(super) fn comment(tool: &Tool, description: &str) -> Option<String> {
    match tool.is_untrusted() {
        true => Some(format!("// {UNTRUSTED} {description}").trim_end().to_owned()),
        false => (!description.is_empty()).then(|| format!("// {description}")),
    }
}
