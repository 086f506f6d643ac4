//! The `$defs` of a schema, and which of them its `$ref`s lead into.

use std::collections::HashSet;

use serde_json::Value;

/// The keywords that hold definitions.
pub(crate) const SECTIONS: [&str; 2] = ["$defs", "definitions"];

/// Every reference in `value`, under any keyword.
pub(crate) fn within(value: &Value) -> Vec<&str> {
    let (mut pending, mut found) = (vec![("", value)], Vec::new());
    while let Some(entry) = pending.pop() {
        match entry {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(to)) => found.push(to.as_str()),
            (_, Value::Object(map)) => pending.extend(map.iter().map(|(key, value)| (key.as_str(), value))),
            (_, Value::Array(items)) => pending.extend(items.iter().map(|item| ("", item))),
            _ => {}
        }
    }
    found
}

/// Whether a reference is a JSON pointer from the root, spelled without URL escapes.
pub(crate) fn is_plain(reference: &str) -> bool {
    reference == "#" || (reference.starts_with("#/") && !reference.contains('%'))
}

/// The pointer to the definition that a plain reference leads to or into.
pub(crate) fn definition(reference: &str) -> Option<&str> {
    let pointer = reference.strip_prefix('#')?;
    let mut steps = pointer.strip_prefix('/')?.split('/');
    let (section, name) = (steps.next().filter(|step| SECTIONS.contains(step))?, steps.next()?);
    Some(&pointer[..section.len() + name.len() + 2])
}

/// The section and name of each definition that no argument reaches. There are none if a reference is not plain,
/// since it might then lead to any of them.
pub(crate) fn unused(root: &Value) -> Vec<(&'static str, &str)> {
    let sections = SECTIONS.into_iter().filter_map(|section| Some((section, root[section].as_object()?)));
    let all: Vec<_> = sections.flat_map(|(section, map)| map.iter().map(move |one| (section, one))).collect();
    let keywords = root.as_object().filter(|_| !all.is_empty()).into_iter().flatten();
    let mut pending = Vec::new();
    for (keyword, value) in keywords.filter(|(keyword, _)| !SECTIONS.contains(&keyword.as_str())) {
        pending.extend(value.as_str().filter(|_| keyword == "$ref" || keyword == "$dynamicRef"));
        pending.extend(within(value));
    }
    let mut used = HashSet::new();
    while let Some(reference) = pending.pop() {
        if !is_plain(reference) {
            return Vec::new();
        }
        let target = definition(reference).and_then(|pointer| root.pointer(pointer));
        if let Some(target) = target.filter(|target| used.insert(std::ptr::from_ref(*target))) {
            pending.extend(within(target));
        }
    }
    let unused = all.into_iter().filter(|(_, (_, schema))| !used.contains(&std::ptr::from_ref(*schema)));
    unused.map(|(section, (name, _))| (section, name.as_str())).collect()
}

/// Gives whether there were any.
pub(crate) fn remove_unused(root: &mut Value) -> bool {
    let unused = unused(root).into_iter().map(|(section, name)| (section, name.to_owned()));
    let unused: HashSet<_> = unused.collect();
    let Some(root) = root.as_object_mut().filter(|_| !unused.is_empty()) else { return false };
    for section in SECTIONS {
        if let Some(Value::Object(definitions)) = root.get_mut(section) {
            definitions.retain(|name, _| !unused.contains(&(section, name.clone())));
            if definitions.is_empty() {
                root.shift_remove(section);
            }
        }
    }
    true
}
