//! OpenAI shows the model each tool as a TypeScript type, with prose and constraints as comments.

use serde_json::Value;
use toolcrib_catalog::{Tool, schema};

use super::inline_refs::inlined;
use super::rendering::Rendering;

/// What surrounds the tools. Each tool starts with the line breaks before it, because those merge with
/// its `//` into one token; that way the tools add up to the whole.
pub(super) const FRAME: &str = "namespace functions;\n\n} // namespace functions";

const CONSTRAINTS: [&str; 11] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
    "format",
    "multipleOf",
];

pub(super) fn render(tool: &Tool) -> Rendering {
    let root = inlined(tool.schema());
    let mut rendering = Rendering { description: comment(tool.description()), ..Default::default() };
    let mut arguments = String::new();
    if schema::properties(&root).next().is_some() {
        arguments = format!("_: {}{}", header(&root), type_of(&root, &mut rendering));
    }
    rendering.pieces.push(format!(
        ";\n\n{}type {} = ({arguments}) => any",
        rendering.description,
        tool.name()
    ));
    rendering
}

fn comment(prose: &str) -> String {
    prose
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .flat_map(|line| ["// ", line, "\n"])
        .collect()
}

fn header(schema: &Value) -> String {
    let [title, prose] =
        ["title", "description"].map(|key| comment(schema::get(schema, key).as_str().unwrap_or_default()));
    let between = if title.is_empty() || prose.is_empty() { "" } else { "//\n" };
    let constraints = CONSTRAINTS.iter().filter_map(|key| {
        let value = Some(schema::get(schema, key)).filter(|value| !value.is_null())?;
        Some(format!("// {key}: {}\n", value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    });
    [title, between.to_owned(), prose].into_iter().chain(constraints).collect()
}

fn type_of(schema: &Value, rendering: &mut Rendering) -> String {
    rendering.note(schema);
    let mut members: Vec<_> =
        schema::list(schema, "enum").iter().chain(schema.get("const")).map(Value::to_string).collect();
    if members.is_empty() && schema.get("properties").is_none() {
        let others = schema::COMBINATORS.iter().flat_map(|keyword| schema::list(schema, keyword));
        members.extend(others.map(|member| header(member) + &type_of(member, rendering)));
    }
    if members.is_empty() {
        let implied =
            (schema::get(schema, "type").is_null() && schema.get("properties").is_some()).then_some("object");
        let mut types: Vec<_> = schema::types(schema).chain(implied).collect();
        types.sort_unstable();
        types.dedup();
        members.extend(types.into_iter().map(|name| match name {
            "object" => object(schema, rendering),
            "array" => array(schema::get(schema, "items"), rendering),
            "integer" => "number".to_owned(),
            "string" | "number" | "boolean" | "null" => name.to_owned(),
            _ => "any".to_owned(),
        }));
    }
    if members.is_empty() { "any".to_owned() } else { members.join(" | ") }
}

fn object(schema: &Value, rendering: &mut Rendering) -> String {
    let required: std::collections::HashSet<_> = schema::required(schema).collect();
    let (mut inline, mut lines, mut plain) = (Vec::new(), String::new(), true);
    for (name, property) in schema::properties(schema) {
        let field = format!(
            "{name}{}: {}",
            if required.contains(name) { "" } else { "?" },
            type_of(property, rendering)
        );
        let default =
            property.get("default").map(|value| format!(" // default: {value}")).unwrap_or_default();
        let header = header(property);
        plain &= header.is_empty() && default.is_empty() && !field.contains('\n');
        lines += &format!("{header}{field},{default}\n");
        inline.push(field);
    }
    match (inline.is_empty(), plain) {
        (true, _) => "object".to_owned(),
        (false, true) => format!("{{ {} }}", inline.join(", ")),
        (false, false) => format!("{{\n{lines}}}"),
    }
}

fn array(items: &Value, rendering: &mut Rendering) -> String {
    let (header, item) = (header(items), type_of(items, rendering));
    if header.is_empty() && !item.contains('\n') {
        format!("{item}[]")
    } else {
        format!("Array<\n{header}{item}\n>")
    }
}
