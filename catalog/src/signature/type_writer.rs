//! JSON Schema to a TypeScript-like type.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::constraints::{conditions, constraints};
use super::detail::{Detail, OptionalParameters};
use super::labels::Omission;
use super::property_notes;
use super::repeated_text::RepeatedText;
use super::syntax::{
    Field, enclose, grouped, intersection, key, literal, regex, short_object, shortened_prose, type_name,
};
use crate::{schema, text};

/// A `$ref` inside more schemas than this continues as a named type, which bounds the recursion.
const MAX_INLINING_DEPTH: usize = 24;

pub(super) struct TypeWriter<'a> {
    root: &'a Value,
    detail: Detail,
    /// How often each `$ref` occurs. A structure used twice is named and written once, so that neither a
    /// cycle nor a doubling chain can make the text grow.
    uses: HashMap<&'a str, usize>,
    names: HashMap<&'a str, String>,
    taken: HashSet<String>,
    named: Vec<(&'a str, &'a Value)>,
    /// The schemas that are being written, outermost first.
    open: Vec<&'a Value>,
    inlined: HashSet<&'a str>,
    /// The long descriptions and defaults that have been shown.
    shown_values: HashSet<*const Value>,
    repeated: Option<&'a RepeatedText>,
    omissions: BTreeSet<Omission>,
}

impl<'a> TypeWriter<'a> {
    pub(super) fn new(root: &'a Value, detail: Detail, repeated: Option<&'a RepeatedText>) -> Self {
        let mut uses = HashMap::from([("#", 1)]);
        for reference in schema::reachable(root).iter().filter_map(|node| node.schema["$ref"].as_str()) {
            *uses.entry(reference).or_default() += 1;
        }
        let (names, taken, named, open, inlined, shown_values, omissions) = Default::default();
        Self { root, detail, uses, names, taken, named, open, inlined, shown_values, repeated, omissions }
    }

    pub(super) fn omissions(&self) -> &BTreeSet<Omission> {
        &self.omissions
    }

    pub(super) fn omit_if(&mut self, is_omitted: bool, omission: Omission) {
        self.omissions.extend(is_omitted.then_some(omission));
    }

    /// The type of another schema, then a line for each type that it names, under names that are still free.
    pub(super) fn result_type(&self, root: &Value) -> String {
        let mut writer = TypeWriter::new(root, Detail::TYPES_ONLY, None);
        writer.taken.clone_from(&self.taken);
        writer.type_of(root, 0) + &writer.named_types()
    }

    /// The root's parameters in parentheses. Alternatives at the root follow as `...`.
    pub(super) fn arguments(&mut self) -> String {
        let target = schema::follow(self.root, self.root);
        let beside_reference = Some(self.root).filter(|root| !std::ptr::eq(*root, target));
        let (mut fields, mut combined) = (Vec::new(), Vec::new());
        for part in beside_reference.into_iter().chain([target]) {
            fields.extend(self.fields(part, 1));
            combined.extend(self.combinations(part, 0));
            combined.extend(self.conditions(part));
        }
        // Beside declared parameters, "and anything else" is noise.
        if fields.is_empty() {
            fields = self.open_fields(target, 1);
        }
        if !combined.is_empty() {
            fields.push((format!("...{}", grouped(intersection(combined))), String::new()));
        }
        enclose('(', &fields, ')')
    }

    /// A line for each type that was named so far, and for those that these name in turn.
    pub(super) fn named_types(&mut self) -> String {
        let mut out = String::new();
        let mut next = 0;
        while let Some(&(reference, target)) = self.named.get(next) {
            next += 1;
            let definition = self.type_of(target, 1);
            out += &format!("\ntype {} = {definition}", self.names[reference]);
        }
        out
    }

    fn fields(&mut self, object: &'a Value, depth: usize) -> Vec<Field> {
        let required: HashSet<_> = schema::required(object).collect();
        let undeclared = schema::required(object).filter(|name| object["properties"].get(name).is_none());
        let mut fields: Vec<_> = undeclared.map(|name| (key(name), String::new())).collect();
        let mut left_out = 0;
        for (name, property) in schema::properties(object) {
            match (required.contains(name), self.detail.optional) {
                (true, _) => fields.push(self.field(key(name), true, property, depth)),
                (false, OptionalParameters::Typed) => {
                    fields.push(self.field(key(name) + "?", false, property, depth))
                }
                (false, OptionalParameters::Named) if depth == 1 => {
                    self.omissions.insert(Omission::OptionalTypes);
                    fields.push((key(name) + "?", String::new()));
                }
                (false, _) => left_out += 1,
            }
        }
        if left_out > 0 {
            self.omissions.insert(Omission::OptionalParameters);
            fields.push((format!("…{left_out} optional"), String::new()));
        }
        fields
    }

