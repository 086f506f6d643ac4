use jsonpath_rust::JsonPath;
use serde_json::{Value, json};

use super::query::TOO_MUCH;
use super::*;
use crate::results::deadline::Deadline;

fn lines(document: &str, path: &str) -> Vec<String> {
    select(document, path, Deadline::start()).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn it_agrees_with_the_librarys_evaluator() {
    let document = json!({"limit": 2, "a b": {"é": [[], {}]}, "rows": [
        {"n": 1, "s": "ab", "t": [1, 2]}, {"n": 2.5, "s": "b", "t": [1, 2], "u": null}, {"n": 3, "s": "é,]"}, 7, "ab",
    ]});
    let filters = "@.n > $.limit;@.n <= 2.5;@.n != 1;@.u == null;@.x == @.y;@.u;!@.t;@ == 7;@.s >= 'b';\
        @.t == $.rows[0].t;@.t[-1] == 2;@.n == 1.0 || !(@.n < 3 && @.s);length(@.s) == 3;length(@) > 3;\
        count(@.*) == 2;value(@..u) == null;match(@.s, 'b');search(@.s, 'b');!search(@, 'a');$.limit";
    let bounds = ["", "0", "1", "4", "9", "-1", "-3", "-9"];
    let mut paths = Vec::from_iter(filters.split(';').map(|filter| format!("$.rows[?{filter}]")));
    paths.extend(
        "$;$.*;$..*;$..n;$..[0];$['a b'].é;$.rows[-1,0,9,-9];$[0];$.rows.n;$.limit.*"
            .split(';')
            .map(String::from),
    );
    for (start, end) in bounds.iter().flat_map(|start| bounds.map(|end| (start, end))) {
        paths.extend([1, 2, 0, -1, -2].map(|step| format!("$.rows[{start}:{end}:{step}]")));
    }
    for path in paths {
        let expected = Vec::from_iter(document.query(&path).unwrap().into_iter().map(Value::to_string));
        assert_eq!(lines(&document.to_string(), &path), expected, "{path}");
        assert_eq!(lines(&format!("{document:#}"), &path), expected, "{path}");
    }
}

#[test]
fn the_fields_of_one_item_stay_together_and_filters_nest() {
    let document = r#"[{"a": 1, "b": [2]}, {"a": 3, "b": [4]}]"#;
    assert_eq!(lines(document, "$[*]['a','b']"), ["1", "[2]", "3", "[4]"]);
    assert_eq!(lines(document, "$[?@.b[?@ > 3]].a"), ["3"]);
}

#[test]
fn a_path_cannot_take_unbounded_time_memory_or_stack() {
    let deep = format!("{}{}", "[".repeat(2_000), "]".repeat(2_000));
    let error = |path: &str, deadline| select(&deep, path, deadline).unwrap_err().to_string();
    assert!(error("$..*", Deadline::passed()).contains("stopped"));
    assert_eq!(error("$..*", Deadline::start()), TOO_MUCH);
    for opening in ["length(", "(", "@[?"] {
        assert!(error(&format!("$[?{}", opening.repeat(120)), Deadline::start()).contains("Cannot read"));
    }
}
