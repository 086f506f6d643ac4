//! Which pairs are worth judging. Tools meet only in blocks that share a key, and each meets a bounded
//! number of others there, so the cost is linear.

use std::collections::HashMap;

use rayon::prelude::*;
use toolcrib_catalog::deprecation;
use toolcrib_index::Vectors;

use super::judge;
use super::judged_tool::JudgedTool;
use super::parameter::Parameter;
use super::words::hash;

/// How many of the tools after it in a block each tool meets.
const WINDOW: usize = 12;
/// A name is also looked up without any one or two of this many words.
const MAX_OBJECT_WORDS: usize = 5;
/// A tool is filed under this many of its rarest terms, and this many slices of its embedding.
const RARE_TERMS: usize = 2;
const SLICES: usize = 4;
const SLICE_BITS: usize = 8;

/// A tool in a block. Sorted, a block has the tools filed in it first, and tools that open alike side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BlockEntry {
    key: u64,
    /// A tool that only looks the key up is paired with those filed under it, and not with other look-ups.
    is_lookup: bool,
    opening: u64,
    judged: u32,
}

/// Pairs of places in `judged_tools`, the lesser first, sorted.
pub(super) fn find(judged_tools: &[JudgedTool], vectors: Option<&Vectors>) -> Vec<(u32, u32)> {
    let mut uses = HashMap::<u64, usize>::new();
    for term in judged_tools.iter().flat_map(|judged| judged.profile.opening.hashes()) {
        *uses.entry(term).or_default() += 1;
    }
    let mut entries: Vec<BlockEntry> = (judged_tools.par_iter().enumerate())
        .flat_map_iter(|(place, judged)| {
            let opening = judged.profile.opening.hashes().next().unwrap_or_default();
            let filed = own_keys(judged).into_iter().chain(text_keys(judged, &uses, vectors));
            let lookups = wider_keys(judged).into_iter().map(|key| (key, true));
            let entry = move |(key, is_lookup)| BlockEntry { key, is_lookup, opening, judged: place as u32 };
            filed.map(|key| (key, false)).chain(lookups).map(entry)
        })
        .collect();
    entries.par_sort_unstable();
    entries.dedup();
    let mut pairs: Vec<_> =
        entries.par_chunk_by(|a, b| a.key == b.key).flat_map_iter(pairs_in_block).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

fn pairs_in_block(block: &[BlockEntry]) -> impl Iterator<Item = (u32, u32)> {
    let filed = &block[..block.partition_point(|entry| !entry.is_lookup)];
    block.iter().enumerate().flat_map(move |(at, entry)| {
        let others = if entry.is_lookup { filed } else { &filed[at + 1..] };
        let others = others.iter().take(WINDOW).filter(|other| other.judged != entry.judged);
        others.map(|other| (entry.judged.min(other.judged), entry.judged.max(other.judged)))
    })
}

/// A key once for the whole catalog, and once for each sign of the tool's system, so that a crowd of
/// tools on other systems cannot keep it from its twin.
fn scoped(judged: &JudgedTool, keys: Vec<u64>) -> Vec<u64> {
    let mut scoped = in_own_system(judged, &keys);
    scoped.extend(keys.iter().map(|key| hash((key, 0_u64))));
    scoped
}

fn in_own_system(judged: &JudgedTool, keys: &[u64]) -> Vec<u64> {
    let mut scopes = vec![hash(judged.profile.tool.server())];
    scopes.extend(judged.names().map(|name| hash(("system", name))));
    scopes.extend(judged.generic_system.map(hash));
    keys.iter().flat_map(|key| scopes.iter().map(move |scope| hash((key, scope)))).collect()
}

/// The jobs that a tool does itself, and the name by which a sibling would point to it.
fn own_keys(judged: &JudgedTool) -> Vec<u64> {
    let jobs = judged.modes.iter().map(|mode| &mode.job).chain([&judged.job]);
    let mut keys: Vec<_> = jobs.map(|job| hash((job.action, &job.object))).collect();
    keys.extend(judge::batched(judged).map(|items| hash(("batch", &items.key))));
    let mut keys = scoped(judged, keys);
    if judged.profile.required().any(|it| it.is_query_language) {
        keys.extend(in_own_system(judged, &[records_key(judged)]));
    }
    keys.push(hash((judged.profile.tool.server(), judged.profile.tool.name())));
    keys.extend(judge::kind_parameter(judged).map(|_| any_kind_key(judged)));
    let switches =
        judged.profile.parameters.iter().filter(|it| judged.job.action == "get" && it.includes_parts());
    let parts = switches.flat_map(|switch| switch.offers.hashes()).map(|word| hash(("part", word)));
    keys.extend(in_own_system(judged, &Vec::from_iter(parts)));
    keys
}

/// Where a related tool would be: under a shorter name, as a batch, or as one that this one names.
fn wider_keys(judged: &JudgedTool) -> Vec<u64> {
    let (action, object) = (judged.job.action, &judged.job.object);
    let mut keys = Vec::from_iter(shorter_objects(object).map(|rest| hash((action, rest))));
    if judged.profile.says_one() || judged.may_write() {
        keys.extend(object.iter().take(MAX_OBJECT_WORDS).map(|word| hash(("batch", word))));
    }
    keys.extend(judged.profile.alternatives.iter().map(|other| hash((other, object))));
    keys.extend(judge::plain_job(judged).map(|job| hash((action, job.object))));
    let mut keys = scoped(judged, keys);
    keys.extend(in_own_system(judged, &keys_of_other_actions(judged)));

    let tool = judged.profile.tool;
    let successors = deprecation::successors(tool).into_iter().map(|successor| successor.name);
    keys.push(any_kind_key(judged));
    keys.extend(successors.chain(judge::shortcut_target(judged)).map(|name| hash((tool.server(), name))));
    keys
}

/// `object` without any one or two of its words.
fn shorter_objects(object: &[String]) -> impl Iterator<Item = Vec<&String>> {
    let end = object.len().min(MAX_OBJECT_WORDS);
    let left_out = (0..end).flat_map(move |first| (first..end).map(move |second| [first, second]));
    left_out.map(move |places| {
        (0..object.len()).filter(|at| !places.contains(at)).map(|at| &object[at]).collect()
    })
}

fn any_kind_key(judged: &JudgedTool) -> u64 {
    hash(("any kind", judged.profile.tool.server(), judged.job.action))
}

fn records_key(judged: &JudgedTool) -> u64 {
    hash(("records", Vec::from_iter(judge::queried_records(judged).iter().map(|it| &it.key))))
}

/// The update that a tool may be one field of, the query that it may be one case of, and the tool whose result
/// may include its own.
fn keys_of_other_actions(judged: &JudgedTool) -> Vec<u64> {
    let object = &judged.job.object;
    let others: &[&str] = match judged.job.action {
        "list" => &["search", "get"],
        "search" => &["list"],
        _ if judge::may_set(judged) => &["update"],
        _ => &[],
    };
    let objects = || shorter_objects(object).chain([object.iter().collect()]);
    let mut keys =
        Vec::from_iter(others.iter().flat_map(|other| objects().map(move |rest| hash((other, rest)))));
    if judged.job.action == "update" {
        keys.extend(
            judged.profile.required().filter_map(Parameter::identifies).map(|it| hash(("update", it))),
        );
    }
    if matches!(judged.job.action, "search" | "count") {
        keys.push(records_key(judged));
    }
    keys.extend(judge::jobs_for_all(judged).into_iter().map(|job| hash((job.action, job.object))));
    keys.extend(judged.head.as_deref().map(|head| hash(("part", hash(head)))));
    keys
}

/// Keys for tools that say the same under different names.
fn text_keys(judged: &JudgedTool, uses: &HashMap<u64, usize>, vectors: Option<&Vectors>) -> Vec<u64> {
    let action = judged.job.action;
    let mut terms: Vec<_> = judged.profile.opening.hashes().map(|term| (uses[&term], term)).collect();
    terms.retain(|&(uses, _)| uses > 1);
    terms.sort_unstable();
    let mut keys: Vec<_> = terms.iter().take(RARE_TERMS).map(|(_, term)| hash((action, term))).collect();
    if let Some(signs) = vectors.map(|vectors| vectors.signs(judged.position)) {
        let slice = |number: usize| (signs >> (number * SLICE_BITS)) % (1 << SLICE_BITS);
        keys.extend((0..SLICES).map(|number| hash((action, number, slice(number)))));
    }
    keys
}
