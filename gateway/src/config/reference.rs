//! Keeps `docs/config-reference.md` the same as the config's types and their doc comments.

use schemars::generate::SchemaSettings;
use serde_json::Value;
use toolcrib_catalog::schema::properties;
use toolcrib_catalog::text;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/config-reference.md");
const INTRODUCTION: &str = "# Config reference

Every key of `toolcrib.toml`; [the config](config.md) says where the file is and how its values expand. This page is generated
from `gateway/src/config/` by `INSTA_UPDATE=always cargo test`.

## Top level
";

/// A table of the plain keys, then a section for each table below.
fn table(path: &str, schema: &Value) -> String {
    let (mut rows, mut sections) = (String::new(), String::new());
    for (key, value) in properties(schema) {
        let meaning =
            value["description"].as_str().unwrap_or_else(|| panic!("{path}{key} needs a doc comment"));
        let meaning = text::one_line(meaning);
        let inner = [(key.to_owned(), value), (format!("{key}.NAME"), &value["additionalProperties"])];
        match inner.into_iter().find(|(_, schema)| schema["properties"].is_object()) {
            Some((name, schema)) => {
                sections += &format!("\n## `[{path}{name}]`\n\n{meaning}\n");
                sections += &table(&format!("{path}{name}."), schema);
            }
            None => rows += &format!("| `{key}` | {} | {meaning} |\n", kind(value)),
        }
    }
    format!("\n| Key | Value | Meaning |\n|---|---|---|\n{rows}{sections}")
}

/// In the words of TOML, which has no null.
fn kind(schema: &Value) -> String {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let alternatives: Vec<_> = (list("anyOf").chain(list("oneOf")).map(kind))
        .chain(
            list("enum")
                .chain(schema.get("const"))
                .filter(|word| !word.is_null())
                .map(|word| format!("`{word}`")),
        )
        .filter(|kind| !kind.is_empty())
        .collect();
    match list("type").next().unwrap_or(&schema["type"]).as_str() {
        _ if !alternatives.is_empty() => alternatives.join(" or "),
        Some("string") => "text".into(),
        Some("integer") => "whole number".into(),
        Some("array") => format!("list of {}", kind(&schema["items"])),
        Some("object") if schema["properties"].is_object() => "table".into(),
        Some("object") => format!("table of {}", kind(&schema["additionalProperties"])),
        Some("null") | None => String::new(),
        Some(other) => other.into(),
    }
}

#[test]
fn the_reference_is_current() {
    let generator =
        SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let wanted = INTRODUCTION.to_owned()
        + &table("", generator.into_root_schema_for::<super::file::File>().as_value());
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(PAGE, &wanted).unwrap();
    }
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    assert!(page == wanted, "docs/config-reference.md is stale; run the tests with INSTA_UPDATE=always");
}
