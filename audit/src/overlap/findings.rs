//! What a search for overlaps gives.

use serde::Serialize;

/// The confidence from which a pair is acted on, unless the user says otherwise.
pub const DROP_CONFIDENCE: f32 = 0.85;

/// How two tools overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    /// The same job on the same system: either can go.
    Duplicate,
    /// `b` does all that `a` does, and more.
    Subsumed,
    /// The same job on another system: neither can go.
    Analog,
}

/// A verdict on two tools.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// A position in the catalog. The tool that is subsumed or deprecated; else the one with the lesser id.
    pub a: usize,
    /// The other tool's position.
    pub b: usize,
    /// How they overlap.
    pub relation: Relation,
    /// From 0 to 1, in hundredths. It orders verdicts, and is not a probability.
    pub confidence: f32,
    /// What a person can check in the two definitions.
    pub reasons: Vec<String>,
    /// Whether they are analogs whose text does not tell them apart.
    pub confusable: bool,
    /// Whether they overlap, but need different accounts or reach different data. Then neither covers the other.
    pub access_differs: bool,
}

/// Near-identical tools of one server, which one tool with an enum could replace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    /// Positions in the catalog, by id.
    pub members: Vec<usize>,
    /// For each member, the words that set its name apart: the values of the enum.
    pub varying: Vec<String>,
}

/// All that [`find`] found. Lists are in the order of the tools' ids.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlaps {
    /// At most one verdict for any two tools.
    pub pairs: Vec<Pair>,
    /// Sets of tools with one name, description and schema, on one system. Every two are duplicates at
    /// confidence 1. Only the first, which has the least id, takes part in `pairs`.
    pub clones: Vec<Vec<usize>>,
    /// By position: whether the tool works on state that its own server's other tools made.
    pub stateful: Vec<bool>,
    /// Tools that could be one.
    pub families: Vec<Family>,
}
