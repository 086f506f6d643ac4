//! Clients' patterns, in which only `*` is special, as toolcrib's globs.

use globset::Glob;

pub fn to_glob(pattern: &str) -> String {
    // `**` means something else in a glob.
    let mut characters: Vec<_> = pattern.chars().collect();
    characters.dedup_by(|next, previous| *next == '*' && *previous == '*');
    String::from_iter(characters).split('*').map(literal).collect::<Vec<_>>().join("*")
}

/// The glob that matches only `text`.
pub fn literal(text: &str) -> String {
    globset::escape(text).replace('\\', "[\\]")
}

pub fn matches(pattern: &str, text: &str) -> bool {
    Glob::new(&to_glob(pattern)).is_ok_and(|glob| glob.compile_matcher().is_match(text))
}

/// A client knows a tool by a prefix for its server, and then its own name. These are the globs of own names
/// that `pattern` covers under `prefix`.
pub fn tool_globs(pattern: &str, prefix: &str) -> Vec<String> {
    // What follows a star is covered by the glob that starts at the star.
    let starts = pattern.char_indices().filter(|(at, _)| !pattern[..*at].ends_with('*'));
    // A star may cover some of each.
    let covering = starts.filter(|&(at, first)| matches(&pattern[..at + usize::from(first == '*')], prefix));
    covering.map(|(at, _)| to_glob(&pattern[at..])).collect()
}

#[cfg(test)]
mod tests {
    use super::tool_globs;

    #[test]
    fn a_wildcard_leaves_what_it_says_of_the_tool() {
        let left = |pattern| tool_globs(pattern, "mcp__prod-db__").join(" ");
        let patterns = ["mcp__*__drop", "mcp__*", "mcp__*prod*", "mcp__prod-db__a[", "mcp__other__*", "Bash"];
        assert_eq!(patterns.map(left), ["*__drop _drop drop", "*", "*prod* *", "a[[]", "", ""]);
    }
}
