//! YAML to JSON values, at a cost that the size of the text bounds.

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::options::NonFiniteFloatPolicy;

use crate::text;

/// The parser recurses, and runs on a worker thread's stack.
const MAX_DEPTH: usize = 100;
/// What aliases may add to a file, beyond as much again as its own size.
const ALIASED_NODES: usize = 100_000;
const ALIASED_BYTES: usize = 16 << 20;

/// The documents in `text`.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    // Without aliases nothing can outnumber the bytes, so only aliases and depth can break these.
    let nodes = text.len() + ALIASED_NODES;
    let bytes = 2 * text.len() + ALIASED_BYTES;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: nodes,
            max_events: 2 * nodes,
            max_aliases: nodes,
            max_anchors: nodes,
            max_merge_keys: nodes,
            max_documents: nodes,
            max_recorded_anchor_events: 2 * nodes,
            max_recorded_anchor_bytes: bytes,
            max_total_scalar_bytes: bytes,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 2 * nodes },
        // `on`, `no` and `y` are values of enums far more often than booleans.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    let documents: Result<Vec<Json>, _> = serde_saphyr::from_str_multiple_with_options(text, options);
    documents.map(|all| all.into_iter().map(|json| json.0).collect()).map_err(|error| {
        let cause = text::clip(&text::one_line(&error.to_string()), 200);
        let cause = cause.replace(", set DuplicateKeyPolicy in Options if acceptable", "");
        // A limit that is met inside an alias comes back only as text.
        if cause.contains("budget breached") || cause.contains("limit exceeded") {
            format!("its YAML is nested deeper than {MAX_DEPTH} levels, or its aliases expand too far; simplify it")
        } else {
            format!("it is not valid YAML: {cause}; correct it")
        }
    })
}

/// A [`Value`] that takes an integer past 64 bits as a float, as it does from JSON, where `Value` itself fails.
struct Json(Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor).map(Self)
    }
}

struct JsonVisitor;

macro_rules! scalars {
    ($($method:ident($given:ty) as $kept:ty;)*) => {$(
        fn $method<E>(self, value: $given) -> Result<Value, E> {
            Ok((value as $kept).into())
        }
    )*};
}

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Value;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a value that JSON has")
    }

    scalars! {
        visit_bool(bool) as bool;
        visit_i64(i64) as i64;
        visit_u64(u64) as u64;
        visit_i128(i128) as f64;
        visit_u128(u128) as f64;
        visit_f64(f64) as f64;
        visit_str(&str) as &str;
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Json(item)) = items.next_element()? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, Json(value))) = entries.next_entry()? {
            map.insert(key, value);
        }
        Ok(map.into())
    }
}
