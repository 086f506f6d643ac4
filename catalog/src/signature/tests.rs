use serde_json::{Value, json};

use super::*;

fn tool(schema: Value) -> Tool {
    let description =
        "Find things. Searches everything that the account can see, newest first, page by page.";
    Tool::new("s", &json!({"name": "find", "description": description, "inputSchema": schema})).unwrap()
}

#[test]
fn each_rung_of_the_ladder() {
    let tool = tool(json!({
        "type": "object",
        "required": ["filter", "page size"],
        "properties": {
            "filter": {"$ref": "#/$defs/filter", "description": "What to match."},
            "page size": {"type": "integer", "minimum": 1, "maximum": 50, "default": 10},
            "sort": {"anyOf": [{"enum": ["new", "old", "a", "b", "c"]}, {"type": "null"}]},
            "range": {"$ref": "#/$defs/range"},
            "tags": {"type": "array", "items": {"type": ["string", "number"]}, "maxItems": 3},
            "extra": {"type": "object", "additionalProperties": {"type": "number", "exclusiveMinimum": 0}}
        },
        "$defs": {
            "filter": {"properties": {"is": {"const": true}, "all": {"items": {"$ref": "#/$defs/filter"}}}},
            "range": {"required": ["from"], "properties": {"from": {"type": "string", "format": "date"}}},
            "unused": {"type": "string"}
        }
    }));
    let mut rungs = Detail::LADDER.map(|detail| Signature::new(&tool).write(detail)).to_vec();
    rungs.dedup();
    insta::assert_snapshot!(rungs.join("\n\n"));
}

#[test]
fn alternatives_at_the_root_are_kept() {
    let tool = tool(json!({"oneOf": [
        {"required": ["id"], "properties": {"id": {"type": "string"}}},
        {"required": ["name"], "properties": {"name": {"type": "string"}, "parent": {"$ref": "#"}}}
    ]}));
    let written = Signature::new(&tool).write(Detail::FULL);
    assert!(written.contains("s__find(...({id: string}|{name: string, parent?: Arguments}))"), "{written}");
}

#[test]
fn doubling_and_endless_references_grow_linearly() {
    for fan_out in [1, 2] {
        let level = |n: usize| {
            let next =
                (0..fan_out).map(|i| (format!("p{i}"), json!({"$ref": format!("#/$defs/d{}", n + 1)})));
            (format!("d{n}"), json!({"properties": next.collect::<serde_json::Map<_, _>>()}))
        };
        let defs: serde_json::Map<_, _> = (0..5_000).map(level).collect();
        let tool = tool(json!({"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": defs}));
        assert!(Signature::new(&tool).write(Detail::FULL).len() < tool.json().len());
    }
}
