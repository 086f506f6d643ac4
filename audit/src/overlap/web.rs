//! Whether a tool says that it does one of the two jobs that any provider of the open web does alike.

use std::sync::LazyLock;

use regex::Regex;

use super::profile::Profile;
use super::words::{Bag, among, terms};

/// What a search may be "for" without being for one kind of thing.
const ANYTHING: &[&str] =
    &["information", "info", "topic", "anything", "query", "term", "result", "content", "page", "answer"];

/// "A web search" or "search the web", but not "search the web portal". The group is what it is for.
static SEARCH: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let noun = r"(?:web|internet)(?: or \w+)? search(?:es)?\b";
    let verb = r"search(?:es|ing)? (?:on |across )?(?:the )?(?:open |live |public )?(?:web|internet)";
    let end = r"$|[^\w -]| (?:and|or|using|with|via|through|by|to|in)\b";
    Regex::new(&format!(r"\b(?:(?:{noun}|{verb}) for (.*)|{noun}|{verb}(?:{end}))")).ok()
});

/// Whether a first sentence speaks of searching the whole web, for anything.
pub(super) fn is_search(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    let Some(found) = SEARCH.as_ref().and_then(|pattern| pattern.captures(&sentence)) else { return false };
    found.get(1).is_none_or(|sought| Bag::of(terms(sought.as_str())).has_any(ANYTHING))
}

/// Whether a tool gives the content of a URL. Much else can be got from one: a picture, a verdict, its headers.
pub(super) fn reads_page(tool: &Profile) -> bool {
    tool.verb().is_none_or(|verb| among("get read retrieve fetch scrape extract", verb))
        && tool.opening.has_any(&["url", "webpage"])
        && tool.opening.has_any(&["content", "text", "markdown", "html"])
}
