use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use toolcrib_catalog::{Catalog, Tool, schema, text};

use crate::lint::prose::pattern;
use crate::lint::{Check, Fault, Rule, Severity, docstring};

pub static RULE: Rule = Rule {
    name: "unknown-name",
    severity: Severity::Warning,
    summary: "A description names a tool or a parameter that does not exist",
    why: "Descriptions outlive renames, and a model does as it is told: it calls the missing tool, or sends the \
          missing parameter. Reported for an entry under `Args:` that the schema lacks, and for a name that prose \
          introduces as a tool or a parameter, if it is nowhere in the server's definitions and no other server \
          has such a tool.",
    before: r#"{"name": "get_order", "description": "Read an order. The get_order_list tool finds its id."}"#,
    after: r#"[{"name": "get_order", "description": "Read an order. The list_orders tool finds its id."},
 {"name": "list_orders"}]"#,
    default: true,
    check: Check::Catalog(check),
};

const FIX: &str = "remove the mention, or correct the name";

/// A word, with what may introduce it before and what may name its kind after.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"[`'"*]*([a-z][a-z0-9_-]*[a-z0-9])(?:\(\))?[`'"*]*"#;
    let cue = r"\b(?:use|using|call|calling|see|run|try|with|via|from|by) (?:the )?";
    let name = r#"[`'"*]*((?-i:[a-z][a-zA-Z0-9]*[_A-Z-][a-zA-Z0-9_-]*))"#;
    pattern(&format!(r"(?:^|[ (]){word} (tool|parameter|argument|param)\b|{cue}{name}"))
});

/// What one server's definitions name.
struct Names<'a> {
    tools: Vec<&'a str>,
    /// The first words of those.
    verbs: HashSet<String>,
    /// The letters of each key and short value.
    strings: HashSet<String>,
}

fn check(catalog: &Catalog) -> Vec<(usize, Fault)> {
    let servers: Vec<_> = catalog.servers().map(|(_, positions)| positions).collect();
    servers.into_par_iter().flat_map_iter(|positions| in_server(catalog, positions)).collect()
}

fn in_server(catalog: &Catalog, positions: &[usize]) -> Vec<(usize, Fault)> {
    let names = LazyCell::new(|| Names::of(positions.iter().map(|&at| &catalog.tools()[at])));
    let mut all = Vec::new();
    for &position in positions {
        let tool = &catalog.tools()[position];
        let definition = tool.to_mcp();
        let nodes = schema::reachable(&definition["inputSchema"]);
        let mut faults = documented_in_vain(tool, &nodes);
        let mut seen = HashSet::new();
        for owner in std::iter::once(&definition).chain(nodes.iter().map(|node| node.schema)) {
            for (name, kind) in mentions(schema::description(owner)).filter(|(name, _)| seen.insert(*name)) {
                let fault = catalog.named(name).is_empty().then(|| names.fault(tool, name, kind)).flatten();
                faults.extend(fault.map(|fault| fault.on(&owner["description"])));
            }
        }
        Fault::add_pointers(&definition, faults.iter_mut());
        all.extend(faults.into_iter().map(|fault| (position, fault)));
    }
    all
}

fn documented_in_vain(tool: &Tool, nodes: &[schema::Node]) -> Vec<Fault> {
    let entries = docstring::entries(tool.description());
    // The entries may be the keys of an object that the schema leaves open.
    let is_open = |node: &schema::Node| {
        let is_object = schema::types(node.schema).any(|name| name == "object");
        node.property.is_some()
            && is_object
            && node.schema["properties"].as_object().is_none_or(|it| it.is_empty())
    };
    let declared: HashSet<_> = nodes.iter().filter_map(|node| node.property).collect();
    // With no entry that fits, the list is about something else.
    if nodes.iter().any(is_open) || !entries.iter().any(|(name, _)| declared.contains(name)) {
        return Vec::new();
    }
    let unknown =
        entries.iter().filter(|(name, _)| !declared.contains(name) && !name.starts_with(char::is_uppercase));
    let fault = |(name, _): &(&str, String)| {
        Fault::new(format!("it documents the parameter {}, which its schema lacks", text::quoted(name)))
            .within("/description")
            .fix("remove the entry, or correct its name")
    };
    unknown.map(fault).collect()
}

