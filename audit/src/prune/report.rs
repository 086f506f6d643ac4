//! A pruning as data. Its serde form is `prune --format json`.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;
use toolcrib_catalog::Catalog;
use toolcrib_index::eval::Comparison;

use super::argument_gaps::{self, Gap};
use super::covered_servers::{self, CoveredServer};
use super::drop_decisions::{DropDecisions, KeepReason};
use super::listed_pairs;
use crate::overlap::{Family, Pair, Relation};
use crate::tax::ChatModel;

/// Which tools overlap, which go, and what that saves. No list depends on the order of the input.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Pruning {
    /// The version of the JSON form.
    pub version: u32,
    /// How many tools there are before pruning.
    pub tool_count: usize,
    /// On how many servers.
    pub server_count: usize,
    /// The model that token figures are estimated for.
    pub model: String,
    /// The tax before pruning.
    pub total_tokens: usize,
    /// The tax of the drops.
    pub tokens_saved: usize,
    /// The least confidence at which a tool was dropped.
    pub threshold: f32,
    /// Servers that others mostly cover.
    pub servers: Vec<CoveredServer>,
    /// Each kept tool that replaces others, those that save most first.
    pub groups: Vec<ReplacementGroup>,
    /// By id.
    pub drops: Vec<DroppedTool>,
    /// By id.
    pub held: Vec<CoveredKeptTool>,
    /// The most confident first.
    pub pairs: Vec<NamedPair>,
    /// The dearest first.
    pub families: Vec<NamedFamily>,
    /// Search before and after, if there were labelled queries.
    pub recall: Option<Comparison>,
    /// The lines of the plan whose drop `keep` has overruled.
    #[serde(skip)]
    pub(super) overruled: Vec<String>,
}

/// A kept tool, and those that it replaces.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ReplacementGroup {
    /// Its id.
    pub keep: String,
    /// Why it is the one.
    pub why: String,
    /// Their ids.
    pub drops: Vec<String>,
    /// Their tax.
    pub tokens_saved: usize,
}

/// A tool that goes.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct DroppedTool {
    /// Its id.
    pub id: String,
    /// The kept tool that does its job.
    pub replacement: String,
    /// `None` if only the plan says that it does.
    pub relation: Option<Relation>,
    /// The judge's, or 0.
    pub confidence: f32,
    /// The judge's.
    pub reasons: Vec<String>,
    /// Its tax.
    pub tokens: usize,
    /// The paths of its parameters that the replacement lacks or takes fewer values of. Only a plan drops such a tool.
    pub lost_parameters: Vec<String>,
    /// Whether the plan that was given already drops it.
    pub planned: bool,
}

/// A tool that stays although a kept tool covers it.
#[derive(Debug, Serialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct CoveredKeptTool {
    pub id: String,
    pub covered_by: String,
    pub why: KeepReason,
    /// How `covered_by` falls short of taking its arguments, such as `lacks "options.sort"`.
    pub gaps: Vec<String>,
}

/// A [`Pair`], by id.
#[derive(Debug, Serialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct NamedPair {
    pub a: String,
    pub b: String,
    pub relation: Relation,
    pub confidence: f32,
    pub reasons: Vec<String>,
    pub confusable: bool,
    pub access_differs: bool,
}

/// A [`Family`], by id.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct NamedFamily {
    /// The tools.
    pub members: Vec<String>,
    /// The values of the enum that could stand for them.
    pub varying: Vec<String>,
    /// Their tax.
    pub tokens: usize,
}

