//! A schema as a list of alternatives with no `$ref`, `allOf`, `anyOf` or `oneOf` left to follow.

use serde_json::Value;
use toolcrib_catalog::schema;

/// Unions inside `allOf` multiply, and references may loop.
const MAX_STEPS: usize = 1024;

/// One alternative: the schemas that all apply to a value there.
#[derive(Clone, Default)]
pub(super) struct Branch<'a>(Vec<&'a Value>);

/// Some of the values that a branch accepts.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    /// One of its enum, or its constant.
    One(&'a Value),
    OfType(&'a str),
    OfAnyType,
}

impl<'a> Branch<'a> {
    /// The alternatives of `start`, which is a part of `root`. `None` if they are too many.
    pub(super) fn all(root: &'a Value, start: &'a Value) -> Option<Vec<Self>> {
        let mut finished = Vec::new();
        let mut unfinished = vec![(Self::default(), vec![start])];
        for _ in 0..MAX_STEPS {
            let Some((mut branch, mut pending)) = unfinished.pop() else { return Some(finished) };
            let Some(part) = pending.pop() else {
                finished.push(branch);
                continue;
            };
            branch.0.push(part);
            pending.extend(part["$ref"].as_str().and_then(|reference| schema::resolve(root, reference)));
            pending.extend(schema::list(part, "allOf"));
            let choices: Vec<_> =
                schema::list(part, "anyOf").iter().chain(schema::list(part, "oneOf")).collect();
            if unfinished.len() + pending.len() + choices.len() > MAX_STEPS {
                return None;
            }
            for &choice in &choices {
                unfinished.push((branch.clone(), [&pending[..], &[choice]].concat()));
            }
            if choices.is_empty() && *part != false {
                unfinished.push((branch, pending));
            }
        }
        None
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &'a Value> {
        self.0.iter().copied()
    }

    /// What each part says under `keyword`.
    pub(super) fn stated(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts().filter_map(move |part| part.get(keyword))
    }

    /// The first of those, or null, which as a schema accepts anything.
    pub(super) fn get(&self, keyword: &str) -> &'a Value {
        self.stated(keyword).next().unwrap_or(&Value::Null)
    }

    pub(super) fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.parts().flat_map(schema::properties)
    }

    pub(super) fn required(&self) -> impl Iterator<Item = &'a str> {
        self.parts().flat_map(schema::required)
    }

    /// All that it accepts, in sets that another schema may accept through different branches.
    pub(super) fn values(&self) -> Vec<Values<'a>> {
        if let Some(listed) = self.parts().find_map(listed_values) {
            return listed.iter().map(Values::One).collect();
        }
        if let Some(typed) = self.parts().find(|part| schema::types(part).next().is_some()) {
            // A null that is the default says no more than leaving the parameter out.
            let null_is_default = self.stated("default").any(Value::is_null);
            let types = schema::types(typed).filter(|&kind| kind != "null" || !null_is_default);
            return types.map(Values::OfType).collect();
        }
        match (self.get("properties"), self.get("items")) {
            (Value::Null, Value::Null) => vec![Values::OfAnyType],
            (Value::Null, _) => vec![Values::OfType("array")],
            _ => vec![Values::OfType("object")],
        }
    }
}

/// The constant or the enum of a schema.
pub(super) fn listed_values(part: &Value) -> Option<&[Value]> {
    part.get("const").map(std::slice::from_ref).or_else(|| part["enum"].as_array().map(Vec::as_slice))
}
