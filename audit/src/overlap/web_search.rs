//! Whether a sentence speaks of a search of the whole web, which any provider does alike.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{WordSet, terms};

/// What a search may be "for" without being for one kind of thing.
const ANYTHING: &[&str] =
    &["information", "info", "topic", "anything", "query", "term", "result", "content", "page", "answer"];

/// "A web search" or "search the web", but not "search the web portal". The group is what it is for.
static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
    let noun = r"(?:web|internet)(?: or \w+)? search(?:es)?\b";
    let verb = r"search(?:es|ing)? (?:on |across )?(?:the )?(?:open |live |public )?(?:web|internet)";
    let end = r"$|[^\w -]| (?:and|or|using|with|via|through|by|to|in)\b";
    Regex::new(&format!(r"\b(?:(?:{noun}|{verb}) for (.*)|{noun}|{verb}(?:{end}))"))
        .expect("the pattern is tested")
});

/// Whether a first sentence speaks of searching the whole web, for anything.
pub(super) fn is_described(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    let Some(found) = SEARCH.captures(&sentence) else { return false };
    found.get(1).is_none_or(|sought| WordSet::of(terms(sought.as_str())).has_any(ANYTHING))
}
