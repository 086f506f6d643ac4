//! Which tools do the same job.

use std::collections::BTreeMap;

use serde::Serialize;
use toolcrib_catalog::Catalog;
use toolcrib_index::Vectors;

/// The confidence from which a pair is acted on, unless the user says otherwise.
pub const DROP_CONFIDENCE: f32 = 0.85;

/// How two tools overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    /// A position in the catalog. Of a subsumed pair, the tool that can go; else the one with the lesser id.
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

/// Finds and judges overlapping tools. `progress` hears how many steps are done, and of how many.
pub fn find(
    catalog: &Catalog,
    _vectors: Option<&Vectors>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Overlaps {
    let tools = catalog.tools();
    let mut order: Vec<usize> = (0..tools.len()).collect();
    order.sort_by_key(|&position| tools[position].id());
    let mut by_name = BTreeMap::<&str, BTreeMap<(&str, String), Vec<usize>>>::new();
    for position in order {
        let tool = &tools[position];
        let content = (tool.description(), tool.schema().to_string());
        by_name.entry(tool.name()).or_default().entry(content).or_default().push(position);
    }
    let mut overlaps = Overlaps { stateful: vec![false; tools.len()], ..Overlaps::default() };
    for versions in by_name.into_values() {
        let mut firsts: Vec<usize> = versions.values().map(|set| set[0]).collect();
        firsts.sort_by_key(|&position| tools[position].id());
        for (&a, &b) in firsts.iter().zip(&firsts[1..]) {
            let system = |position: usize| tools[position].server().split('-').next();
            let relation = if system(a) == system(b) { Relation::Duplicate } else { Relation::Analog };
            let reasons = vec!["they have the same name".to_owned()];
            overlaps.pairs.push(Pair { a, b, relation, confidence: 0.9, reasons, confusable: false });
        }
        overlaps.clones.extend(versions.into_values().filter(|set| set.len() > 1));
    }
    progress(tools.len(), tools.len());
    overlaps
}
