//! The walk down two schemas: ours, of the tool that would go, and theirs, of its replacement.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use toolcrib_catalog::{Tool, schema};

use super::branch::{Branch, Values, listed_values};
use super::constraints;
use super::gap::Gap;
use crate::overlap::{self, Relation};

/// Past these, a comparison gives up and reports a gap.
const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 32;
/// Looking through this many values of an enum counts as one step.
const VALUES_A_STEP: usize = 32;

/// How `replacement` falls short of accepting all that `tool` accepts, sorted. A tool without a schema is not
/// known to accept anything.
pub(in crate::prune) fn between(tool: &Tool, replacement: &Tool, relation: Option<Relation>) -> Vec<Gap> {
    let (our_root, their_root) = (&tool.schema(), &replacement.schema());
    if !tool.has_schema() || our_root == their_root {
        return Vec::new();
    }
    let mut comparison = Comparison { our_root, their_root, open: Vec::new(), steps: 0 };
    let mut gaps = comparison.schemas(our_root, their_root, "");
    // A broader tool has to be told which of its jobs to do.
    let selects_job = |gap: &Gap| matches!(gap, Gap::Required(path) if overlap::is_selector_name(path));
    if relation == Some(Relation::Subsumed) {
        gaps.retain(|gap| !selects_job(gap));
    }
    gaps.sort_unstable();
    gaps.dedup();
    gaps
}

struct Comparison<'a> {
    our_root: &'a Value,
    their_root: &'a Value,
    /// The pairs of schemas that are being compared, outermost first.
    open: Vec<(*const Value, *const Value)>,
    steps: usize,
}

impl<'a> Comparison<'a> {
    fn schemas(&mut self, ours: &'a Value, theirs: &'a Value, path: &str) -> Vec<Gap> {
        let pair = (std::ptr::from_ref(ours), std::ptr::from_ref(theirs));
        // Recursive schemas have shown their gaps on the way here.
        if self.open.contains(&pair) {
            return Vec::new();
        }
        self.open.push(pair);
        let gaps = self.branches(ours, theirs, path);
        self.open.pop();
        gaps.unwrap_or_else(|| vec![Gap::Narrower(path.to_owned())])
    }

    /// `None` if that takes too long.
    fn branches(&mut self, ours: &'a Value, theirs: &'a Value, path: &str) -> Option<Vec<Gap>> {
        self.spend(1)?;
        let (ours, theirs) = (Branch::all(self.our_root, ours)?, Branch::all(self.their_root, theirs)?);
        let listed = theirs.iter().flat_map(Branch::parts).filter_map(listed_values).map(<[_]>::len);
        let cost = 1 + theirs.len() + listed.sum::<usize>() / VALUES_A_STEP;
        let mut gaps = Vec::new();
        for branch in &ours {
            for values in if path.is_empty() { vec![Values::OfType("object")] } else { branch.values() } {
                self.spend(cost)?;
                let admitting = theirs.iter().filter(|other| constraints::admit(values, branch, other));
                let closest =
                    admitting.map(|other| self.contents(values, branch, other, path)).min_by_key(Vec::len);
                gaps.extend(closest.unwrap_or_else(|| vec![Gap::Narrower(path.to_owned())]));
            }
        }
        if let (Some(ours), Some(theirs)) = (ours.first(), theirs.first())
            && !path.is_empty()
        {
            gaps.extend(
                constraints::differ_in_meaning(ours, theirs).then(|| Gap::OtherMeaning(path.to_owned())),
            );
            gaps.extend(
                constraints::lists_fewer_in_prose(ours, theirs).then(|| Gap::Narrower(path.to_owned())),
            );
        }
        Some(gaps)
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps += steps;
        (self.steps <= MAX_STEPS && self.open.len() <= MAX_DEPTH).then_some(())
    }

