//! What the verb in a tool's name says that it does.

use crate::{Tool, text};

const DESTROYS: &[&str] = &[
    "clear",
    "del",
    "delete",
    "deregister",
    "destroy",
    "discard",
    "drop",
    "erase",
    "evict",
    "expunge",
    "flush",
    "kill",
    "overwrite",
    "prune",
    "purge",
    "remove",
    "reset",
    "revoke",
    "rm",
    "rmdir",
    "terminate",
    "trash",
    "truncate",
    "uninstall",
    "unlink",
    "wipe",
];
const READS: &[&str] = &[
    "analyze", "can", "count", "describe", "estimate", "explain", "fetch", "find", "get", "inspect", "is",
    "list", "lookup", "preview", "query", "read", "retrieve", "search", "show", "validate", "view",
];
/// Verbs that make a later destructive word a noun or a gesture, as in `add_kill_switch` and `drag_and_drop`.
const KEEPS: &[&str] = &["add", "create", "drag", "restore", "undo"];
const EDITS: &[&str] = &["edit", "modify", "patch", "set", "update"];

/// Whether a verb does nothing but read.
pub fn is_reading_verb(verb: &str) -> bool {
    READS.contains(&verb)
}

/// Whether the words of a name say that the tool changes something that exists.
pub fn edits(words: &[String]) -> bool {
    words.iter().any(|word| EDITS.contains(&word.as_str()))
}

/// Whether they say that it only reads, as those of `get_or_create_user` do not.
pub fn only_reads(words: &[String]) -> bool {
    let has = |verbs: &[&str]| words.iter().any(|word| verbs.contains(&word.as_str()));
    has(READS) && ![DESTROYS, KEEPS, EDITS].into_iter().any(has)
}

/// Whether `list` is the verb among the words of a name, as it is not in `create_list`.
pub fn lists(words: &[String]) -> bool {
    let Some(at) = words.iter().position(|word| word == "list") else { return false };
    let acts = |word: &String| [DESTROYS, KEEPS, EDITS].iter().any(|verbs| verbs.contains(&word.as_str()));
    let follows_verb = words[..at].iter().any(|word| acts(word) || READS.contains(&word.as_str()));
    // A verb of its own at the end, as in `list_item_delete`.
    !follows_verb && !words.last().is_some_and(acts)
}

/// Whether a tool's name, or else the first word of its description, says that it destroys something.
/// Annotations play no part.
pub fn looks_destructive(tool: &Tool) -> bool {
    destructive_verb(tool).is_some()
}

/// The verb that makes a tool look destructive.
pub fn destructive_verb(tool: &Tool) -> Option<&'static str> {
    let words = text::words(tool.name());
    let verb = destructive_among(&words);
    if verb.is_some() || words.iter().any(|word| is_harmless(word)) {
        return verb;
    }
    let mut opening = tool.description().split_whitespace().map(str::to_lowercase);
    let first = opening.find(|word| !word.ends_with("ly"))?;
    let first = first.trim_matches(|c: char| !c.is_alphabetic());
    as_destructive(first).or_else(|| as_destructive(first.strip_suffix('s')?))
}

/// The destructive verb of any name, such as that of an action.
pub fn destructive_verb_in(name: &str) -> Option<&'static str> {
    destructive_among(&text::words(name))
}

fn destructive_among(words: &[String]) -> Option<&'static str> {
    let mut harmless = false;
    for (at, word) in words.iter().enumerate() {
        // `list_trash` only reads; `find_and_delete` and `dns_list_delete` do not.
        let joined = at > 0 && matches!(words[at - 1].as_str(), "and" | "or" | "then");
        let closes = at + 1 == words.len() && matches!(word.as_str(), "delete" | "remove" | "destroy");
        let gesture = word == "drop" && words.iter().any(|word| word == "drag");
        match as_destructive(word) {
            Some(verb) if !gesture && (!harmless || joined || closes) => return Some(verb),
            _ => harmless |= is_harmless(word),
        }
    }
    None
}

fn as_destructive(word: &str) -> Option<&'static str> {
    DESTROYS.iter().copied().find(|&verb| verb == word)
}

fn is_harmless(word: &str) -> bool {
    READS.contains(&word) || KEEPS.contains(&word)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn destructive(name: &str, description: &str) -> bool {
        looks_destructive(&Tool::new("s", &json!({"name": name, "description": description})).unwrap())
    }

    #[test]
    fn the_verb_may_stand_anywhere_in_the_name() {
        for name in ["delete", "dropTable", "cache.entry.purge", "find_and_remove", "block_list_delete"] {
            assert!(destructive(name, ""), "{name}");
        }
    }

    #[test]
    fn a_destructive_word_is_not_always_the_verb() {
        for name in ["list_trash", "get_delete_status", "list_deleted", "drag_and_drop"] {
            assert!(!destructive(name, "Remove doubt."), "{name}");
        }
    }

    #[test]
    fn a_name_without_a_verb_leaves_it_to_the_description() {
        assert!(destructive("hdel", "Permanently deletes a field."));
        assert!(!destructive("hget", "Returns a field. Does not delete it."));
    }
}
