//! What a value may look like at one place in the arguments.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use serde_json::Value;
use toolcrib_catalog::schema;
use toolcrib_catalog::text::fold;

const TUPLES: [&str; 2] = ["prefixItems", "items"];

/// Every schema that applies or may apply to one value, through `$ref`s and combinators. The items of an array
/// share one, so a large enum is read once however many of them there are.
pub(super) struct Shapes<'a> {
    root: &'a Value,
    all: Vec<&'a Value>,
    pub(super) keys: Names<'a>,
    pub(super) types: Vec<&'a str>,
    /// Those of `enum` and `const`.
    pub(super) values: Vec<&'a Value>,
    /// The strings among the values.
    pub(super) strings: Names<'a>,
    /// Whether some shape takes strings of the caller's choice, or nothing is known.
    pub(super) takes_free_text: bool,
    tuple_length: usize,
    children: RefCell<HashMap<Child<'a>, Rc<Self>>>,
}

/// The children that can differ in shape.
#[derive(PartialEq, Eq, Hash)]
enum Child<'a> {
    Declared(&'a str),
    Item(usize),
    Undeclared,
}

/// Keys or values, in order, that can also be looked up whatever their case and accents.
pub(super) struct Names<'a> {
    pub(super) all: Vec<&'a str>,
    by_fold: HashMap<String, Vec<&'a str>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let (all, mut by_fold) = (Vec::from_iter(names.unique()), HashMap::<_, Vec<_>>::new());
        all.iter().for_each(|&name| by_fold.entry(fold(name)).or_default().push(name));
        Self { all, by_fold }
    }

    /// Those that differ from `name` at most in case and accents.
    pub(super) fn like(&self, name: &str) -> &[&'a str] {
        self.by_fold.get(&fold(name)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.like(name).iter().copied().find(|known| *known == name)
    }
}

/// The schemas that `node` refers to or combines.
pub(super) fn members<'a>(root: &'a Value, node: &'a Value) -> impl Iterator<Item = &'a Value> {
    let target = node["$ref"].as_str().and_then(|reference| schema::resolve(root, reference));
    schema::COMBINATORS.iter().flat_map(|keyword| schema::list(node, keyword)).chain(target)
}

impl<'a> Shapes<'a> {
    pub(super) fn of(root: &'a Value) -> Rc<Self> {
        Rc::new(Self::expanding(root, vec![root]))
    }

    fn expanding(root: &'a Value, mut all: Vec<&'a Value>) -> Self {
        let mut seen = HashSet::new();
        all.retain(|&node| seen.insert(std::ptr::from_ref(node)));
        let mut next = 0;
        while let Some(&node) = all.get(next) {
            all.extend(members(root, node).filter(|&member| seen.insert(std::ptr::from_ref(member))));
            next += 1;
        }
        let listed = all.iter().flat_map(|node| schema::list(node, "enum").iter().chain(node.get("const")));
        let values = Vec::from_iter(listed.unique());
        let tuples = all.iter().flat_map(|node| TUPLES.map(|keyword| schema::list(node, keyword).len()));
        Self {
            root,
            keys: Names::new(all.iter().flat_map(|node| schema::properties(node).map(|(name, _)| name))),
            types: all.iter().flat_map(|node| schema::types(node)).unique().collect(),
            strings: Names::new(values.iter().filter_map(|value| value.as_str())),
            values,
            takes_free_text: all.is_empty() || all.iter().any(|node| is_free_text(root, node)),
            tuple_length: tuples.max().unwrap_or_default(),
            children: RefCell::default(),
            all,
        }
    }

    pub(super) fn at(self: &Rc<Self>, path: &[String]) -> Rc<Self> {
        path.iter().fold(self.clone(), |shapes, step| shapes.child(step))
    }

    /// The shapes of a property, or of an item if `step` is a number.
    pub(super) fn child(&self, step: &str) -> Rc<Self> {
        let child = match (self.keys.get(step), step.parse::<usize>()) {
            (Some(key), _) => Child::Declared(key),
            (None, Ok(at)) => Child::Item(at.min(self.tuple_length)),
            (None, Err(_)) => Child::Undeclared,
        };
        self.children.borrow_mut().entry(child).or_insert_with(|| Rc::new(self.read_child(step))).clone()
    }

    fn read_child(&self, step: &str) -> Self {
        let child = |&node: &&'a Value| {
            let item = step.parse::<usize>().ok().and_then(|at| {
                let tuple = TUPLES.iter().find_map(|keyword| schema::list(node, keyword).get(at));
                tuple.or(node.get("items").filter(|items| items.is_object()))
            });
            let other = node.get("additionalProperties").filter(|values| **values != false);
            node["properties"].get(step).or(item).or(other)
        };
        Self::expanding(self.root, self.all.iter().filter_map(child).collect())
    }

    /// Whether some shape asks for keys of the caller's choice.
    pub(super) fn takes_free_keys(&self) -> bool {
        let is_map = |node: &Value| node.get("additionalProperties").is_some_and(|values| *values != false);
        self.all.iter().any(|node| is_map(node) || node.get("patternProperties").is_some())
    }

    /// Whether some shape says what the values under such keys are, and does not merely put up with them.
    pub(super) fn is_map(&self) -> bool {
        let describes = |values: &Value| values.as_object().is_some_and(|schema| !schema.is_empty());
        self.all
            .iter()
            .any(|node| describes(&node["additionalProperties"]) || describes(&node["patternProperties"]))
    }

    /// Whether some shape declares or requires this key.
    pub(super) fn mentions(&self, key: &str) -> bool {
        let names = |node: &Value| {
            node["properties"].get(key).is_some() || schema::required(node).any(|name| name == key)
        };
        self.all.iter().any(|node| names(node))
    }

    /// Whether some shape declares this key and does not require it.
    pub(super) fn is_optional(&self, key: &str) -> bool {
        let is_optional = |node: &Value| {
            node["properties"].get(key).is_some() && schema::required(node).all(|name| name != key)
        };
        self.all.iter().any(|node| is_optional(node))
    }

    pub(super) fn has_default(&self) -> bool {
        self.all.iter().any(|node| node.get("default").is_some())
    }

    /// OpenAPI's way to allow null, which JSON Schema lacks.
    pub(super) fn is_nullable(&self) -> bool {
        self.all.iter().any(|node| node["nullable"] == true)
    }
}

fn is_free_text(root: &Value, node: &Value) -> bool {
    let is_listed = node.get("enum").or(node.get("const")).is_some();
    let is_text = node.get("type").is_none() || schema::types(node).any(|name| name == "string");
    is_text && !is_listed && members(root, node).next().is_none()
}
