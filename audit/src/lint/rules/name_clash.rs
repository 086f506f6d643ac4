use std::collections::HashMap;

use toolcrib_catalog::{Catalog, text};

use crate::lint::{Check, Fault, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "name-clash",
    severity: Severity::Warning,
    summary: "Tools have the same name, or differ only in case and punctuation",
    why: "A client that does not prefix names with their server keeps one of the tools, or sends both and has \
          the request refused. Within a server, `get-user` and `get.user` become one name when they are made \
          legal for a provider, and a model cannot tell them apart.",
    before: r#"[{"server": "wiki", "name": "search"}, {"server": "mail", "name": "search"}]"#,
    after: r#"[{"server": "wiki", "name": "search_pages"}, {"server": "mail", "name": "search_mail"}]"#,
    default: true,
    check: Check::Catalog(check),
};

fn check(catalog: &Catalog) -> Vec<(usize, Fault)> {
    let tools = catalog.tools();
    let keys: Vec<_> = tools.iter().map(|tool| text::words(tool.name()).concat()).collect();
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (position, tool) in tools.iter().enumerate() {
        alike.entry((tool.server(), &keys[position])).or_default().push(position);
    }
    let clash = |(position, tool): (usize, &toolcrib_catalog::Tool)| {
        let (group, fix) = match (&alike[&(tool.server(), &keys[position])][..], catalog.named(tool.name())) {
            (group @ [_, _, ..], _) => (group, "rename or remove all but one"),
            (_, group @ [_, _, ..]) => {
                (group, "rename it, or have the client prefix names with their server")
            }
            _ => return None,
        };
        let others = group.iter().filter(|&&other| other != position);
        let shown: Vec<_> = others.take(3).map(|&other| tools[other].id()).collect();
        let more = match group.len() - 1 - shown.len() {
            0 => String::new(),
            more => format!(" and {} more", text::thousands(more)),
        };
        Some((position, Fault::new(format!("its name clashes with {}{more}", shown.join(", "))).fix(fix)))
    };
    tools.iter().enumerate().filter_map(clash).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn punctuation_does_not_set_names_apart_within_a_server() {
        let found =
            findings(&RULE, json!(["a-b", "a.b", "a_b", "aB", "A B"].map(|name| json!({"name": name}))));
        assert_eq!(found.len(), 5);
        assert_eq!(found[0].message, "its name clashes with s__a.b, s__a_b, s__aB and 1 more");
    }

    #[test]
    fn across_servers_only_the_same_name_clashes() {
        assert_eq!(
            findings(&RULE, json!([{"server": "x", "name": "a-b"}, {"server": "y", "name": "a_b"}])),
            []
        );
    }
}
