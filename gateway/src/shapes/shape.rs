//! The type of some JSON values.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::protocol::ResultData;

pub(super) const MAX_DEPTH: usize = 6;
const MAX_FIELDS: usize = 48;
/// The items of an array that are looked at, spread over its length.
const SAMPLES: usize = 24;
/// Past this, JavaScript reads an integer as a BigInt.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A union of all that was seen in one place. The default is a place where nothing was.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ResultShape {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) scalars: BTreeSet<Scalar>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) items: Option<Box<ResultShape>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) object: Option<ObjectShape>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scalar {
    String,
    Number,
    BigInt,
    Boolean,
    Null,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ObjectShape {
    pub fields: Vec<FieldShape>,
    /// Of the values whose keys are not kept.
    pub others: Option<Box<ResultShape>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FieldShape {
    pub name: String,
    pub is_optional: bool,
    pub shape: ResultShape,
}

impl ResultShape {
    pub fn of(data: &ResultData) -> Self {
        match data {
            ResultData::Json(json) => Self::of_json(json),
            ResultData::Text(_) => Self::scalar(Scalar::String),
        }
    }

    /// It builds no tree of `json`, which may be large.
    pub fn of_json(json: &str) -> Self {
        Self::read(json.trim(), MAX_DEPTH)
    }

    /// Makes it the type of `other`'s values too.
    pub(super) fn merge(&mut self, other: Self) {
        self.scalars.extend(other.scalars);
        if let Some(items) = other.items {
            self.items.get_or_insert_default().merge(*items);
        }
        match (&mut self.object, other.object) {
            (Some(object), Some(other)) => object.merge(other),
            (object, other) => *object = object.take().or(other),
        }
    }

    /// Forgets what is more than `depth` levels down.
    pub(super) fn cut(&mut self, depth: usize) {
        let Some(below) = depth.checked_sub(1) else { return *self = Self::default() };
        self.children().for_each(|child| child.cut(below));
    }

    pub(super) fn children(&mut self) -> impl Iterator<Item = &mut Self> {
        let of_object = self.object.iter_mut().flat_map(|ObjectShape { fields, others }| {
            fields.iter_mut().map(|field| &mut field.shape).chain(others.as_deref_mut())
        });
        of_object.chain(self.items.as_deref_mut())
    }

    pub(super) fn scalar(scalar: Scalar) -> Self {
        Self { scalars: [scalar].into(), ..Self::default() }
    }

    fn read(json: &str, depth: usize) -> Self {
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth == 0 => Self::default(),
            Some(b'[') => {
                Self { items: Some(Box::new(Self::read_items(json, depth - 1))), ..Self::default() }
            }
            Some(b'{') => Self { object: Some(ObjectShape::read(json, depth - 1)), ..Self::default() },
            Some(b'"') => Self::scalar(Scalar::String),
            Some(b't' | b'f') => Self::scalar(Scalar::Boolean),
            Some(b'n') => Self::scalar(Scalar::Null),
            _ if is_big_integer(json) => Self::scalar(Scalar::BigInt),
            _ => Self::scalar(Scalar::Number),
        }
    }

    fn read_items(json: &str, depth: usize) -> Self {
        let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
        let mut shape = Self::default();
        for item in items.iter().step_by(items.len() / SAMPLES + 1) {
            shape.merge(Self::read(item.get(), depth));
        }
        shape
    }
}

impl ObjectShape {
    /// Keeps the type of `field`, without its name.
    pub fn add_unnamed(&mut self, field: FieldShape) {
        self.others.get_or_insert_default().merge(field.shape);
    }

    fn read(json: &str, depth: usize) -> Self {
        let mut fields =
            Vec::from_iter(serde_json::from_str::<BTreeMap<String, &RawValue>>(json).unwrap_or_default());
        // Each value is a slice of `json`, so this is the order in which they were written.
        fields.sort_by_key(|(_, value)| value.get().as_ptr());
        let mut object = Self::default();
        for (name, value) in fields.into_iter().take(MAX_FIELDS + SAMPLES) {
            object.add(FieldShape { name, is_optional: false, shape: ResultShape::read(value.get(), depth) });
        }
        object
    }

    fn add(&mut self, field: FieldShape) {
        if self.fields.len() < MAX_FIELDS { self.fields.push(field) } else { self.add_unnamed(field) }
    }

    fn merge(&mut self, mut other: Self) {
        // Keys that were once taken for data stay so.
        let is_map = |object: &Self| object.fields.is_empty() && object.others.is_some();
        if is_map(self) || is_map(&other) {
            other.fields.append(&mut self.fields);
            std::mem::take(&mut other.fields).into_iter().for_each(|field| self.add_unnamed(field));
        }
        for field in &mut self.fields {
            match other.fields.iter().position(|theirs| theirs.name == field.name) {
                Some(position) => {
                    let theirs = other.fields.remove(position);
                    field.is_optional |= theirs.is_optional;
                    field.shape.merge(theirs.shape);
                }
                None => field.is_optional = true,
            }
        }
        other.fields.into_iter().for_each(|field| self.add(FieldShape { is_optional: true, ..field }));
        if let Some(others) = other.others {
            self.others.get_or_insert_default().merge(*others);
        }
    }
}

fn is_big_integer(json: &str) -> bool {
    let digits = json.trim_start_matches('-');
    digits.bytes().all(|byte| byte.is_ascii_digit())
        && !digits.parse().is_ok_and(|n: u64| n <= MAX_SAFE_INTEGER)
}
