//! Token counts, in o200k unless a function says otherwise.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tiktoken_rs::CoreBPE;

/// The tokenizer's pattern overflows its stack on a long enough run of one kind of character, so longer
/// runs than this are counted in parts. Real text has none.
const MAX_RUN: usize = 2_000;

/// The o200k tokens in `text`. Special-token markers count as the ordinary text that they are.
pub fn count(text: &str) -> usize {
    count_with(tiktoken_rs::o200k_base_singleton(), text)
}

/// The same for text whose lines come again and again, as those of answers do. It remembers their counts.
pub fn count_familiar(text: &str) -> usize {
    // A token that holds a line break may go on through blank lines and slashes, and through nothing else.
    let ends_a_token = |&end: &usize| {
        let after = text[end..].trim_start_matches(' ');
        !text[end..].starts_with('/') && after.starts_with(|c: char| !c.is_whitespace())
    };
    count_in_parts(text, text.match_indices('\n').map(|(at, _)| at + 1).filter(ends_a_token))
}

/// The same for text that repeats its phrases, as schemas do.
pub fn count_repetitive(text: &str) -> usize {
    // No token goes on from a letter or a digit into punctuation, except into an apostrophe.
    let ends_a_token = |&end: &usize| {
        let (last, next) = (text.as_bytes()[end - 1], text.as_bytes()[end]);
        last.is_ascii_alphanumeric() && next.is_ascii_punctuation() && next != b'\''
    };
    count_in_parts(text, (1..text.len()).filter(ends_a_token))
}

/// Sums the parts between `ends`, each of which has to end a token.
fn count_in_parts(text: &str, ends: impl Iterator<Item = usize>) -> usize {
    let ends = ends.chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).map(count_once).sum()
}

fn count_once(part: &str) -> usize {
    /// A slot holds a count in its low bits, and above them the rest of the hash that chose the slot.
    const LOW: u64 = 0xFFFF;
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    static SLOTS: [AtomicU64; LOW as usize + 1] = [const { AtomicU64::new(0) }; _];

    let hash = HASHER.hash_one(part);
    let slot = &SLOTS[(hash & LOW) as usize];
    match slot.load(Relaxed) ^ (hash & !LOW) {
        known @ 0..=LOW => known as usize,
        _ => {
            let tokens = count(part);
            if tokens as u64 <= LOW {
                slot.store(hash & !LOW | tokens as u64, Relaxed);
            }
            tokens
        }
    }
}

/// The same in cl100k, for OpenAI's older models.
pub fn count_cl100k(text: &str) -> usize {
    count_with(tiktoken_rs::cl100k_base_singleton(), text)
}

/// Loads the vocabulary, which takes a fifth of a second, so that the first count need not wait.
pub fn preload() {
    tiktoken_rs::o200k_base_singleton();
}

fn count_with(vocabulary: &CoreBPE, text: &str) -> usize {
    let (mut total, mut start, mut run, mut kind) = (0, 0, 0, (false, false));
    for (at, c) in text.char_indices() {
        let this = (c == ' ', c.is_ascii_alphanumeric());
        run = if this == kind { run + 1 } else { 0 };
        kind = this;
        // Runs of mixed kinds can be one piece too, so no part may grow without limit.
        if run >= MAX_RUN || (at - start >= 32 * MAX_RUN && (c == ' ' || at - start >= 64 * MAX_RUN)) {
            total += vocabulary.count_ordinary(&text[start..at]);
            (start, run) = (at, 0);
        }
    }
    total + vocabulary.count_ordinary(&text[start..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2_000, ..Default::default() })]

        #[test]
        fn remembered_lines_add_up_to_the_whole(text in "(\n|\n|\r|\t| |  |/|\\)|\\.|'s|a|The|7|é|屏|\u{2028}){0,30}") {
            prop_assert_eq!([count_familiar(&text), count_familiar(&text)], [count(&text); 2]);
        }

        #[test]
        fn remembered_phrases_add_up_to_the_whole(text in "(\n| |  |/|\"|:|_|\\{|\\.|'|s|a|The|X|7|42|é|\u{301}|屏){0,30}") {
            prop_assert_eq!([count_repetitive(&text), count_repetitive(&text)], [count(&text); 2]);
        }
    }

    #[test]
    fn a_million_spaces_are_counted() {
        assert!((7_000..10_000).contains(&count(&" ".repeat(1_000_000))));
    }

    #[test]
    fn long_prose_counts_as_it_does_in_one_piece() {
        let text = "Counts <|endoftext|> as text, bütçe 截屏.\n".repeat(4_000);
        assert_eq!(count(&text), tiktoken_rs::o200k_base_singleton().count_ordinary(&text));
    }
}
