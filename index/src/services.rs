//! The names of well-known products.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Whether a folded word is in `services.txt`.
pub(crate) fn is_service(word: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let lines = include_str!("services.txt").lines().filter(|line| !line.starts_with('#'));
        lines.flat_map(str::split_whitespace).collect()
    });
    NAMES.contains(word)
}
