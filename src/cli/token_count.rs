//! Counts of tokens, as people type them.

use std::num::NonZeroUsize;

/// As reports print a count, `20,000`, or as people say it, `20k`.
pub(super) fn parse_tokens(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase();
    let scaled = |(suffix, scale): (char, usize)| Some((text.strip_suffix(suffix)?, scale));
    let (digits, scale) = [('k', 1_000), ('m', 1_000_000)].into_iter().find_map(scaled).unwrap_or((&text, 1));
    // In `1,5k` the comma is a decimal point.
    let is_grouped = digits.split([',', '_']).skip(1).all(|group| group.len() == 3);
    let count = digits.replace([',', '_'], "").parse::<usize>().ok().filter(|_| is_grouped);
    count.and_then(|count| count.checked_mul(scale)).ok_or("expected a whole number such as 20000 or 20k")
}

pub(super) fn parse_context(text: &str) -> Result<usize, &'static str> {
    Some(parse_tokens(text)?).filter(|&tokens| tokens <= 100_000_000).ok_or("expected at most 100M")
}

pub(super) fn parse_window(text: &str) -> Result<NonZeroUsize, &'static str> {
    NonZeroUsize::new(parse_tokens(text)?).ok_or("expected more than 0")
}
