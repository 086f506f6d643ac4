//! The decisions, under a judge whose verdicts are random and owe nothing to the text.

use std::collections::{BTreeMap, HashMap, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use toolcrib_catalog::{Catalog, Globs, Plan, Tool};

use super::run::decide;
use super::*;
use crate::overlap::{Overlaps, Pair, Relation};
use crate::tax::ChatModel;

/// Tools with one number are clones. Of a subsumed pair the lesser number can go, so there is no cycle.
#[derive(Clone, Debug, Default)]
struct FakeJudge {
    verdicts: BTreeMap<(usize, usize), (Relation, f32)>,
    stateful: Vec<usize>,
}

impl FakeJudge {
    fn judge(&self, catalog: &Catalog) -> Overlaps {
        let number = |tool: &Tool| tool.name()[1..].parse::<usize>().unwrap();
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for (_, tools) in catalog.servers() {
            tools.iter().for_each(|&at| classes.entry(number(&catalog.tools()[at])).or_default().push(at));
        }
        let pair = |(&(a, b), &(relation, confidence)): (&(usize, usize), &(Relation, f32))| {
            let (a, b) = (classes.get(&a).filter(|_| a < b)?[0], classes.get(&b)?[0]);
            Some(Pair {
                a,
                b,
                relation,
                confidence,
                reasons: Vec::new(),
                confusable: false,
                access_differs: false,
            })
        };
        Overlaps {
            pairs: self.verdicts.iter().filter_map(pair).collect(),
            stateful: catalog.tools().iter().map(|tool| self.stateful.contains(&number(tool))).collect(),
            clones: classes.into_values().filter(|class| class.len() > 1).collect(),
            families: Vec::new(),
        }
    }

    fn prune(&self, catalog: &Catalog, options: &Options) -> Pruning {
        decide(catalog, &|some, _| self.judge(some), &model(), options, &mut Vec::new())
    }
}

fn model() -> ChatModel {
    ChatModel::named("gpt-5").unwrap()
}

/// From (server, number) pairs.
fn catalog(tools: &[(usize, usize)]) -> Catalog {
    let tool =
        |(server, number): &_| Tool::new(&format!("s{server}"), &json!({"name": format!("t{number}")}));
    Catalog::new(tools.iter().flat_map(tool).collect(), &mut Vec::new())
}

fn drops(pruning: &Pruning) -> Vec<(&str, &str)> {
    pruning.drops.iter().map(|drop| (drop.id.as_str(), drop.replacement.as_str())).collect()
}

fn judges() -> impl Strategy<Value = FakeJudge> {
    let relation = prop::sample::select(&[Relation::Duplicate, Relation::Subsumed, Relation::Analog][..]);
    let verdict = (relation, prop::sample::select(&[0.5f32, 0.9, 0.95][..]));
    let verdicts = prop::collection::btree_map((0..8usize, 0..8usize), verdict, 0..40);
    (verdicts, prop::collection::vec(0..8usize, 0..3))
        .prop_map(|(verdicts, stateful)| FakeJudge { verdicts, stateful })
}

fn options() -> impl Strategy<Value = Options> {
    let servers = || prop::collection::vec("s[0-3]", 0..3);
    (servers(), servers(), prop::collection::vec("s[0-3]__t[0-7]", 0..2)).prop_map(|(prefer, apart, keep)| {
        let (keep, distinct_servers) = (Globs::new(&keep).unwrap(), apart.into_iter().collect());
        Options { prefer, keep, distinct_servers, ..Options::default() }
    })
}

fn tools() -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec((0..4usize, 0..8usize), 0..16)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_drop_rests_on_a_kept_tool(judge in judges(), tools in tools(), options in options()) {
        let all = catalog(&tools);
        let pruning = judge.prune(&all, &options);
        let left = pruning.apply(all.clone());
        prop_assert_eq!(left.tools().len() + pruning.drops.len(), all.tools().len());
        let stateful = judge.judge(&all).stateful;
        for drop in &pruning.drops {
            let tool = all.get(&drop.id).unwrap();
            prop_assert!(left.get(&drop.id).is_none() && left.get(&drop.replacement).is_some());
            prop_assert!(matches!(drop.relation, Some(Relation::Duplicate | Relation::Subsumed)));
            prop_assert!(drop.confidence >= options.threshold && !options.keep.matches(tool));
            prop_assert!(!stateful[all.position(&drop.id).unwrap()] || left.server(tool.server()).is_err());
        }
    }

    #[test]
    fn all_listed_servers_can_go_at_once(judge in judges(), tools in tools(), options in options()) {
        let all = catalog(&tools);
        let pruning = judge.prune(&all, &options);
        let server = |id: &str| all.get(id).unwrap().server().to_owned();
        for row in &pruning.servers {
            prop_assert!(pruning.servers.iter().all(|other| !other.by.contains(&row.server)));
            prop_assert!(!all.tools().iter().any(|tool| tool.server() == row.server && options.keep.matches(tool)));
            for drop in pruning.drops.iter().filter(|drop| server(&drop.id) != server(&drop.replacement)) {
                prop_assert_ne!(&server(&drop.replacement), &row.server);
                prop_assert!(server(&drop.id) != row.server || row.by.contains(&server(&drop.replacement)));
            }
        }
    }

    #[test]
    fn order_and_threads_change_nothing(judge in judges(), mut tools in tools(), options in options()) {
        let expected = json!(judge.prune(&catalog(&tools), &options));
        tools.reverse();
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        prop_assert_eq!(json!(one_thread.install(|| judge.prune(&catalog(&tools), &options))), expected);
    }

    #[test]
    fn pruning_again_drops_nothing(judge in judges(), tools in tools(), options in options()) {
        let options = Options { distinct_servers: HashSet::new(), ..options };
        let left = judge.prune(&catalog(&tools), &options).apply(catalog(&tools));
        let again = judge.prune(&left, &options);
        prop_assert_eq!(drops(&again), []);
    }

    #[test]
    fn a_written_plan_decides_everything(judge in judges(), tools in tools(), options in options()) {
        let (all, options) = (catalog(&tools), Options { distinct_servers: HashSet::new(), ..options });
        let pruning = judge.prune(&all, &options);
        let plan = Plan::parse(&updated_plan(&Plan::default(), &pruning).unwrap()).unwrap();
        let mut warnings = Vec::new();
        prop_assert_eq!(plan.apply(all.clone(), &mut warnings), pruning.apply(all.clone()));
        prop_assert!(warnings.is_empty());
        let again = judge.prune(&all, &Options { plan, ..options });
        prop_assert_eq!(drops(&again), drops(&pruning));
    }
}