/// Each identifier that the prose introduces, and the kind of thing that it says it is, if it does.
fn mentions(prose: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    MENTION.captures_iter(prose).filter_map(|found| {
        let name = found.get(1).or(found.get(3))?;
        let after = prose[name.end()..].trim_start_matches(['`', '\'', '"', '*']);
        let kind = [" tool", " param", " argument"].into_iter().find(|kind| after.starts_with(kind));
        // A host's own tool, a pattern of names, something of another kind, or a file.
        let is_foreign =
            ["default ", "built-in ", "native "].iter().any(|it| prose[..name.start()].ends_with(it))
                || name.as_str().ends_with(['_', '-'])
                || ["=", " prompt", " resource"].iter().any(|it| after.starts_with(it))
                || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        let is_identifier =
            name.as_str().starts_with(char::is_lowercase) && text::words(name.as_str()).len() > 1;
        (is_identifier && !is_foreign).then(|| (name.as_str(), kind.map(str::trim)))
    })
}

impl<'a> Names<'a> {
    fn of(tools: impl Iterator<Item = &'a Tool> + Clone) -> Self {
        let strings =
            tools.clone().flat_map(|tool| tool.json().split('"')).filter(|string| string.len() < 80);
        Self {
            verbs: tools.clone().filter_map(|tool| text::words(tool.name()).into_iter().next()).collect(),
            strings: strings.filter(|string| !string.ends_with('\\')).map(letters).collect(),
            tools: tools.map(Tool::name).collect(),
        }
    }

    fn fault(&self, tool: &Tool, name: &str, kind: Option<&str>) -> Option<Fault> {
        if self.strings.contains(&letters(name)) {
            return None;
        }
        if kind.is_some_and(|kind| kind != "tool") {
            let message = format!("it mentions the parameter {}, which does not exist", text::quoted(name));
            let fault = Fault::new(message).fix(FIX);
            return (tool.has_schema() && !name.contains('-')).then_some(fault);
        }
        let has_verb = text::words(name).first().is_some_and(|verb| self.verbs.contains(verb));
        // Ordinary words have hyphens too, and without a schema any name may be a parameter's.
        let is_alike = has_verb && separators(name) == separators(tool.name());
        let is_tool =
            if kind.is_some() { is_alike || !name.contains('-') } else { is_alike && tool.has_schema() };
        // People leave out a prefix that all the tools share.
        if !is_tool || self.tools.iter().any(|known| known.contains(name)) {
            return None;
        }
        let message = format!("it mentions the tool {}, which does not exist", text::quoted(name));
        Some(Fault::new(message).fix(FIX))
    }
}

fn letters(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

fn separators(name: &str) -> [bool; 2] {
    ['_', '-'].map(|separator| name.contains(separator))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    fn found(description: &str) -> Vec<String> {
        let mut tool = tool_with("get_order", json!({"order_id": {}, "view": {"enum": ["get_all"]}}));
        tool["description"] = description.into();
        let tools = json!([tool, {"name": "shop_list_orders"}, {"server": "other", "name": "get_user"}]);
        findings(&RULE, tools)
            .into_iter()
            .map(|it| it.message.split('"').nth(1).unwrap().to_owned())
            .collect()
    }

    #[test]
    fn finds_tools_and_parameters() {
        assert_eq!(found("Call `get_orders` first, or the findOrder tool."), ["get_orders", "findOrder"]);
        assert_eq!(found("Set the 'order_no' parameter."), ["order_no"]);
        assert_eq!(found("Args:\n  order_id: Its id\n  ctx: The context"), ["ctx"]);
    }

    #[test]
    fn what_exists_or_is_no_name_is_left_alone() {
        for description in [
            "Use get_all, the list_orders tool or get_user, with the order_id parameter.",
            "A read-only tool. Sort by created_at. See get_started.md, and use get_* for more.",
            "Use get_more=true, or see the get_help prompt. Some APIs use getOrders.",
            "Parameters:\n  colour: of the query language",
        ] {
            assert_eq!(found(description), [""; 0], "{description}");
        }
    }
}