    fn contents(&mut self, values: Values, ours: &Branch<'a>, theirs: &Branch<'a>, path: &str) -> Vec<Gap> {
        match values {
            Values::OfType("array") => self.schemas(ours.get("items"), theirs.get("items"), path),
            Values::OfType("object") => {
                [self.named_fields(ours, theirs, path), self.other_fields(ours, theirs, path)].concat()
            }
            _ => Vec::new(),
        }
    }

    fn named_fields(&mut self, ours: &Branch<'a>, theirs: &Branch<'a>, path: &str) -> Vec<Gap> {
        let child = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        let offered: HashMap<_, _> = theirs.properties().map(|(name, field)| (key(name), field)).collect();
        let renamed = renamed_keys(ours, theirs);
        let their_key = |name: &str| renamed.get(&key(name)).cloned().unwrap_or_else(|| key(name));
        let any_name = unnamed_fields(theirs, path);
        self.steps += offered.len();

        let mut gaps = Vec::new();
        for (name, field) in ours.properties() {
            match offered.get(&their_key(name)).copied().or(any_name) {
                Some(other) => gaps.extend(self.field(field, other, &child(name))),
                None => gaps.push(Gap::Missing(child(name))),
            }
        }
        let given: HashSet<_> = ours.required().map(their_key).collect();
        let has_default =
            |name: &str| offered.get(&key(name)).is_some_and(|field| field.get("default").is_some());
        let further = theirs.required().filter(|name| !given.contains(&key(name)) && !has_default(name));
        gaps.extend(further.map(|name| Gap::Required(child(name))));
        gaps
    }

    /// A list of one stands in for a single value, as `paths` does for `path`.
    fn field(&mut self, ours: &'a Value, theirs: &'a Value, path: &str) -> Vec<Gap> {
        let gaps = self.schemas(ours, theirs, path);
        let item = schema::follow(self.their_root, theirs).get("items").filter(|_| !gaps.is_empty());
        let is_single = schema::types(schema::follow(self.our_root, ours)).any(|kind| kind != "array");
        match item {
            Some(item) if is_single && self.schemas(ours, item, path).is_empty() => Vec::new(),
            _ => gaps,
        }
    }

    fn other_fields(&mut self, ours: &Branch<'a>, theirs: &Branch<'a>, path: &str) -> Vec<Gap> {
        match (unnamed_fields(ours, path), unnamed_fields(theirs, path)) {
            (Some(ours), Some(theirs)) => self.schemas(ours, theirs, &format!("{path}.*")),
            (Some(_), None) => vec![Gap::Narrower(path.to_owned())],
            (None, _) => Vec::new(),
        }
    }
}

/// The schema of the fields of a map. An object that lists its fields would only ignore further ones.
fn unnamed_fields<'a>(object: &Branch<'a>, path: &str) -> Option<&'a Value> {
    let further = object.get("additionalProperties");
    let is_described = further.as_object().is_some_and(|keywords| !keywords.is_empty());
    let is_free_form = !path.is_empty() && object.properties().next().is_none() && *further != false;
    (is_described || is_free_form).then_some(further)
}

/// `pageSize` is `page_size`.
fn key(name: &str) -> String {
    overlap::parameter_key(name)
}

/// If each requires just one field that the other lacks, and one name abbreviates the other, as `q` does
/// `query`: our key, and theirs.
fn renamed_keys(ours: &Branch, theirs: &Branch) -> HashMap<String, String> {
    let only_in = |one: &Branch, other: &Branch| {
        let known: HashSet<_> = other.properties().map(|(name, _)| key(name)).collect();
        let names: Vec<_> = one.required().filter(|name| !known.contains(&key(name))).collect();
        match names[..] {
            [name] if name.chars().all(char::is_lowercase) => Some(key(name)),
            _ => None,
        }
    };
    let pair = only_in(ours, theirs).zip(only_in(theirs, ours));
    pair.filter(|(a, b)| a.starts_with(b) || b.starts_with(a)).into_iter().collect()
}
