//! Token counts, in o200k unless a function says otherwise.

use tiktoken_rs::CoreBPE;

/// The tokenizer's pattern overflows its stack on a long enough run of one kind of character, so longer
/// runs than this are counted in parts. Real text has none.
const MAX_RUN: usize = 2_000;

/// The o200k tokens in `text`. Special-token markers count as the ordinary text that they are.
pub fn count(text: &str) -> usize {
    count_with(tiktoken_rs::o200k_base_singleton(), text)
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
    use super::*;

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
