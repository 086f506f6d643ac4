use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tantivy::directory::RamDirectory;
use toolcrib_catalog::Tool;

use super::bm25::{B, K1};
use super::build::write;
use super::reader::WordIndex;
use crate::analysis;
use crate::document::{self, FIELDS};
use crate::snapshot::Files;
use crate::vocabulary::Vocabulary;
use crate::weights::Weights;

fn index(texts: &[(String, String)]) -> (Vec<Tool>, WordIndex) {
    let tool = |(name, text): &(String, String)| Tool::new("s", &json!({"name": name, "description": text}));
    let tools: Vec<_> = texts.iter().flat_map(tool).collect();
    let files = Files::new(RamDirectory::create());
    write(&tools, &files).unwrap();
    let lexical = WordIndex::open(&files, tools.len()).unwrap();
    (tools, lexical)
}

/// BM25F as the textbook has it, and the most that a tool could score.
fn naive(tools: &[Tool], term: &str) -> (Vec<f32>, f32) {
    let documents: Vec<_> = tools.iter().map(|t| document::fields(t).map(|f| analysis::terms(&f))).collect();
    let n = tools.len() as f32;
    let count = |document: &[Vec<String>; FIELDS.len()]| {
        let in_field = |f: usize| {
            let mean = (documents.iter().map(|d| d[f].len()).sum::<usize>() as f32 / n).max(1.0);
            let count = document[f].iter().filter(|word| *word == term).count() as f32;
            FIELDS[f].weight * count / (1.0 - B + B * document[f].len() as f32 / mean)
        };
        (0..FIELDS.len()).map(in_field).sum::<f32>()
    };
    let counts: Vec<_> = documents.iter().map(count).collect();
    let found = counts.iter().filter(|&&count| count > 0.0).count() as f32;
    let most = (1.0 + (n - found + 0.5) / (found + 0.5)).ln() * (K1 + 1.0);
    (counts.iter().map(|count| most * count / (count + K1)).collect(), most)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn postings_score_as_the_formula_does_to_within_a_byte(
        texts in prop::collection::vec(("[xzq]{2}(_[xzq]{2}){0,2}", "([xzq]{2} ){0,20}"), 1..300),
        term in "[xzq]{2}",
    ) {
        let (tools, lexical) = index(&texts);
        let (words, weights) = (std::slice::from_ref(&term), &Weights::for_words().terms);
        let fast = lexical.scores(&lexical.query(words, &Vocabulary::default(), weights, false));
        let (slow, most) = naive(&tools, &term);
        for (fast, slow) in fast.iter().zip(slow) {
            prop_assert!((fast.bm25f - slow).abs() <= most / 500.0, "{} != {slow}", fast.bm25f);
        }
    }

    #[test]
    fn a_correction_is_found_whenever_a_word_is_one_edit_away(
        words in prop::collection::vec("[xzq]{4,7}", 1..60),
        typed in "[xzq]{5,6}",
    ) {
        let (_, lexical) = index(&[("tool".into(), words.join(" "))]);
        let is_near = |word: &String| word[..1] == typed[..1] && strsim::osa_distance(&word[1..], &typed[1..]) == 1;
        match lexical.correction(&typed) {
            Some(word) => prop_assert!(words.contains(&word) && is_near(&word)),
            None => prop_assert!(words.contains(&typed) || !words.iter().any(is_near)),
        }
    }
}
