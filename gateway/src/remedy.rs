//! Commands for the user to paste, in any shell.

use std::path::Path;

/// `toolcrib ARGUMENTS --config CONFIG`.
pub fn command(arguments: &str, config: &Path) -> String {
    format!("toolcrib {arguments} --config {}", word(&config.to_string_lossy(), "FILE"))
}

/// `text` as one word, or a placeholder if shells would differ on how to quote it.
pub fn word(text: &str, placeholder: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "_-./: ".contains(c) || std::path::is_separator(c);
    match (!text.is_empty() && text.chars().all(is_safe), text.contains([' ', '\\'])) {
        (true, false) => text.to_owned(),
        (true, true) => format!("\"{text}\""),
        (false, _) => placeholder.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_is_plain_quoted_or_left_to_the_user() {
        let words = ["a/b.toml", "My Notes", "a; b", "$(a)"].map(|text| super::word(text, "X"));
        assert_eq!(words, ["a/b.toml", "\"My Notes\"", "X", "X"]);
    }
}
