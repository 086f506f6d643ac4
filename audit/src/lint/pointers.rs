//! The JSON pointers of values that a rule holds only references to.

use std::collections::HashMap;

use serde_json::Value;
use toolcrib_catalog::schema;

/// Each finding would repeat a huge key, so what lies below one gets no pointer.
const MAX_POINTER_BYTES: usize = 1_000;

/// Tells a value from all others in its document, equal or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Address(usize);

impl Address {
    pub fn of(value: &Value) -> Self {
        Self(std::ptr::from_ref(value).addr())
    }
}

/// The pointers of those `wanted` that are in `root`, found in one pass.
pub(super) fn of(root: &Value, wanted: impl Iterator<Item = Address>) -> HashMap<Address, Option<String>> {
    let mut pointers: HashMap<_, _> = wanted.map(|address| (address, None)).collect();
    let mut pending = Vec::from_iter((!pointers.is_empty()).then(|| (String::new(), root)));
    while let Some((pointer, value)) = pending.pop() {
        if pointer.len() > MAX_POINTER_BYTES {
            continue;
        }
        let fields = value.as_object().into_iter().flatten();
        pending.extend(fields.map(|(key, inner)| (schema::pointer_to(&pointer, key), inner)));
        let items = value.as_array().into_iter().flatten().enumerate();
        pending.extend(items.map(|(at, inner)| (format!("{pointer}/{at}"), inner)));
        pointers.entry(Address::of(value)).and_modify(|found| *found = Some(pointer));
    }
    pointers
}
