//! Near-identical tools of one server, which one tool with an enum could replace.

use std::collections::{BTreeMap, HashSet};

use super::findings::Family;
use super::tool_profile::ToolProfile;
use super::verbs;

/// Fewer are not worth an enum.
const MIN_MEMBERS: usize = 3;
const MAX_NAME_WORDS: usize = 8;

/// The families among one server's `tools`, which come with their positions, by id. Members' names differ in
/// one noun, they require the same parameters, and they share most of the rest.
pub(super) fn find(tools: &[(usize, &ToolProfile)]) -> Vec<Family> {
    let mut patterns = BTreeMap::<_, Vec<_>>::new();
    for &(position, tool) in tools {
        let required: Vec<_> = tool.required().map(|parameter| &parameter.key).collect();
        for (at, word) in tool.name.iter().enumerate() {
            if (2..=MAX_NAME_WORDS).contains(&tool.name.len()) && verbs::action(word).is_none() {
                let pattern = (&tool.name[..at], &tool.name[at + 1..], required.clone());
                patterns.entry(pattern).or_default().push((position, tool, word));
            }
        }
    }
    let mut patterns: Vec<_> = patterns.into_values().filter(|tools| tools.len() >= MIN_MEMBERS).collect();
    patterns.sort_by_key(|tools| std::cmp::Reverse(tools.len()));
    let mut taken = HashSet::new();
    let mut families = Vec::new();
    for mut members in patterns {
        let (model, mut words) = (members[0].1, HashSet::new());
        members.retain(|&(position, tool, word)| {
            let alike = tool.keys().likeness(&model.keys()) >= 0.7 && tool.likeness(model) >= 0.3;
            alike && !taken.contains(&position) && words.insert(word)
        });
        if members.len() >= MIN_MEMBERS {
            taken.extend(members.iter().map(|member| member.0));
            let (members, varying) =
                members.into_iter().map(|(position, _, word)| (position, word.clone())).unzip();
            families.push(Family { members, varying });
        }
    }
    families
}