    fn field(&mut self, key: String, is_required: bool, property: &'a Value, depth: usize) -> Field {
        let mut declaration = format!("{key}: {}", self.type_of(property, depth));
        let target = schema::follow(self.root, property);
        let mut defaults = [property, target].into_iter().map(|place| &place["default"]);
        if let Some(default) =
            defaults.find(|value| !value.is_null()).filter(|value| self.is_worth_showing(value))
        {
            let default = literal(default);
            let shown = text::clip(&default, self.detail.optional_note_chars.max(60));
            self.omit_if(shown != default, Omission::Defaults);
            declaration += &format!(" = {shown}");
        }
        let prose = self.prose_of(&key, property, target);
        let prose = self.note(&prose, is_required);
        let is_deprecated = [property, target].iter().any(|place| place["deprecated"] == true);
        if is_deprecated && !prose.to_lowercase().contains("deprecated") {
            declaration += " [deprecated]";
        }
        (declaration, prose)
    }

    /// What is shown of the prose beside a property.
    fn note(&mut self, prose: &str, is_required: bool) -> String {
        let whole = text::one_line(prose);
        let own = self.repeated.filter(|_| !is_required).map(|repeated| repeated.strip(prose));
        let max = if is_required { self.detail.required_note_chars } else { self.detail.optional_note_chars };
        let shown = shortened_prose(own.as_ref().unwrap_or(&whole), max);
        self.omit_if(shown != whole, Omission::Notes);
        shown
    }

    /// A property's description and what each of its values means or, failing both, its title and an example.
    fn prose_of(&mut self, name: &str, property: &'a Value, target: &'a Value) -> String {
        let union =
            ["anyOf", "oneOf"].map(|keyword| &target[keyword]).into_iter().find(|list| list.is_array());
        let meanings = union
            .filter(|list| self.is_worth_showing(list))
            .and_then(|list| property_notes::meanings(list.as_array()?));
        let others = schema::COMBINATORS.iter().flat_map(|keyword| schema::list(property, keyword));
        let places =
            [property, target, &property["items"]].into_iter().chain(others.filter(|_| meanings.is_none()));
        let description = places.map(|place| &place["description"]).find(|prose| prose.is_string());
        if description.is_none() && meanings.is_none() {
            let title = property_notes::title(name, property).map(str::to_owned);
            let example =
                property_notes::example(property).map(|example| format!("e.g. {}", literal(example)));
            return Vec::from_iter(title.into_iter().chain(example)).join(", ");
        }
        let description = description.filter(|prose| self.is_worth_showing(prose)).and_then(Value::as_str);
        Vec::from_iter(description.into_iter().chain(meanings.as_deref())).join(" ")
    }

    /// A long value that properties share is shown once, or the text would grow with their number times its size.
    fn is_worth_showing(&mut self, value: &Value) -> bool {
        is_brief(value) || self.shown_values.insert(value)
    }

    fn type_of(&mut self, schema: &'a Value, depth: usize) -> String {
        self.open.push(schema);
        let mut parts = Vec::new();
        if let Some(reference) = schema["$ref"].as_str() {
            parts.push(self.reference(reference, depth));
        }
        parts.extend(self.combinations(schema, depth));
        // Beside a union or a `$ref`, a bare `type` only repeats what they say.
        let own_shape = ["properties", "items", "enum", "const"].iter().any(|key| schema.get(key).is_some());
        if parts.is_empty() || own_shape {
            parts.insert(0, self.plain_type(schema, depth));
        }
        self.open.pop();
        if let Some(conditions) = self.conditions(schema) {
            parts.retain(|part| part != "any");
            parts.push(conditions);
        }
        let mut written = intersection(parts);
        if schema["nullable"] == true && !written.ends_with("null") {
            written += "|null";
        }
        match constraints(schema).join(", ") {
            limits if limits.is_empty() => written,
            limits => {
                let shown = text::clip(&limits, self.detail.optional_note_chars.max(80));
                self.omit_if(shown != limits, Omission::Constraints);
                format!("{}({shown})", grouped(written))
            }
        }
    }

    /// They are long and seldom matter, so only the full signature has them.
    fn conditions(&mut self, schema: &Value) -> Option<String> {
        let conditions = conditions(schema)?;
        self.omit_if(self.detail != Detail::FULL, Omission::Constraints);
        (self.detail == Detail::FULL).then_some(conditions)
    }

