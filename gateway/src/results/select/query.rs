//! Following the segments of a path.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use jsonpath_rust::parser::model::{Segment, Selector};

use crate::results::deadline::Deadline;
use crate::results::json::{children, is_container};
use crate::results::pattern::Pattern;

pub(super) const TOO_MUCH: &str =
    "The path selects the same values many times over. Name the keys that you need.";

const MAX_VALUES: usize = 4_000_000;

/// A value is a slice of `root`.
pub(super) struct Evaluator<'a> {
    pub root: &'a str,
    pub deadline: Deadline,
    /// What a filter would otherwise compile, or look up from the root, again for each item.
    pub patterns: RefCell<HashMap<String, Pattern>>,
    pub from_root: RefCell<HashMap<String, Option<&'a str>>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(root: &'a str, deadline: Deadline) -> Self {
        Self { root, deadline, patterns: RefCell::default(), from_root: RefCell::default() }
    }

    pub fn follow(&self, segments: &[Segment], start: &'a str) -> Result<Vec<&'a str>> {
        let mut values = vec![start];
        for segment in segments {
            for value in std::mem::take(&mut values) {
                self.segment(segment, value, &mut values)?;
            }
        }
        Ok(values)
    }

    fn segment(&self, segment: &Segment, value: &'a str, found: &mut Vec<&'a str>) -> Result<()> {
        match segment {
            Segment::Selector(selector) => self.selector(selector, value, found),
            Segment::Selectors(all) => {
                all.iter().try_for_each(|selector| self.selector(selector, value, found))
            }
            Segment::Descendant(segment) => {
                self.segment(segment, value, found)?;
                let mut open = vec![children(value)];
                while let Some(siblings) = open.last_mut() {
                    if let Some(child) = siblings.find(|child| is_container(child.value)) {
                        self.segment(segment, child.value, found)?;
                        open.push(children(child.value));
                    } else {
                        open.pop();
                    }
                }
                Ok(())
            }
        }
    }

    fn selector(&self, selector: &Selector, value: &'a str, found: &mut Vec<&'a str>) -> Result<()> {
        self.deadline.check()?;
        ensure!(found.len() <= MAX_VALUES, TOO_MUCH);
        match selector {
            Selector::Name(name) => found.extend(member(value, name)),
            Selector::Index(index) => found.extend(item(value, *index)),
            Selector::Wildcard => found.extend(children(value).map(|child| child.value)),
            Selector::Slice(start, end, step) => {
                found.extend(slice(&Vec::from_iter(items(value)), *start, *end, step.unwrap_or(1)));
            }
            Selector::Filter(filter) => {
                for child in children(value) {
                    found.extend(self.passes(filter, child.value)?.then_some(child.value));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn member<'a>(value: &'a str, name: &str) -> Option<&'a str> {
    let mut members = children(value).take_while(|child| child.key.is_some());
    members.find(|child| child.key.as_deref() == Some(name)).map(|child| child.value)
}

pub(super) fn item(value: &str, index: i64) -> Option<&str> {
    let index = if index < 0 { items(value).count() as i64 + index } else { index };
    items(value).nth(index.try_into().ok()?)
}

fn items(value: &str) -> impl Iterator<Item = &str> {
    children(value).take_while(|child| child.key.is_none()).map(|child| child.value)
}

fn slice<'a>(items: &[&'a str], start: Option<i64>, end: Option<i64>, step: i64) -> Vec<&'a str> {
    let length = items.len() as i64;
    // Going backwards, a bound includes the item at the upper end and not that at the lower.
    let bound = |index: i64| {
        let from_start = if index < 0 { length + index } else { index };
        (from_start + i64::from(step < 0)).clamp(0, length) as usize
    };
    let between = |lower: Option<i64>, upper: Option<i64>| {
        items
            .get(lower.map_or(0, bound)..upper.map_or(items.len(), bound))
            .unwrap_or_default()
            .iter()
            .copied()
    };
    let stride = step.unsigned_abs() as usize;
    match step {
        0 => Vec::new(),
        1.. => between(start, end).step_by(stride).collect(),
        _ => between(end, start).rev().step_by(stride).collect(),
    }
}
