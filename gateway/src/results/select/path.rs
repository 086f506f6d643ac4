//! A path's text, parsed and followed.

use std::num::NonZeroUsize;

use anyhow::{Result, anyhow, ensure};
use jsonpath_rust::parser::errors::JsonPathError;
use jsonpath_rust::parser::model::JpQuery;
use pest::error::LineColLocation;
use toolcrib_catalog::text::quoted;

use super::query::{Evaluator, TOO_MUCH};
use crate::protocol::json_text;
use crate::results::deadline::Deadline;

/// The grammar backtracks, so nested functions would take exponential time.
const MAX_PARSER_CALLS: usize = 200_000;

/// Each value as a line of JSON.
pub(crate) fn select(document: &str, path: &str, deadline: Deadline) -> Result<String> {
    let (path, mut found) = (parse(path)?, String::new());
    for value in Evaluator::new(document, deadline).follow(&path.segments, document)? {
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
