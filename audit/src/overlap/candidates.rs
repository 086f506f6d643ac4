//! Which pairs are worth judging. Tools meet only in blocks that share a key, and each meets a bounded
//! number of others there, so the cost is linear.

use std::collections::HashMap;

use rayon::prelude::*;
use toolcrib_index::Vectors;

use super::judge;
use super::subject::Subject;
use super::words::hash;

/// How many of the tools after it in a block each tool meets.
const WINDOW: usize = 12;
/// A name is also looked up without any one or two of this many words.
const MAX_OBJECT_WORDS: usize = 5;
/// A tool is filed under this many of its rarest terms, and this many slices of its embedding.
const RARE_TERMS: usize = 2;
const SLICES: usize = 4;
const SLICE_BITS: usize = 8;

/// A tool in a block. Sorted, a block has its hosts first, and tools that open alike side by side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: u64,
    /// A guest meets the block's hosts, but no other guest.
    guest: bool,
    opening: u64,
    subject: u32,
}

/// Pairs of places in `subjects`, the lesser first, sorted.
pub(super) fn find(subjects: &[Subject], vectors: Option<&Vectors>) -> Vec<(u32, u32)> {
    let mut uses = HashMap::<u64, usize>::new();
    for term in subjects.iter().flat_map(|subject| subject.profile.opening.hashes()) {
        *uses.entry(term).or_default() += 1;
    }
    let mut entries: Vec<Entry> = (subjects.par_iter().enumerate())
        .flat_map_iter(|(place, subject)| {
            let opening = subject.profile.opening.hashes().next().unwrap_or_default();
            let hosts = own_keys(subject).into_iter().chain(text_keys(subject, &uses, vectors));
            let guests = wider_keys(subject).into_iter().map(|key| (key, true));
            let entry = move |(key, guest)| Entry { key, guest, opening, subject: place as u32 };
            hosts.map(|key| (key, false)).chain(guests).map(entry)
        })
        .collect();
    entries.par_sort_unstable();
    entries.dedup();
    let mut pairs: Vec<_> = entries.par_chunk_by(|a, b| a.key == b.key).flat_map_iter(meetings).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

fn meetings(block: &[Entry]) -> impl Iterator<Item = (u32, u32)> {
    let hosts = &block[..block.partition_point(|entry| !entry.guest)];
    block.iter().enumerate().flat_map(move |(at, entry)| {
        let others = if entry.guest { hosts } else { &hosts[at + 1..] };
        let others = others.iter().take(WINDOW).filter(|other| other.subject != entry.subject);
        others.map(|other| (entry.subject.min(other.subject), entry.subject.max(other.subject)))
    })
}

/// A key once for the whole catalog, and once for each sign of the tool's system, so that a crowd of
/// tools on other systems cannot keep it from its twin.
fn scoped(subject: &Subject, keys: Vec<u64>) -> Vec<u64> {
    let mut scopes = vec![0, hash(subject.profile.tool.server())];
    scopes.extend(subject.names().map(|name| hash(("system", name))));
    scopes.extend(subject.commons.map(hash));
    keys.iter().flat_map(|key| scopes.iter().map(move |scope| hash((key, scope)))).collect()
}

/// The jobs that a tool does itself, and the name by which a sibling would point to it.
fn own_keys(subject: &Subject) -> Vec<u64> {
    let jobs = subject.modes.iter().map(|mode| &mode.job).chain([&subject.job]);
    let mut keys: Vec<_> = jobs.map(|job| hash((job.action, &job.object))).collect();
    keys.extend(judge::batched(subject).map(|items| hash(("batch", &items.key))));
    let mut keys = scoped(subject, keys);
    keys.push(hash((subject.profile.tool.server(), subject.profile.tool.name())));
    keys
}

/// Where a related tool would be: under a shorter name, as a batch, or as the successor that this one names.
fn wider_keys(subject: &Subject) -> Vec<u64> {
    let (action, object) = (subject.job.action, &subject.job.object);
    let mut keys = Vec::new();
    let places = 0..object.len().min(MAX_OBJECT_WORDS);
    for first in places.clone() {
        for second in first..places.end {
            let rest = object.iter().enumerate().filter(|&(at, _)| at != first && at != second);
            keys.push(hash((action, rest.map(|(_, word)| word).collect::<Vec<_>>())));
        }
        if subject.profile.opening.has("single") {
            keys.push(hash(("batch", &object[first])));
        }
    }
    keys.extend(subject.profile.alternatives.iter().map(|other| hash((other, object))));
    keys.extend(judge::plain_job(subject).map(|job| hash((action, job.object))));
    let mut keys = scoped(subject, keys);
    let server = subject.profile.tool.server();
    keys.extend(judge::successors(subject).iter().map(|successor| hash((server, successor.name))));
    keys
}

/// Keys for tools that say the same under different names.
fn text_keys(subject: &Subject, uses: &HashMap<u64, usize>, vectors: Option<&Vectors>) -> Vec<u64> {
    let action = subject.job.action;
    let mut terms: Vec<_> = subject.profile.opening.hashes().map(|term| (uses[&term], term)).collect();
    terms.retain(|&(uses, _)| uses > 1);
    terms.sort_unstable();
    let mut keys: Vec<_> = terms.iter().take(RARE_TERMS).map(|(_, term)| hash((action, term))).collect();
    if let Some(signs) = vectors.map(|vectors| vectors.signs(subject.position)) {
        let slice = |number: usize| (signs >> (number * SLICE_BITS)) % (1 << SLICE_BITS);
        keys.extend((0..SLICES).map(|number| hash((action, number, slice(number)))));
    }
    keys
}
