use std::sync::LazyLock;

use regex::Regex;

use crate::lint::prose::pattern;
use crate::lint::subject::Parameter;
use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "unbounded-limit",
    severity: Severity::Warning,
    summary: "A count or limit has no maximum",
    why: "Asked for everything, a model sets the limit to 10,000. The result then fills its context, or the \
          server refuses the call or silently returns less. Reported for a number that sets how many \
          results come back and has no `maximum`. A bound given only in prose is proposed as the fix.",
    before: r#"{"name": "read_history", "inputSchema": {"type": "object", "properties": {
  "limit": {"type": "integer"}}}}"#,
    after: r#"{"name": "read_history", "inputSchema": {"type": "object", "properties": {
  "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 20}}}}"#,
    default: true,
    check: Check::Tool(check),
};

static BOUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:max(?:imum)?(?: is| of)?[:.=]? ?`?|up to |at most |capped at |[01] ?(?:-|–|to|and) ?)([0-9]+(?:,[0-9]{3})*)\b",
    )
});

fn check(subject: &Subject) -> Vec<Fault> {
    let unbounded = |parameter: &&Parameter| {
        let mut bounds =
            ["maximum", "exclusiveMaximum"].into_iter().filter_map(|key| parameter.keyword(key)?.as_f64());
        // Generators write the largest number of the type when the author gave no bound.
        parameter.is_count()
            && !parameter.has(&["enum", "const"])
            && !bounds.any(|bound| bound < f64::from(i32::MAX))
    };
    subject.top_level().filter(unbounded).map(fault).collect()
}

fn fault(parameter: &Parameter) -> Fault {
    let stated =
        BOUND.captures(parameter.description).and_then(|found| found[1].replace(',', "").parse::<u64>().ok());
    let fault = match stated {
        Some(bound) => Fault::new(format!("its maximum of {bound} is only in its description"))
            .fix(format!("add \"maximum\": {bound}"))
            .adding(
                parameter.own_schema().filter(|_| allows_default(parameter, bound)),
                "maximum",
                bound.into(),
            ),
        None => Fault::new("nothing bounds it").fix(r#"add "maximum" to its schema"#),
    };
    fault.at(parameter)
}

fn allows_default(parameter: &Parameter, bound: u64) -> bool {
    parameter.keyword("default").and_then(|default| default.as_u64()).is_none_or(|default| default <= bound)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn the_largest_integer_is_no_bound() {
        let count = |max: u64| {
            findings(&RULE, tool_with("t", json!({"limit": {"type": "integer", "maximum": max}}))).len()
        };
        assert_eq!([5_000, (1 << 53) - 1].map(count), [0, 1]);
    }

    #[test]
    fn proposes_the_bound_in_the_prose() {
        let size = json!({"type": "number", "description": "Rows a page (default 20, max 1,000)"});
        let found = findings(&RULE, tool_with("t", json!({"pageSize": size})));
        assert_eq!(found[0].fix.as_deref(), Some(r#"add "maximum": 1000"#));
    }

    #[test]
    fn other_numbers_need_no_maximum() {
        let number = json!({"type": "integer"});
        let tool = tool_with("t", json!({"page": number, "credit_limit": number, "max_price": number}));
        assert_eq!(findings(&RULE, tool), []);
    }
}
