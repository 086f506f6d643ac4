//! The built-in phrasebook, and the verdicts that rest on it.

use serde_json::{Value, json};
use toolcrib_gateway::search::ModelChoice;
use toolcrib_index::Phrasebook;

use crate::support::{EXAMPLES, Sandbox, assert_has, tool};

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/index/phrasebook/all-MiniLM-L6-v2.vectors");

#[test]
fn the_built_in_vectors_are_of_the_default_model_and_the_present_text() {
    let choice = ModelChoice::default();
    let model = choice.load().unwrap().unwrap();
    if Phrasebook::built_in(&model).is_none() {
        assert_eq!(std::env::var("INSTA_UPDATE").as_deref(), Ok("always"), "{VECTORS} is out of date");
        std::fs::write(VECTORS, choice.phrasebook(&model).unwrap().unwrap().to_bytes()).unwrap();
    }
}

/// Tools under names that the phrasebook has never seen.
fn shop() -> Sandbox {
    let sandbox = Sandbox::with_model();
    let tools = [
        tool("txn_reverse", "Refund a payment, in full or in part."),
        tool("customer_lookup", "Get a customer by id."),
        tool("customer_balance", "Get the money that a customer has in their wallet."),
        tool("stock_level", "Get the inventory of a product."),
        tool("parcel_status", "Track a shipment."),
        tool("frobnicate", "Recalibrate the flux manifold of a kiln."),
    ];
    sandbox.server("shop", tools);
    sandbox
}

fn explained(sandbox: &Sandbox, query: &str, source: &str, more: &[&str]) -> Value {
    sandbox.run(&[&["find", query, source, "--explain", "--format", "json"], more].concat()).json()
}

#[test]
fn a_need_in_a_persons_words_finds_its_tool_and_the_phrase_is_shown() {
    let (sandbox, query) = (shop(), "the customer wants their money back");
    let best = &explained(&sandbox, query, "tools", &[])["tools"][0];
    assert_eq!(best["id"], "shop__txn_reverse");
    let phrase = best["why"]["phrase"].as_str().unwrap();
    assert_has(sandbox.run(&["find", query, "tools", "--explain"]).ok(), phrase);

    let without = &explained(&sandbox, query, "tools", &["--no-phrasebook"])["tools"][0];
    assert_eq!((&without["id"], &without["why"]["phrase"]), (&json!("shop__customer_balance"), &Value::Null));
}

#[test]
fn a_tool_without_a_job_is_still_found_by_its_own_meaning() {
    let found = explained(&shop(), "adjust the pottery furnace", "tools", &[]);
    assert_eq!(found["tools"][0]["id"], "shop__frobnicate");
}

#[test]
fn the_examples_of_one_tool_do_not_change_the_scores_of_another() {
    let sandbox = shop();
    sandbox.write(
        "examples.jsonl",
        json!({"query": "fire up the glaze oven", "relevant": ["frobnicate"]}).to_string(),
    );
    let why = |more| {
        let found = explained(&sandbox, "is the parcel on its way", "tools", more);
        ["cosine", "phrase_cosine", "bm25f"].map(|field| found["tools"][0]["why"][field].clone())
    };
    assert_eq!(why(&[]), why(&["--examples", "examples.jsonl"]));
    let found = explained(&sandbox, "heat the glaze oven", "tools", &["--examples", "examples.jsonl"]);
    assert_eq!(found["tools"][0]["why"]["phrase"], "fire up the glaze oven");
}

#[test]
fn a_missing_action_or_product_is_doubted_although_the_object_is_there() {
    let sandbox = Sandbox::with_model();
    let is_strong = |query| explained(&sandbox, query, EXAMPLES, &[])["match"] == "strong";
    assert_eq!(
        ["create a channel", "delete a channel", "rename a channel"].map(is_strong),
        [true, false, false]
    );
    for query in ["please delete a channel", "I need to delete a channel", "channel delete"] {
        assert!(!is_strong(query), "{query}");
    }
    assert_eq!(["list the sprints", "list the sprints in Jira"].map(is_strong), [true, false]);
}

#[test]
fn random_letters_match_nothing() {
    let sandbox = Sandbox::with_model();
    for query in ["qwfp", "zzyzx qwfp"] {
        assert_eq!(explained(&sandbox, query, EXAMPLES, &[])["match"], "none", "{query}");
    }
}

#[test]
fn a_request_to_read_prefers_a_tool_that_reads() {
    let sandbox = Sandbox::new();
    let others = (0..8).map(|n| tool(&format!("other_{n}"), "Something else"));
    sandbox.server(
        "cloud",
        others.chain(["exec_vm", "vm_inventory_table"].map(|name| tool(name, "A list for a VM"))),
    );
    assert_eq!(sandbox.found("vm list")[0], "cloud__exec_vm");
    for query in ["list vm", "please list vm", "which vm"] {
        assert_eq!(sandbox.found(query)[0], "cloud__vm_inventory_table", "{query}");
    }
}

#[test]
fn the_model_is_skipped_only_where_words_decide() {
    let sandbox = Sandbox::with_model();
    let cosine = |query: &str| explained(&sandbox, query, EXAMPLES, &[])["evidence"]["cosine"].clone();
    let detailed = "squash merge a Forge pull request into its base branch unless there are conflicts or failing required checks";
    assert_eq!(cosine(detailed), Value::Null);
    assert!(cosine("merge pull request").is_number());
    assert!(
        cosine(&format!("{detailed}, and then get the exchange rate between two currencies")).is_number()
    );
}

#[test]
fn weights_that_were_fitted_without_the_phrasebook_still_rank() {
    let sandbox = shop();
    let mut weights = serde_json::to_value(toolcrib_index::Weights::for_default_model()).unwrap();
    for group in ["phrases", "words_decide", "verdict_with_phrasebook"] {
        weights.as_object_mut().unwrap().remove(group).unwrap();
    }
    let query = json!({"query": "the customer wants their money back", "relevant": ["txn_reverse"]});
    sandbox.write("weights.json", weights.to_string()).write("queries.jsonl", query.to_string());
    let report =
        sandbox.run(&["eval", "queries.jsonl", "tools", "--weights", "weights.json", "--format", "json"]);
    assert_eq!(report.json()["hit_at_1"]["percent"], 100.0);
}
