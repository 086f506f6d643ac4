//! Fixing a catalog: first what is safe, and then what is not.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use toolcrib_catalog::{Catalog, Tool};

use super::diff;
use crate::lint::{Finding, Selection};
use crate::simplify::{self, Waste};
use crate::tax::ChatModel;

/// A change to one tool. A tool has at most a safe one, and an unsafe one on top of that.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Fix {
    /// The tool's id.
    pub tool: String,
    /// Whether it accepts the same arguments afterwards, and tells a model as much.
    pub is_safe: bool,
    /// What it deals with: kinds of waste if it is safe, and otherwise rules.
    pub changes: Vec<&'static str>,
    /// The tokens that it saves on the audit's first model. An added enum makes this negative.
    pub saving_tokens: i64,
    /// The same for each of the audit's models, by its name.
    pub saving_by_model: BTreeMap<String, i64>,
    /// Lines that start with `@@ ` and a JSON pointer, or with `- `, `+ ` or two spaces. Long ones are cut.
    pub diff: String,
    /// The tool afterwards.
    #[serde(skip)]
    pub fixed: Tool,
}

/// All that can be fixed in a catalog. Each list has the largest saving first.
#[derive(Debug, Default)]
pub struct Fixes {
    /// What `--fix` does.
    pub safe: Vec<Fix>,
    /// What `--unsafe-fixes` adds.
    pub not_safe: Vec<Fix>,
}

impl Fixes {
    /// The fixes of the selected rules, priced on `models`.
    pub fn new(catalog: &Catalog, selection: &Selection, models: &[ChatModel]) -> Self {
        let safe = each_fix(catalog, models, true, |tool| simplified(tool, selection));
        // A simpler schema can take an edit that the server's own could not.
        let catalog = Self::applied(catalog, &safe);
        let mut findings = HashMap::<_, Vec<_>>::new();
        for finding in selection.findings_with_edits(&catalog) {
            findings.entry(finding.tool.clone()).or_default().push(finding);
        }
        let not_safe = each_fix(&catalog, models, false, |tool| {
            let (tool, rules) = edited(tool, findings.get(tool.id())?)?;
            Some((simplified(&tool, selection).map_or(tool, |(simpler, _)| simpler), rules))
        });
        Self { safe, not_safe }
    }

    /// `catalog` after these fixes.
    pub fn applied(catalog: &Catalog, fixes: &[Fix]) -> Catalog {
        let fixed: HashMap<_, _> = fixes.iter().map(|fix| (fix.tool.as_str(), &fix.fixed)).collect();
        let tools = catalog.tools().iter().map(|tool| fixed.get(tool.id()).copied().unwrap_or(tool).clone());
        Catalog::new(tools.collect(), &mut Vec::new())
    }
}

/// A changed tool, and the names of the changes.
type Changed = (Tool, Vec<&'static str>);

fn each_fix(
    catalog: &Catalog,
    models: &[ChatModel],
    is_safe: bool,
    change: impl Fn(&Tool) -> Option<Changed> + Sync,
) -> Vec<Fix> {
    let fix = |tool: &Tool| {
        let (fixed, changes) = change(tool)?;
        let saving =
            |model: &ChatModel| (model.name.clone(), model.tax(tool) as i64 - model.tax(&fixed) as i64);
        let saving_by_model = BTreeMap::from_iter(models.iter().map(saving));
        let saving_tokens = saving_by_model[&models.first()?.name];
        let diff = diff::between(tool, &fixed);
        Some(Fix {
            tool: tool.id().to_owned(),
            is_safe,
            changes,
            saving_tokens,
            saving_by_model,
            diff,
            fixed,
        })
    };
    let mut fixes: Vec<_> = catalog.tools().par_iter().filter_map(fix).collect();
    fixes.sort_by_key(|fix| Reverse(fix.saving_tokens));
    fixes
}

fn simplified(tool: &Tool, selection: &Selection) -> Option<Changed> {
    let rule = |kind| if kind == Waste::UnusedDefs { "unused-defs" } else { "removable-waste" };
    let kinds = Vec::from_iter(Waste::ALL.into_iter().filter(|&kind| selection.covers(rule(kind), tool)));
    let simpler = simplify::run(tool, &tool.schema(), &kinds);
    let names = Vec::from_iter(simpler.removed.iter().map(|kind| kind.name()));
    if names.is_empty() { None } else { Some((with(tool, &simpler.description, &simpler.schema)?, names)) }
}

fn edited(tool: &Tool, findings: &[Finding]) -> Option<Changed> {
    let mut parts = json!({"description": tool.description(), "inputSchema": tool.schema()});
    let fits = |finding: &&Finding| finding.edit.as_ref().is_some_and(|edit| edit.apply(&mut parts).is_ok());
    let mut rules = Vec::from_iter(findings.iter().filter(fits).map(|finding| finding.rule));
    rules.dedup();
    Some((with(tool, parts["description"].as_str()?, &parts["inputSchema"])?, rules))
        .filter(|it| !it.1.is_empty())
}

fn with(tool: &Tool, description: &str, schema: &serde_json::Value) -> Option<Tool> {
    tool.edited((description != tool.description()).then_some(description), schema, None).ok()
}
