//! `$defs` that are longer to refer to than to write in place, or that repeat another. A name may be all that
//! tells `Celsius` from `Fahrenheit`, so only those go whose names add nothing.

use std::collections::HashMap;

use serde_json::{Map, Value};
use toolcrib_catalog::{each_schema, schema};

use super::keywords::is_annotation;
use crate::references::{self, SECTIONS};

/// Leads references past the definitions that are not needed, which leaves those unused.
pub(super) fn bypass(root: &mut Value) -> bool {
    let stand_ins = stand_ins(root);
    let mut any = false;
    each_schema(root, &mut |node| {
        let Some(stand_in) = node.get("$ref").and_then(|to| stand_ins.get(to.as_str()?)) else { return };
        if node.keys().all(|key| key == "$ref" || (is_annotation(key) && !stand_in.contains_key(key))) {
            node.shift_remove("$ref");
            node.extend(stand_in.clone());
            any = true;
        }
    });
    any
}

/// For the reference to each needless definition, the keywords to write in its place.
fn stand_ins(root: &Value) -> HashMap<String, Map<String, Value>> {
    let mut uses = HashMap::<_, usize>::new();
    for reference in references::within(root) {
        *uses.entry(reference).or_default() += 1;
    }
    let mut stand_ins = HashMap::new();
    for section in SECTIONS {
        for (name, definition) in root[section].as_object().into_iter().flatten() {
            let reference = schema::pointer_to(&format!("#/{section}"), name);
            let Some((&count, keywords)) = uses.get(reference.as_str()).zip(definition.as_object()) else {
                continue;
            };
            // Generators number the names that clash: `Address`, `Address_2`.
            let stem = name
                .rsplit_once('_')
                .filter(|(_, number)| number.parse::<u8>().is_ok())
                .map_or(&**name, |it| it.0);
            if stem != name && root[section][stem] == *definition && keywords.contains_key("properties") {
                let first = schema::pointer_to(&format!("#/{section}"), stem);
                stand_ins.insert(reference, Map::from_iter([("$ref".to_owned(), first.into())]));
            } else if count == 1 && is_plain_enum(keywords) {
                stand_ins.insert(reference, keywords.clone());
            }
        }
    }
    stand_ins
}

/// The name of an enum of numbers may be their unit.
fn is_plain_enum(keywords: &Map<String, Value>) -> bool {
    let is_flat = |key: &str, value: &Value| key == "enum" || !(value.is_object() || value.is_array());
    keywords.contains_key("enum")
        && keywords.get("type").is_some_and(|kind| kind == "string")
        && keywords.iter().all(|(key, value)| is_flat(key, value) && !key.starts_with('$'))
}