    fn combinations(&mut self, schema: &'a Value, depth: usize) -> Vec<String> {
        let mut parts = Vec::new();
        for keyword in schema::COMBINATORS {
            let members = schema::list(schema, keyword).iter().map(|member| self.type_of(member, depth));
            let members: Vec<_> = members.collect();
            match keyword {
                "allOf" => parts.extend(members.into_iter().filter(|member| member != "any")),
                _ if members.is_empty() => {}
                _ => parts.push(self.union(members)),
            }
        }
        parts
    }

    fn plain_type(&mut self, schema: &'a Value, depth: usize) -> String {
        if let Some(value) = schema.get("const") {
            return literal(value);
        }
        let mut members: Vec<_> = schema::list(schema, "enum").iter().map(literal).collect();
        if members.is_empty() {
            let mut types: Vec<_> = schema::types(schema).collect();
            if types.is_empty() {
                types.push(implied_type(schema));
            }
            types.sort_by_key(|name| *name == "null");
            let mut seen = HashSet::new();
            members.extend(types.into_iter().filter(|name| seen.insert(*name)).map(|name| match name {
                "object" => self.object(schema, depth),
                "array" => self.array(schema, depth),
                other => key(other),
            }));
        }
        self.union(members)
    }

    fn union(&mut self, mut members: Vec<String>) -> String {
        let mut seen = HashSet::new();
        members.retain(|member| seen.insert(member.clone()));
        if members.len() - 1 > self.detail.enum_values {
            let more = members.split_off(self.detail.enum_values).len();
            members.push(format!("…{more} more"));
            self.omissions.insert(Omission::EnumValues);
        }
        members.join("|")
    }

    fn object(&mut self, schema: &'a Value, depth: usize) -> String {
        if depth >= self.detail.depth {
            self.omit_if(schema::properties(schema).next().is_some(), Omission::NestedFields);
            return short_object(schema);
        }
        let mut fields = self.fields(schema, depth + 1);
        fields.extend(self.open_fields(schema, depth + 1));
        if fields.is_empty() { "object".to_owned() } else { enclose('{', &fields, '}') }
    }

    /// The properties whose names the caller chooses.
    fn open_fields(&mut self, schema: &'a Value, depth: usize) -> Vec<Field> {
        let mut fields = Vec::new();
        for (pattern, values) in schema["patternProperties"].as_object().into_iter().flatten() {
            fields.push(self.field(format!("[key: {}]", regex(pattern)), false, values, depth));
        }
        let values = &schema["additionalProperties"];
        if values.as_object().is_some_and(|keywords| !keywords.is_empty()) {
            fields.push(self.field("[key: string]".to_owned(), false, values, depth));
        }
        fields
    }

    fn array(&mut self, schema: &'a Value, depth: usize) -> String {
        let tuple = schema::list(schema, "prefixItems").iter().chain(schema::list(schema, "items"));
        let tuple: Vec<_> = tuple.map(|item| self.type_of(item, depth)).collect();
        if tuple.is_empty() {
            format!("{}[]", grouped(self.type_of(&schema["items"], depth)))
        } else {
            format!("[{}]", tuple.join(", "))
        }
    }

    fn reference(&mut self, reference: &'a str, depth: usize) -> String {
        let Some(target) = schema::resolve(self.root, reference) else { return "any".to_owned() };
        let once = self.uses.get(reference).is_some_and(|&uses| uses == 1);
        // A `$ref` to a property, not to `$defs`, can be a cycle or be met again though it occurs once.
        let is_cycle = self.open.iter().any(|&open| std::ptr::eq(open, target));
        if once && !is_cycle && self.open.len() < MAX_INLINING_DEPTH && self.inlined.insert(reference) {
            return self.type_of(target, depth);
        }
        if !self.names.contains_key(reference) {
            let mut name = type_name(reference);
            if !self.taken.insert(name.clone()) {
                name = format!("{name}_{}", self.named.len());
            }
            self.names.insert(reference, name);
            self.named.push((reference, target));
        }
        self.names[reference].clone()
    }
}

fn is_brief(value: &Value) -> bool {
    match value {
        Value::String(text) => text.len() <= 60,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => true,
    }
}

fn implied_type(schema: &Value) -> &'static str {
    if schema.get("properties").is_some() || schema["required"].is_array() {
        "object"
    } else if schema.get("items").is_some() {
        "array"
    } else if schema == false {
        "never"
    } else {
        "any"
    }
}
