//! Patterns over descriptions.

use regex::Regex;

/// Compiles one of the rules' own patterns. It ignores case, and `\b` is ASCII's, which keeps matching fast
/// on text that is not.
pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){}", source.replace(r"\b", r"(?-u:\b)")))
        .expect("the rules' patterns are tested")
}
