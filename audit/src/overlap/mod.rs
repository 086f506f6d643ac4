//! Which tools do the same job.
//!
//! Each definition becomes a `profile`, and with its `server` a `subject` that has a `job`. Exact `clones`
//! are set aside, `candidates` pairs the rest, `system` says whether a pair works on one system, and `judge`
//! gives the verdict.

mod candidates;
mod clones;
mod commons;
pub(crate) mod deprecation;
mod families;
mod job;
mod judge;
mod profile;
mod server;
mod subject;
mod system;
#[cfg(test)]
mod tests;
mod verbs;
mod web;
mod words;

use rayon::prelude::*;
use serde::Serialize;
use toolcrib_catalog::Catalog;
use toolcrib_index::Vectors;

use self::profile::Profile;
use self::server::Server;
use self::subject::Subject;
use self::system::Kinship;

/// Progress is reported after this many tools.
const STEP: usize = 1024;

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
    vectors: Option<&Vectors>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Overlaps {
    look(catalog, vectors, progress, true)
}

/// The same, with or without `analogs`, which in a large catalog are most of the pairs.
pub(crate) fn look(
    catalog: &Catalog,
    vectors: Option<&Vectors>,
    progress: &(dyn Fn(usize, usize) + Sync),
    analogs: bool,
) -> Overlaps {
    let tools = catalog.tools();
    // Reading the tools is one half of the work, and judging them the other.
    let steps = 2 * tools.len();
    let mut profiles = Vec::with_capacity(tools.len());
    for chunk in tools.chunks(STEP) {
        profiles.par_extend(chunk.par_iter().map(Profile::new));
        progress(profiles.len(), steps);
    }
    let servers: Vec<_> = catalog.servers().collect();
    let servers: Vec<_> = (servers.into_par_iter())
        .map(|(name, positions)| {
            let mut members: Vec<_> =
                positions.iter().map(|&position| (position, &profiles[position])).collect();
            members.sort_by_key(|(_, profile)| profile.tool.id());
            (Server::new(name, &members.iter().map(|member| member.1).collect::<Vec<_>>()), members)
        })
        .collect();
    let mut subjects: Vec<_> = (servers.par_iter())
        .flat_map(|(server, members)| {
            members.par_iter().map(move |&(position, profile)| Subject::new(position, profile, server))
        })
        .collect();
    // From here on nothing depends on the order of the input.
    subjects.par_sort_unstable_by(|a, b| a.id().cmp(b.id()));

    let mut stateful = vec![false; tools.len()];
    for subject in &subjects {
        stateful[subject.position] = subject.is_stateful();
    }
    let families = servers.par_iter().flat_map_iter(|(_, members)| families::find(members)).collect();
    let clones = clones::take(&mut subjects);
    let candidates = candidates::find(&subjects, vectors);
    let kinship = Kinship::count(&subjects, &candidates);
    let mut pairs = Vec::new();
    for chunk in candidates.chunks(STEP * 16) {
        pairs.par_extend(chunk.par_iter().filter_map(|&(a, b)| {
            judge::pair(&subjects[a as usize], &subjects[b as usize], &kinship, vectors, analogs)
        }));
        progress(tools.len() + chunk[0].0 as usize, steps);
    }
    progress(steps, steps);
    Overlaps { pairs, clones, stateful, families }
}
