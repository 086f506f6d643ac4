//! Showing a catalog to the rules, and collecting what they find.

use rayon::prelude::*;
use serde::Serialize;
use toolcrib_catalog::{Catalog, SchemaEdit, Tool, text};

use super::fault::Fault;
use super::rule::{Check, Rule, Severity};
use super::subject::Subject;

/// One fault of one tool. Its prose is on one line, with control and hidden characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Finding {
    /// The name of the rule.
    pub rule: &'static str,
    /// The rule's severity.
    pub severity: Severity,
    /// The tool's id.
    pub tool: String,
    /// The dotted path of the parameter at fault, if it is one.
    pub parameter: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to change.
    pub fix: Option<String>,
    /// The o200k tokens that the fix would save.
    pub saving_o200k_tokens: Option<usize>,
    /// The JSON pointer to the place, from the root of the tool's definition.
    pub pointer: String,
    /// The file that defines the tool, if one does.
    pub file: Option<String>,
    /// The place's line there, from 1.
    pub line: Option<usize>,
    /// Its column in characters, from 1.
    pub column: Option<usize>,
    /// Whether the baseline lacks it, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_new: Option<bool>,
    /// The unsafe fix, from the root of the definition as MCP has it.
    #[serde(skip)]
    pub(crate) edit: Option<SchemaEdit>,
}

/// What `rules` find in a catalog, in the order of the rules and then of the tools.
pub fn run(catalog: &Catalog, rules: &[&'static Rule]) -> Vec<Finding> {
    let tools = catalog.tools();
    let of_each_tool = tools.par_iter().enumerate().flat_map_iter(|(position, tool)| {
        // Converting repairs a schema, so an MCP tool is taken as it arrived, mistakes included.
        let definition = Some(tool.definition()).filter(|definition| definition.get("inputSchema").is_some());
        let definition = definition.unwrap_or_else(|| tool.to_mcp());
        let sent = Tool::schema_of(&definition);
        let subject = Subject::new(tool, &definition, &sent);
        let mut faults = Vec::new();
        for (rank, rule) in rules.iter().enumerate() {
            if let Check::Tool(check) = rule.check {
                faults.extend(check(&subject).into_iter().map(|fault| (rank, position, fault)));
            }
        }
        Fault::add_pointers(&definition, faults.iter_mut().map(|(_, _, fault)| fault));
        faults
    });
    let across_tools = rules.par_iter().enumerate().flat_map_iter(|(rank, rule)| {
        let faults = match rule.check {
            Check::Catalog(check) => check(catalog),
            Check::Tool(_) => Vec::new(),
        };
        faults.into_iter().map(move |(position, fault)| (rank, position, fault))
    });
    let mut faults: Vec<_> = of_each_tool.chain(across_tools).collect();
    faults.sort_by_key(|&(_, position, _)| position);
    faults.par_chunk_by_mut(|a, b| a.1 == b.1).for_each(|faults| {
        let own = tools[faults[0].1].own_pointers(faults.iter().map(|(_, _, fault)| fault.pointer.as_str()));
        faults.iter_mut().zip(own).for_each(|((_, _, fault), own)| fault.pointer = own);
    });
    faults.sort_by_key(|&(rank, position, _)| (rank, position));
    faults
        .into_iter()
        .map(|(rank, position, fault)| finding(rules[rank], tools[position].id(), fault))
        .collect()
}

fn finding(rule: &Rule, tool: &str, fault: Fault) -> Finding {
    Finding {
        rule: rule.name,
        severity: rule.severity,
        tool: tool.to_owned(),
        parameter: fault.parameter.as_deref().map(text::escaped),
        message: text::escaped(&fault.message),
        fix: fault.fix.as_deref().map(text::escaped),
        saving_o200k_tokens: fault.saving,
        pointer: fault.pointer,
        file: None,
        line: None,
        column: None,
        is_new: None,
        edit: fault.edit,
    }
}
