//! What a search takes and what it returns.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::rank::{Hit, Ranking};

/// The budget of an answer unless the request has one.
pub const DEFAULT_MAX_TOKENS: usize = 1_000;
/// The smallest budget that holds a tool and a footer.
pub const MIN_MAX_TOKENS: usize = 100;

/// The arguments of a search.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// What a tool should do, or a tool's id. Several lines are one step each.
    pub query: String,
    /// Search only this server.
    pub server: Option<String>,
    /// The most o200k tokens that the answer may have.
    pub max_tokens: Option<usize>,
    /// How many results to skip.
    pub offset: usize,
    /// How to write the tools.
    pub style: Style,
    /// A short line to end the answer with, inside its budget.
    pub notice: Option<String>,
    /// By tool id, a short type of its results, such as `{orders: {id: number}[]}`, to end its signature with.
    pub result_shapes: Arc<HashMap<String, String>>,
}

/// How an answer writes tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// Signatures and one-liners, for a model.
    #[default]
    Signatures,
    /// A JSON object with exact definitions, for a host that dispatches tools itself.
    Definitions,
}

/// What a search returns.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What the agent reads.
    pub text: String,
    /// Its o200k tokens.
    pub tokens: usize,
    /// The most that it could have had.
    pub budget: usize,
    /// The tools that it shows, in order.
    pub entries: Vec<Entry>,
    /// With [`Style::Definitions`], what the text says beside them, for a face that sends them another way.
    pub remarks: Vec<String>,
    /// The offset of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// The ranking that it was made from.
    pub ranking: Ranking,
}

/// A tool in an answer.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Which tool, and why.
    pub hit: Hit,
    /// How much of it is shown.
    pub form: Form,
}

/// How much of a tool an answer shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Its exact JSON.
    Definition,
    /// A typed call.
    Signature,
    /// Its id, its required parameters and a few words.
    Line,
    /// Its id alone, under an earlier tool that is the same on another server.
    #[serde(rename = "twin")]
    Duplicate,
}
