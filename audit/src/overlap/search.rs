//! The search for overlaps in a catalog, from its definitions to the verdicts.

use rayon::prelude::*;
use toolcrib_catalog::Catalog;
use toolcrib_index::Vectors;

use super::findings::Overlaps;
use super::judged_tool::JudgedTool;
use super::server_profile::ServerProfile;
use super::shared_system::CopyCounts;
use super::tool_profile::ToolProfile;
use super::{candidates, clones, families, judge};

/// Progress is reported after this many tools.
const STEP: usize = 1024;

/// Finds and judges overlapping tools, with or without `analogs`, which in a large catalog are most of the
/// pairs. `progress` hears how many steps are done, and of how many.
pub fn find(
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
        profiles.par_extend(chunk.par_iter().map(ToolProfile::new));
        progress(profiles.len(), steps);
    }
    let servers: Vec<_> = catalog.servers().collect();
    let servers: Vec<_> = (servers.into_par_iter())
        .map(|(name, positions)| {
            let mut members: Vec<_> =
                positions.iter().map(|&position| (position, &profiles[position])).collect();
            members.sort_by_key(|(_, profile)| profile.tool.id());
            (ServerProfile::new(name, &members.iter().map(|member| member.1).collect::<Vec<_>>()), members)
        })
        .collect();
    let mut judged_tools: Vec<_> = (servers.par_iter())
        .flat_map(|(server, members)| {
            members.par_iter().map(move |&(position, profile)| JudgedTool::new(position, profile, server))
        })
        .collect();
    // From here on nothing depends on the order of the input.
    judged_tools.par_sort_unstable_by(|a, b| a.id().cmp(b.id()));

    let mut stateful = vec![false; tools.len()];
    for judged in &judged_tools {
        stateful[judged.position] = judged.is_stateful();
    }
    let families = servers.par_iter().flat_map_iter(|(_, members)| families::find(members)).collect();
    let clones = clones::take(&mut judged_tools);
    let candidates = candidates::find(&judged_tools, vectors);
    let copy_counts = CopyCounts::count(&judged_tools, &candidates);
    let mut pairs = Vec::new();
    for chunk in candidates.chunks(STEP * 16) {
        pairs.par_extend(chunk.par_iter().filter_map(|&(a, b)| {
            judge::pair(&judged_tools[a as usize], &judged_tools[b as usize], &copy_counts, vectors, analogs)
        }));
        progress(tools.len() + chunk[0].0 as usize, steps);
    }
    progress(steps, steps);
    Overlaps { pairs, clones, stateful, families }
}
