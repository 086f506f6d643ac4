//! The values at a JSONPath (RFC 9535).
//!
//! `jsonpath-rust` parses the path. It is followed here, because the libraries' own evaluators cannot be stopped
//! and need the result as a tree.

mod filter;
mod query;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;

use anyhow::{Result, anyhow, ensure};
use jsonpath_rust::parser::errors::JsonPathError;
use jsonpath_rust::parser::model::JpQuery;
use pest::error::LineColLocation;
use toolcrib_catalog::text::quoted;

use super::deadline::Deadline;
use crate::protocol::json_text;

/// The grammar backtracks, so nested functions would take exponential time.
const MAX_PARSER_CALLS: usize = 200_000;
const TOO_MUCH: &str = "The path selects the same values many times over. Name the keys that you need.";

/// Each value as a line of JSON.
pub(super) fn select(document: &str, path: &str, deadline: Deadline) -> Result<String> {
    let (path, mut found) = (parse(path)?, String::new());
    for value in query::Evaluator::new(document, deadline).follow(&path.segments, document)? {
        deadline.check()?;
        ensure!(found.len() <= 2 * document.len() + (1 << 20), TOO_MUCH);
        found.extend(json_text::tokens(value).map(|(_, token)| token).chain(["\n"]));
    }
    Ok(found)
}

fn parse(path: &str) -> Result<JpQuery> {
    pest::set_call_limit(NonZeroUsize::new(MAX_PARSER_CALLS));
    jsonpath_rust::parser::parse_json_path(path.trim()).map_err(|error| {
        let place = match error {
            JsonPathError::PestError(error) => {
                let (LineColLocation::Pos((_, column)) | LineColLocation::Span((_, column), _)) = error.line_col;
                format!(" at character {column}")
            }
            _ => String::new(),
        };
        anyhow!(
            "Cannot read the path {}{place}. Give a JSONPath (RFC 9535) such as $.items[0:5], $..name or \
             $.items[?@.size > 9 && search(@.name, 'x')]['id','name']. Find a number of over 15 digits with `grep`.",
            quoted(path)
        )
    })
}