#[test]
fn five_thousand_copies_make_one_group() {
    let copies: Vec<_> = (0..5_000).map(|server| (server, 0)).collect();
    let pruning = FakeJudge::default().prune(&catalog(&copies), &Options::default());
    assert_eq!((pruning.groups.len(), pruning.drops.len(), pruning.pairs.len()), (1, 4_999, 4_999));
    assert_eq!(FakeJudge::default().prune(&catalog(&copies[..20]), &Options::default()).pairs.len(), 190);
}

#[test]
fn stateful_tools_go_only_with_their_whole_server() {
    let judge = FakeJudge { stateful: vec![0, 1], ..FakeJudge::default() };
    let whole = judge.prune(&catalog(&[(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]), &Options::default());
    assert_eq!(drops(&whole), [("s1__t0", "s0__t0"), ("s1__t1", "s0__t1")]);
    let part = judge.prune(&catalog(&[(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 3)]), &Options::default());
    assert_eq!(drops(&part), []);
    assert_eq!(Vec::from_iter(part.held.iter().map(|held| held.why)), [KeepReason::Stateful; 2]);
    assert_eq!((part.servers[0].server.as_str(), &part.servers[0].lost), ("s1", &vec!["t3".to_owned()]));
}

#[test]
fn staging_and_production_merge_only_when_one_is_preferred() {
    let all = catalog(&[(0, 0), (1, 0), (2, 0), (2, 1)]);
    let apart = Options { distinct_servers: ["s0", "s1"].map(String::from).into(), ..Options::default() };
    let unasked = FakeJudge::default().prune(&all, &apart);
    assert_eq!(drops(&unasked), [("s2__t0", "s0__t0")]);
    assert!(unasked.servers.is_empty());
    let asked = FakeJudge::default().prune(&all, &Options { prefer: vec!["s1".into()], ..apart });
    assert_eq!(drops(&asked), [("s0__t0", "s1__t0"), ("s2__t0", "s1__t0")]);
}

#[test]
fn what_only_a_second_round_finds_makes_no_chain() {
    let verdict =
        |a, b| FakeJudge { verdicts: [((a, b), (Relation::Subsumed, 0.9))].into(), ..FakeJudge::default() };
    let judge = |some: &Catalog, part: Option<&[usize]>| match part {
        None => verdict(0, 1).judge(some),
        Some(_) => verdict(1, 2).judge(some),
    };
    let all = catalog(&[(0, 0), (0, 1), (0, 2)]);
    let pruning = decide(&all, &judge, &model(), &Options::default(), &mut Vec::new());
    assert_eq!(drops(&pruning), [("s0__t1", "s0__t2")]);
}

#[test]
fn an_analog_that_a_second_run_would_drop_goes_in_the_first() {
    let judge = |some: &Catalog, part: Option<&[usize]>| {
        let relation = if part.is_some() { Relation::Duplicate } else { Relation::Analog };
        FakeJudge { verdicts: [((0, 1), (relation, 0.9))].into(), ..FakeJudge::default() }.judge(some)
    };
    let all = catalog(&[(0, 0), (0, 1), (1, 0)]);
    assert_eq!(decide(&all, &judge, &model(), &Options::default(), &mut Vec::new()).drops.len(), 2);
}

#[test]
fn a_tool_never_goes_for_one_without_a_schema() {
    let mut tools = catalog(&[(0, 0), (0, 1)]).tools().to_vec();
    tools.extend(Tool::new("s1", &json!({"name": "t0", "inputSchema": {"type": "object"}})));
    let pruning = FakeJudge::default().prune(&Catalog::new(tools, &mut Vec::new()), &Options::default());
    assert_eq!(drops(&pruning), [("s0__t0", "s1__t0")]);
}

#[test]
fn a_read_only_tool_goes_only_for_another() {
    let mut tools = catalog(&[(0, 0), (0, 1), (0, 2)]).tools().to_vec();
    let read_only = |name| Tool::new("s1", &json!({"name": name, "annotations": {"readOnlyHint": true}}));
    tools.extend(["t0", "t3"].into_iter().flat_map(read_only));
    tools.extend(Tool::new("s0", &json!({"name": "t4"})));
    let judge = FakeJudge { verdicts: [((3, 4), (Relation::Subsumed, 0.9))].into(), ..FakeJudge::default() };
    let pruning = judge.prune(&Catalog::new(tools, &mut Vec::new()), &Options::default());
    assert_eq!(drops(&pruning), [("s0__t0", "s1__t0")]);
    assert_eq!((pruning.held[0].id.as_str(), pruning.held[0].why), ("s1__t3", KeepReason::ReadOnly));
}

#[test]
fn a_second_pruning_redirects_the_first_one_s_drops() {
    let drop = |id: &str, by: &str| HashMap::from([(id.to_owned(), by.to_owned())]);
    let once = catalog(&[(0, 0), (0, 1), (0, 2)]).without(&drop("s0__t0", "s0__t1"));
    assert_eq!(once.without(&drop("s0__t1", "s0__t2")).replacement("t0").map(Tool::id), Some("s0__t2"));
}
