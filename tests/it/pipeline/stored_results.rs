//! `grep` and `select` on a stored result.

use serde_json::{Value, json};
use toolcrib_catalog::tokens;

use crate::support::upstream::*;
use crate::support::*;

/// A session in which a tool gave a long result.
struct Reader {
    session: Session,
    first_page: String,
    _sandbox: Sandbox,
}

impl Reader {
    fn new(result: Value, config: &str) -> Self {
        let sandbox = Sandbox::new();
        let file = json!({"tools": [read_only("get", "")], "scripts": {"get": [{"result": result}]}});
        let mut session = sandbox.gateway(&(sandbox.upstream("s", file).toml() + config));
        Self { first_page: shown(&session.relay("s__get", json!({}))), session, _sandbox: sandbox }
    }

    fn of_text(text: &str) -> Self {
        Self::new(json!({"content": [{"type": "text", "text": text}]}), "")
    }

    fn search(&mut self, arguments: Value) -> String {
        self.after(&self.first_page.clone(), arguments)
    }

    fn after(&mut self, page: &str, mut arguments: Value) -> String {
        arguments["cursor"] = cursor(page).unwrap().into();
        shown(&self.session.relay("toolcrib__next_page", arguments))
    }
}

fn shown(result: &Value) -> String {
    result["content"].as_array().unwrap().iter().map(|block| block["text"].as_str().unwrap()).collect()
}

fn cursor(page: &str) -> Option<&str> {
    page.split_once(r#""cursor":""#)?.1.split('"').next()
}

fn parts() -> Value {
    let part = |n| json!({"n": n, "name": format!("part-{n}"), "size": {"mm": n % 7}});
    json!({"next page": null, "parts": Vec::from_iter((0..3_000).map(part))})
}

#[test]
fn grep_numbers_the_lines_of_the_whole_result() {
    let log: String = (1..=9_000).map(|n| format!("job {n} done\r\n")).collect();
    let mut reader = Reader::of_text(&(log + &"é".repeat(900) + "job 0 lost" + &"é".repeat(900)));
    let context = "é".repeat(75);
    assert_eq!(
        reader.search(json!({"grep": "^job (2|8999) done$|job 0 lost"})),
        format!(
            "2: job 2 done\n8999: job 8999 done\n9001: …{context}job 0 lost{context}…\n\
             [toolcrib] 3 matches in the whole result."
        )
    );
    assert_has(reader.search(json!({"select": "$.job"})), "not JSON. Search it with `grep`");
}

#[test]
fn json_is_outlined_and_searched_and_each_mistake_says_what_would_work() {
    let mut reader = Reader::new(json!({"content": [], "structuredContent": parts()}), "");
    let footer = &reader.first_page[reader.first_page.find("[toolcrib]").unwrap()..];
    let mut said = footer.replace(cursor(footer).unwrap(), "CURSOR");
    for arguments in [
        json!({"grep": "part-2345\""}),
        json!({"select": "$.parts[?@.n > 2997]['name','size']", "grep": ""}),
        json!({"select": "$..name", "grep": "-299[89]"}),
        json!({"grep": "PART"}),
        json!({"select": "$.items"}),
        json!({"grep": "part("}),
        json!({"grep": "((a{99}){99}){99}"}),
        json!({"select": ".parts[] | .n"}),
        json!({"select": "$.parts[?in(@.n, $.parts)]"}),
        json!({"grep": ["a"]}),
        json!({"filter": "a"}),
    ] {
        said += &format!("\n\n{arguments}\n{}", reader.search(arguments.clone()));
    }
    insta::assert_snapshot!(said);
}

#[test]
fn json_in_text_keeps_its_digits_and_is_searched_without_its_escapes() {
    let odd = "[123456789012345678901234567890,1.50,1e999]";
    let log = r"fine\n".repeat(9_000);
    let mut reader =
        Reader::of_text(&format!(r#"{{"log": "{log}bad\n", "odd": {odd}, "at": "caf\u00e9\/1"}}"#));
    assert_has(reader.search(json!({"select": "$.odd"})), odd);
    assert_has(
        reader.search(json!({"grep": "^bad|café/|1\\.50"})),
        &format!("1 $.log line 9001: bad\n1 $: \"odd\": {odd}\n1 $: \"at\": \"café/1\"\n"),
    );
}

#[test]
fn json_lines_are_selected_as_an_array() {
    let lines: String = (0..5_000).map(|n| format!("{{\"n\": {n}}}\n")).collect();
    assert_has(Reader::of_text(&lines).search(json!({"select": "$[-1].n"})), "4999\n[toolcrib] 1 match");
}

#[test]
fn matches_come_in_marked_pages_within_the_budget_and_any_cursor_searches_the_whole() {
    let config = "untrusted = true\nread_only = ['get']\n[results]\nmax_tokens = 500";
    let mut reader = Reader::new(json!({"content": [], "structuredContent": parts()}), config);
    let outside_marks = |page: &str| {
        assert!(tokens::count(page) <= 500, "{page}");
        let pieces = page.split("<untrusted-").map(|piece| piece.rsplit("</untrusted-").next().unwrap());
        pieces.collect::<String>()
    };
    for page in [reader.first_page.clone(), reader.search(json!({"select": "$.items"}))] {
        assert!(page.contains(".parts") && !outside_marks(&page).contains("parts"), "{page}");
    }

    let mut page = reader.search(json!({"select": "$.parts[:300].name"}));
    assert_has(&page, "300 matches");
    assert_has(reader.after(&page, json!({"grep": "part-2999"})), "$.parts[2999]");
    let mut names = Vec::new();
    loop {
        assert!(!outside_marks(&page).contains("part-"), "{page}");
        names.extend(page.lines().filter(|line| line.starts_with('"')).map(str::to_owned));
        if cursor(&page).is_none() {
            break;
        }
        page = reader.after(&page, json!({}));
    }
    assert_eq!(names, Vec::from_iter((0..300).map(|n| format!("\"part-{n}\""))));
}

#[test]
fn a_cursor_that_points_nowhere_is_refused() {
    let mut reader = Reader::of_text(&"é ".repeat(20_000));
    let handle = cursor(&reader.first_page).unwrap().split('.').next().unwrap().to_owned();
    for position in ["2.0.1", "2.1.0", "2.0.999999", "2.x.0", "2"] {
        let page =
            reader.session.relay("toolcrib__next_page", json!({"cursor": format!("{handle}.{position}")}));
        assert_has(error_text(&page), "no such page");
    }
}