impl Pruning {
    pub(super) fn new(
        decisions: &DropDecisions,
        families: &[Family],
        planned: &[(usize, usize)],
        model: &ChatModel,
        tokens: &[usize],
    ) -> Self {
        let tools = decisions.catalog.tools();
        let id = |tool: usize| tools[tool].id().to_owned();
        let mut order: Vec<_> = (0..tools.len()).collect();
        order.par_sort_unstable_by_key(|&tool| (!decisions.is_kept(tool), &decisions.priorities[tool]));
        let mut members = vec![Vec::new(); tools.len()];
        order.iter().for_each(|&tool| members[decisions.coverage.class(tool)].push(tool));
        order.par_sort_unstable_by_key(|&tool| tools[tool].id());

        let planned: HashSet<_> = planned.iter().map(|&(tool, _)| tool).collect();
        let dropped = |&tool: &usize| {
            let replacement = decisions.replacements[tool]?;
            let verdict = decisions.coverage.verdict(tool, replacement);
            let verdict = verdict.filter(|pair| pair.a == tool || pair.relation != Relation::Subsumed);
            let relation = verdict.as_ref().map(|pair| pair.relation);
            let gaps = argument_gaps::between(&tools[tool], &tools[replacement], relation);
            Some(DroppedTool {
                id: id(tool),
                replacement: id(replacement),
                relation,
                confidence: verdict.as_ref().map_or(0.0, |pair| pair.confidence),
                reasons: verdict.map(|pair| pair.reasons).unwrap_or_default(),
                tokens: tokens[tool],
                lost_parameters: gaps.iter().filter_map(Gap::lost_parameter).map(str::to_owned).collect(),
                planned: planned.contains(&tool),
            })
        };
        let drops: Vec<_> = order.par_iter().filter_map(dropped).collect();
        let held = |&tool: &usize| {
            let (other, why) = decisions.kept_though_covered(tool)?;
            let gaps = decisions.coverage.gaps(tool, other).iter().map(Gap::to_string).collect();
            Some(CoveredKeptTool { id: id(tool), covered_by: id(other), why, gaps })
        };
        let pair = |Pair { a, b, relation, confidence, reasons, confusable, access_differs }| NamedPair {
            a: id(a),
            b: id(b),
            relation,
            confidence,
            reasons,
            confusable,
            access_differs,
        };
        let family = |family: &Family| NamedFamily {
            members: family.members.iter().copied().map(id).collect(),
            varying: family.varying.clone(),
            tokens: family.members.iter().map(|&tool| tokens[tool]).sum(),
        };
        let stays = |family: &&Family| family.members.iter().any(|&tool| decisions.is_kept(tool));
        let mut families: Vec<_> = families.iter().filter(stays).map(family).collect();
        families.sort_by(|a, b| b.tokens.cmp(&a.tokens).then_with(|| a.members.cmp(&b.members)));
        Self {
            version: 1,
            tool_count: tools.len(),
            server_count: decisions.catalog.servers().len(),
            model: model.name.clone(),
            total_tokens: tokens.iter().sum::<usize>() + if tools.is_empty() { 0 } else { model.overhead() },
            tokens_saved: drops.iter().map(|drop| drop.tokens).sum(),
            threshold: decisions.threshold,
            servers: covered_servers::find(decisions, &members, tokens),
            groups: groups(decisions, &drops),
            held: order.iter().filter_map(held).collect(),
            pairs: listed_pairs::select(decisions, &members, &order).into_par_iter().map(pair).collect(),
            drops,
            families,
            recall: None,
            overruled: Vec::new(),
        }
    }

    /// `catalog`, which is the one that was judged, without the drops.
    pub fn apply(&self, catalog: Catalog) -> Catalog {
        let drops = self.drops.iter().map(|drop| (drop.id.clone(), drop.replacement.clone()));
        catalog.without(&HashMap::from_iter(drops))
    }
}

impl DroppedTool {
    /// "Duplicate, 0.95: they have the same name".
    pub fn evidence(&self) -> String {
        let relation = match self.relation {
            Some(Relation::Duplicate) => "Duplicate",
            Some(Relation::Subsumed) => "Subsumed",
            Some(Relation::Analog) | None => return "By the plan".to_owned(),
        };
        format!("{relation}, {:.2}: {}", self.confidence, self.reasons.join("; "))
    }
}

fn groups(decisions: &DropDecisions, drops: &[DroppedTool]) -> Vec<ReplacementGroup> {
    let mut by_keeper = BTreeMap::<&str, Vec<&DroppedTool>>::new();
    drops.iter().for_each(|drop| by_keeper.entry(&drop.replacement).or_default().push(drop));
    let (position, priorities) = (|id: &str| decisions.catalog.position(id), &decisions.priorities);
    let group = |(keep, drops): (&str, Vec<&DroppedTool>)| {
        let chosen = drops.iter().filter(|drop| !drop.planned);
        let rivals = chosen.clone().filter(|drop| drop.relation == Some(Relation::Duplicate));
        let rival = rivals.filter_map(|drop| position(&drop.id)).min_by_key(|&rival| &priorities[rival]);
        let why = match position(keep).zip(rival) {
            Some((ours, theirs)) if priorities[ours] < priorities[theirs] => {
                let takes_more = !decisions.coverage.gaps(ours, theirs).is_empty();
                priorities[ours].why_kept_over(&priorities[theirs], takes_more)
            }
            Some(_) => "its server covers the whole of the other".to_owned(),
            None if chosen.count() > 0 => "it does more".to_owned(),
            None => "the plan says so".to_owned(),
        };
        ReplacementGroup {
            keep: keep.to_owned(),
            why,
            drops: drops.iter().map(|drop| drop.id.clone()).collect(),
            tokens_saved: drops.iter().map(|drop| drop.tokens).sum(),
        }
    };
    let mut groups: Vec<_> = by_keeper.into_iter().map(group).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.tokens_saved));
    groups
}
