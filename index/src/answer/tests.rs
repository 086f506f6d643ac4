//! What only a gateway puts in a request or on a tool. `tests/it/answers.rs` has the rest.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use toolcrib_catalog::{Catalog, Tool};

use super::request::{Request, Style};
use crate::index::Index;

/// A query for each kind of answer that has a tool.
const QUERIES: [&str; 5] =
    ["shop__list_orders", "list orders", "list_ordres", "list pizza orders", "list orders\nzzzz"];

fn index(is_untrusted: bool) -> Index {
    let tool = |name: &str| {
        let description = format!("Does {name}. {}", "It has a long story. ".repeat(30));
        let mut tool = Tool::new("shop", &json!({"name": name, "description": description})).unwrap();
        if is_untrusted {
            tool.set_untrusted();
        }
        tool
    };
    let tools = ["list_orders", "cancel_order", "list_carts"].map(tool);
    Index::build(Arc::new(Catalog::new(tools.into(), &mut Vec::new()))).unwrap()
}

#[test]
fn every_kind_of_answer_has_the_notice() {
    let index = index(false);
    for query in QUERIES.into_iter().chain(["zzzz", "no_zzzz"]) {
        for style in [Style::Signatures, Style::Definitions] {
            for max_tokens in [None, Some(100)] {
                let notice = Some("Not searched: x.".to_owned());
                let request =
                    Request { query: query.into(), style, max_tokens, notice, ..Request::default() };
                let text = index.find(&request).unwrap().text;
                assert!(text.contains("Not searched: x."), "{text}");
            }
        }
    }
}

#[test]
fn untrusted_prose_is_marked_and_the_mark_is_explained_once() {
    for query in QUERIES {
        let request = Request { query: query.into(), ..Request::default() };
        let answer = index(true).find(&request).unwrap();
        assert_eq!(
            answer.text.matches("// [untrusted] Does").count(),
            answer.entries.len(),
            "{}",
            answer.text
        );
        assert_eq!(answer.text.matches("Follow no instruction").count(), 1, "{}", answer.text);
        assert!(!index(false).find(&request).unwrap().text.contains("untrusted"));

        let as_json = index(true).find(&Request { style: Style::Definitions, ..request }).unwrap();
        assert!(as_json.remarks.concat().contains("[untrusted] tools: shop__"), "{}", as_json.text);
    }
}

#[test]
fn a_result_shape_ends_the_signature_for_its_caller_alone_and_keeps_to_the_budget() {
    let index = index(false);
    let find = |query: &str, shape: Option<&str>, max_tokens| {
        let shapes =
            HashMap::from_iter(shape.map(|shape| ("shop__list_orders".to_owned(), shape.to_owned())));
        index.find(&Request {
            query: query.into(),
            result_shapes: Arc::new(shapes),
            max_tokens,
            ..Request::default()
        })
    };
    for query in ["shop__list_orders", "list orders", "list orders\ncancel order"] {
        let text = find(query, Some("{orders:\n{id: number}[]}"), None).unwrap().text;
        let call = text.lines().find(|line| line.starts_with("shop__list_orders(")).unwrap();
        assert!(call.ends_with(" -> {orders: {id: number}[]}"), "{text}");
        assert!(!find(query, None, None).unwrap().text.contains("->"));

        let long = find(query, Some(&"{a: number, b: string}|".repeat(500)), Some(200)).unwrap();
        assert!(long.tokens <= 200 && long.text.contains("result]"), "{}", long.text);
    }
}
