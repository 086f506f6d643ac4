//! YAML to JSON values, at a cost that the size of the text bounds.

use serde_json::Value;
use serde_saphyr::options::NonFiniteFloatPolicy;

use crate::text;

/// The parser recurses, and runs on a worker thread's stack.
const MAX_DEPTH: usize = 100;
/// What aliases may add to a file, beyond as much again as its own size.
const ALIASED_NODES: usize = 250_000;
const ALIASED_BYTES: usize = 16 << 20;

/// The documents in `text`.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    // Without aliases nothing can outnumber the bytes, so only aliases and depth can break these.
    let nodes = text.len() + ALIASED_NODES;
    let bytes = 2 * text.len() + ALIASED_BYTES;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: nodes,
            max_events: 2 * nodes,
            max_aliases: nodes,
            max_anchors: nodes,
            max_merge_keys: nodes,
            max_documents: nodes,
            max_recorded_anchor_events: 2 * nodes,
            max_recorded_anchor_bytes: bytes,
            max_total_scalar_bytes: bytes,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 2 * nodes },
        // `on`, `no` and `y` are values of enums far more often than booleans.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
        let cause = text::clip(&text::one_line(&error.to_string()), 200);
        // A limit that is met inside an alias comes back only as text.
        if cause.contains("budget breached") || cause.contains("limit exceeded") {
            format!("its YAML is nested deeper than {MAX_DEPTH} levels, or its aliases expand too far; simplify it")
        } else {
            format!("it is not valid YAML: {cause}; correct it")
        }
    })
}
