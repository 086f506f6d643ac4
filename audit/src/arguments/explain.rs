//! A validator's errors as lines that say what would work.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;
use toolcrib_catalog::text::{self, counted};

use super::shapes::Shapes;
use super::{field, shown};

/// A longer list of values or names shows only the nearest.
const MAX_CHOICES: usize = 12;

pub(super) fn lines(schema: &Value, errors: &[ValidationError]) -> Vec<String> {
    let mut lines: Vec<_> = errors.iter().flat_map(|error| explain(schema, error)).collect();
    let mut seen = std::collections::HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    lines
}

fn path(error: &ValidationError) -> Vec<String> {
    error
        .instance_path()
        .as_str()
        .split('/')
        .skip(1)
        .map(|step| step.replace("~1", "/").replace("~0", "~"))
        .collect()
}

fn explain(schema: &Value, error: &ValidationError) -> Vec<String> {
    let (path, given) = (path(error), error.instance().as_ref());
    let shapes = path.iter().fold(Shapes::of(schema), |shapes, step| shapes.child(step));
    let inner = |name: &str| field(&[&path[..], &[name.to_owned()]].concat());
    let size =
        |word: &str, limit: u64, noun: &str| format!("use at {word} {}", counted(limit as usize, noun));
    let remedy = match error.kind() {
        _ if given.is_null() && shapes.is_nullable() => return Vec::new(),
        // The pattern is at fault, not the call.
        Kind::BacktrackLimitExceeded { .. } => return Vec::new(),
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            return vec![format!(
                "{} is required; add {}",
                inner(name),
                expected(&shapes.child(name), &Value::Null)
            )];
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let unknown = |name: &String| match text::by_likeness(name, shapes.keys()) {
                names if names.is_empty() => format!("{} is not a parameter; leave it out", inner(name)),
                names => format!(
                    "{} is not a parameter; leave it out, or use {}",
                    inner(name),
                    text::escaped(&text::some_of(&names, 5))
                ),
            };
            return unexpected.iter().take(100).map(unknown).collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => match closest(context, path.len()) {
            Some(branch) => return lines(schema, branch),
            None => format!("use {}", expected(&shapes, given)),
        },
        Kind::Type { .. } if given.is_null() => {
            format!("use {}, or leave it out if it is optional", expected(&shapes, given))
        }
        Kind::Enum { options } => {
            format!("use {}", choices(options.as_array().into_iter().flatten().collect(), given))
        }
        Kind::Type { .. } | Kind::Constant { .. } => format!("use {}", expected(&shapes, given)),
        Kind::Minimum { limit } => format!("use {limit} or more"),
        Kind::Maximum { limit } => format!("use {limit} or less"),
        Kind::ExclusiveMinimum { limit } => format!("use more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("use less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("use a multiple of {multiple_of}"),
        Kind::MinLength { limit } => size("least", *limit, "character"),
        Kind::MaxLength { limit } => size("most", *limit, "character"),
        Kind::MinItems { limit } => size("least", *limit, "item"),
        Kind::MaxItems { limit } => size("most", *limit, "item"),
        Kind::MinProperties { limit } => size("least", *limit, "key"),
        Kind::MaxProperties { limit } => size("most", *limit, "key"),
        Kind::Pattern { pattern } => {
            format!("use text that matches /{}/", text::escaped(&text::clip(pattern, 200)))
        }
        Kind::UniqueItems => "use each item once".to_owned(),
        Kind::FalseSchema => "leave it out".to_owned(),
        Kind::OneOfMultipleValid { .. } => {
            "it fits several of its alternatives; use the fields of only one".to_owned()
        }
        _ => text::escaped(&text::clip(&error.masked_with("it").to_string(), 200)),
    };
    vec![format!("{} is {}; {remedy}", field(&path), shown(given))]
}

/// The alternative that the caller most likely aimed at: one of the right type, with the right tag if
/// they have tags, and then with the fewest errors.
fn closest<'a>(
    branches: &'a [Vec<ValidationError<'static>>],
    depth: usize,
) -> Option<&'a [ValidationError<'static>]> {
    let mismatches = |errors: &[ValidationError], at: usize| {
        let is_mismatch = |kind: &Kind| {
            matches!(kind, Kind::Enum { .. } | Kind::Constant { .. })
                || (at == depth && matches!(kind, Kind::Type { .. }))
        };
        errors.iter().filter(|error| is_mismatch(error.kind()) && path(error).len() == at).count()
    };
    let of_its_type = branches.iter().filter(|errors| mismatches(errors, depth) == 0);
    of_its_type.min_by_key(|errors| (mismatches(errors, depth + 1), errors.len())).map(Vec::as_slice)
}

/// "one of "a", "b"" or "an integer or null".
fn expected(shapes: &Shapes, given: &Value) -> String {
    let values = shapes.values();
    if !values.is_empty() && !shapes.takes_free_text() {
        return choices(values, given);
    }
    let named = |name: &str| match name {
        "null" => name.to_owned(),
        "array" | "integer" | "object" => format!("an {name}"),
        _ => format!("a {name}"),
    };
    let types: Vec<_> = shapes.types().into_iter().map(named).collect();
    if types.is_empty() { "a value".to_owned() } else { text::escaped(&types.join(" or ")) }
}

fn choices(values: Vec<&Value>, given: &Value) -> String {
    let all: Vec<_> =
        values.into_iter().map(|value| text::escaped(&text::clip(&value.to_string(), 200))).collect();
    let mut all: Vec<_> = all.iter().map(String::as_str).collect();
    if all.len() > MAX_CHOICES && given.is_string() {
        all = text::by_likeness(&given.to_string(), all);
    }
    format!("{}{}", if all.len() == 1 { "" } else { "one of " }, text::some_of(&all, MAX_CHOICES))
}
