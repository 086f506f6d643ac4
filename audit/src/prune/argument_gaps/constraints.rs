//! What two branches demand of one value, apart from its fields and items.

use std::collections::HashSet;

use serde_json::Value;
use toolcrib_catalog::{schema, text};

use super::branch::{Branch, Values, listed_values};
use crate::lint::listed;

/// Keywords that are not interpreted: one that the replacement states, the tool must state alike.
const UNINTERPRETED: [&str; 15] = [
    "pattern",
    "multipleOf",
    "uniqueItems",
    "prefixItems",
    "contains",
    "minProperties",
    "maxProperties",
    "patternProperties",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "not",
    "if",
    "then",
    "else",
];
/// Keywords that servers seldom state or enforce, so that only two different statements count.
const ADVISORY: [&str; 3] = ["format", "contentEncoding", "contentMediaType"];
/// Schema generators give this bound to integers that have none.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
/// Each line is one unit, in the singular.
const UNITS: &[&[&str]] = &[
    &["nanosecond"],
    &["microsecond"],
    &["millisecond", "ms"],
    &["second", "sec"],
    &["minute"],
    &["hour"],
    &["day"],
    &["week"],
    &["month"],
    &["byte"],
    &["kilobyte", "kb"],
    &["megabyte", "mb"],
    &["gigabyte", "gb"],
    &["meter", "metre"],
    &["kilometer", "kilometre", "km"],
    &["mile"],
    &["gram"],
    &["kilogram", "kg"],
    &["pound"],
    &["celsius"],
    &["fahrenheit"],
    &["degree"],
    &["radian"],
    &["cent"],
    &["dollar", "usd"],
    &["euro", "eur"],
    &["percent", "percentage"],
    &["fraction"],
];

/// Whether `theirs` accepts these `values` of `ours`.
pub(super) fn admit(values: Values, ours: &Branch, theirs: &Branch) -> bool {
    let in_each_part = theirs.parts().all(|part| has_type(part, values) && has_value(part, values));
    in_each_part
        && range(values, theirs).contains(&own_range(values, ours))
        && agree_on_the_rest(ours, theirs)
}

/// Whether they state different defaults, or speak of different units.
pub(super) fn differ_in_meaning(ours: &Branch, theirs: &Branch) -> bool {
    let defaults = [ours, theirs].map(|branch| branch.get("default"));
    let other_default = !defaults.iter().any(|value| value.is_null()) && !same(defaults[0], defaults[1]);
    let (our_units, their_units) = (units(ours), units(theirs));
    other_default || (!our_units.is_empty() && !their_units.is_empty() && our_units != their_units)
}

/// Whether `theirs` lists its values in prose, and `ours` lists one that is not among them.
pub(super) fn lists_fewer_in_prose(ours: &Branch, theirs: &Branch) -> bool {
    let in_prose = |branch: &Branch| listed::values(branch.get("description").as_str()?, false);
    let in_enum = || ours.parts().find_map(listed_values).into_iter().flatten().filter_map(Value::as_str);
    let Some(offered) = in_prose(theirs).filter(|_| theirs.get("enum").is_null()) else { return false };
    let own = in_prose(ours).unwrap_or_else(|| in_enum().map(str::to_owned).collect());
    own.iter().any(|value| !offered.contains(value))
}

fn units(branch: &Branch) -> HashSet<usize> {
    let words = branch.parts().map(schema::description).flat_map(text::words);
    let unit = |word: String| {
        let singular = word.strip_suffix('s').unwrap_or(&word);
        UNITS.iter().position(|names| names.contains(&word.as_str()) || names.contains(&singular))
    };
    words.filter_map(unit).collect()
}

/// Equal, as `1` and `1.0` are.
fn same(a: &Value, b: &Value) -> bool {
    a == b || ((a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64())
}

fn type_of(values: Values<'_>) -> Option<&str> {
    Some(match values {
        Values::OfAnyType => return None,
        Values::OfType(kind) => kind,
        Values::One(Value::Null) => "null",
        Values::One(Value::Bool(_)) => "boolean",
        Values::One(Value::Number(number)) if number.is_f64() => "number",
        Values::One(Value::Number(_)) => "integer",
        Values::One(Value::String(_)) => "string",
        Values::One(Value::Array(_)) => "array",
        Values::One(Value::Object(_)) => "object",
    })
}

fn has_type(part: &Value, values: Values) -> bool {
    let fits = |kind: &str| {
        matches!((kind, type_of(values)), ("number", Some("integer"))) || type_of(values) == Some(kind)
    };
    schema::types(part).next().is_none() || schema::types(part).any(fits)
}

fn has_value(part: &Value, values: Values) -> bool {
    match (listed_values(part), values) {
        (None, _) => true,
        (Some(listed), Values::One(value)) => listed.iter().any(|other| same(value, other)),
        (Some(_), _) => false,
    }
}

fn agree_on_the_rest(ours: &Branch, theirs: &Branch) -> bool {
    let shares = |keyword: &str, value: &Value| ours.stated(keyword).any(|own| own == value);
    let restated =
        |keyword: &&str| theirs.stated(keyword).all(|value| *value == false || shares(keyword, value));
    let is_external = |reference: &&Value| reference.as_str().is_some_and(|uri| !uri.starts_with('#'));
    UNINTERPRETED.iter().all(restated)
        && ADVISORY.iter().all(|keyword| ours.get(keyword).is_null() || restated(keyword))
        && theirs.stated("$ref").filter(is_external).all(|reference| shares("$ref", reference))
}

/// The least and the greatest number, length of a string or count of items.
struct Range {
    least: f64,
    most: f64,
}

impl Range {
    fn contains(&self, other: &Self) -> bool {
        // That ids, pages and lengths start at 1 often goes unsaid.
        let goes_unsaid = self.least == 1.0 && other.least == -MAX_SAFE_INTEGER;
        (self.least <= other.least || goes_unsaid) && other.most <= self.most
    }
}

fn own_range(values: Values, branch: &Branch) -> Range {
    let size = match values {
        Values::One(Value::String(text)) => Some(text.chars().count() as f64),
        Values::One(value) => value.as_f64(),
        _ => None,
    };
    size.map_or_else(|| range(values, branch), |size| Range { least: size, most: size })
}

/// The bounds that `branch` sets on values of that type.
fn range(values: Values, branch: &Branch) -> Range {
    let (min, max, is_number) = match type_of(values) {
        Some("string") => ("minLength", "maxLength", false),
        Some("array") => ("minItems", "maxItems", false),
        _ => ("minimum", "maximum", true),
    };
    let numbers = |keyword: &'static str| branch.stated(keyword).filter_map(Value::as_f64);
    let exclusive = |keyword: &'static str| numbers(keyword).filter(move |_| is_number);
    let is_whole = type_of(values) == Some("integer");
    let above = |bound: f64| if is_whole { bound.floor() + 1.0 } else { bound.next_up() };
    let below = |bound: f64| -above(-bound);
    // No length is under 0, so that bound says nothing.
    let lower = numbers(min).filter(|&bound| is_number || bound > 0.0);
    Range {
        least: lower.chain(exclusive("exclusiveMinimum").map(above)).fold(-MAX_SAFE_INTEGER, f64::max),
        most: numbers(max).chain(exclusive("exclusiveMaximum").map(below)).fold(MAX_SAFE_INTEGER, f64::min),
    }
}
