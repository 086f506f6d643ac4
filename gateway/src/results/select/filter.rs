//! The conditions of a path, such as `?@.size > 9`.

use std::borrow::Cow;
use std::cmp::Ordering;

use anyhow::{Result, bail};
use jsonpath_rust::parser::model::{
    Comparable, Comparison, Filter, FilterAtom, FnArg, Literal, SingularQuery, SingularQuerySegment, Test,
    TestFunction,
};
use serde_json::Value;

use super::query::{Evaluator, item, member};
use crate::protocol::json_text;
use crate::results::json::{children, is_container};
use crate::results::pattern::Pattern;

const MAX_KEPT_PATTERNS: usize = 16;

/// The JSON text of a value, or nothing where a path leads nowhere.
type Operand<'a> = Option<Cow<'a, str>>;

impl<'a> Evaluator<'a> {
    pub fn passes(&self, filter: &Filter, value: &'a str) -> Result<bool> {
        self.deadline.check()?;
        match filter {
            Filter::Or(all) => all.iter().try_fold(false, |any, one| Ok(any || self.passes(one, value)?)),
            Filter::And(all) => all.iter().try_fold(true, |each, one| Ok(each && self.passes(one, value)?)),
            Filter::Atom(FilterAtom::Filter { expr, not }) => Ok(self.passes(expr, value)? != *not),
            Filter::Atom(FilterAtom::Test { expr, not }) => Ok(self.test(expr, value)? != *not),
            Filter::Atom(FilterAtom::Comparison(comparison)) => self.compare(comparison, value),
        }
    }

    fn test(&self, test: &Test, value: &'a str) -> Result<bool> {
        let Test::Function(function) = test else { return Ok(!self.values(test, value)?.is_empty()) };
        match &**function {
            TestFunction::Search(text, pattern) => self.matches(text, pattern, value, false),
            TestFunction::Match(text, pattern) => self.matches(text, pattern, value, true),
            _ => misused(),
        }
    }

    fn matches(&self, text: &FnArg, pattern: &FnArg, value: &'a str, is_whole: bool) -> Result<bool> {
        let (text, pattern) = (self.argument(text, value)?, self.argument(pattern, value)?);
        let [Some(text), Some(pattern)] = [&text, &pattern].map(|json| json_text::string(json.as_deref()?))
        else {
            return Ok(false);
        };
        let source = if is_whole { format!("^(?:{pattern})$") } else { pattern.into_owned() };
        let mut patterns = self.patterns.borrow_mut();
        if !patterns.contains_key(&source) {
            // Each item may bring a pattern of its own.
            if patterns.len() == MAX_KEPT_PATTERNS {
                patterns.clear();
            }
            patterns.insert(source.clone(), Pattern::new(&source)?);
        }
        let pattern = &patterns[&source];
        if is_whole {
            pattern.matches_whole(&text)
        } else {
            Ok(pattern.find(&text, 0, self.deadline)?.is_some())
        }
    }

    fn compare(&self, comparison: &Comparison, value: &'a str) -> Result<bool> {
        let (left, right) = comparison.vals();
        let order = match (self.operand(left, value)?, self.operand(right, value)?) {
            (Some(left), Some(right)) => order(&left, &right),
            (None, None) => Some(Ordering::Equal),
            _ => None,
        };
        Ok(match comparison {
            Comparison::Eq(..) => order.is_some_and(Ordering::is_eq),
            Comparison::Ne(..) => order.is_none_or(Ordering::is_ne),
            Comparison::Lt(..) => order.is_some_and(Ordering::is_lt),
            Comparison::Lte(..) => order.is_some_and(Ordering::is_le),
            Comparison::Gt(..) => order.is_some_and(Ordering::is_gt),
            Comparison::Gte(..) => order.is_some_and(Ordering::is_ge),
        })
    }

    fn operand(&self, comparable: &Comparable, value: &'a str) -> Result<Operand<'a>> {
        let found = match comparable {
            Comparable::Literal(literal) => return Ok(literal_text(literal)),
            Comparable::Function(function) => return self.function(function, value),
            Comparable::SingularQuery(SingularQuery::Current(steps)) => descend(value, steps),
            Comparable::SingularQuery(SingularQuery::Root(steps)) => {
                let mut known = self.from_root.borrow_mut();
                *known.entry(format!("{steps:?}")).or_insert_with(|| descend(self.root, steps))
            }
        };
        Ok(found.map(Cow::Borrowed))
    }

    fn function(&self, function: &TestFunction, value: &'a str) -> Result<Operand<'a>> {
        let number = match function {
            TestFunction::Value(argument) => return self.argument(argument, value),
            TestFunction::Length(argument) => self.argument(argument, value)?.and_then(|json| length(&json)),
            TestFunction::Count(FnArg::Test(query)) => Some(self.values(query, value)?.len()),
            _ => return misused(),
        };
        Ok(number.map(|number| number.to_string().into()))
    }

    fn argument(&self, argument: &FnArg, value: &'a str) -> Result<Operand<'a>> {
        match argument {
            FnArg::Literal(literal) => Ok(literal_text(literal)),
            FnArg::Test(test) => match &**test {
                Test::Function(function) => self.function(function, value),
                query => {
                    Ok(if let [only] = self.values(query, value)?[..] { Some(only.into()) } else { None })
                }
            },
            FnArg::Filter(_) => misused(),
        }
    }

    fn values(&self, query: &Test, value: &'a str) -> Result<Vec<&'a str>> {
        match query {
            Test::RelQuery(segments) => self.follow(segments, value),
            Test::AbsQuery(query) => self.follow(&query.segments, self.root),
            Test::Function(_) => misused(),
        }
    }
}

fn misused<T>() -> Result<T> {
    bail!(
        "The path misuses a function. Test with match(@.a, 'regex') or search(@.a, 'regex'), or compare \
         length(@.a), count(@.*) or value(@..a) with a value."
    )
}

fn descend<'a>(value: &'a str, steps: &[SingularQuerySegment]) -> Option<&'a str> {
    steps.iter().try_fold(value, |value, step| match step {
        SingularQuerySegment::Name(name) => member(value, name),
        SingularQuerySegment::Index(index) => item(value, *index),
    })
}

fn literal_text(literal: &Literal) -> Operand<'static> {
    let value = match literal {
        Literal::Int(number) => Value::from(*number),
        Literal::Float(number) => Value::from(*number),
        Literal::String(string) => Value::from(string.as_str()),
        Literal::Bool(boolean) => Value::from(*boolean),
        Literal::Null => Value::Null,
    };
    Some(value.to_string().into())
}

fn length(json: &str) -> Option<usize> {
    if is_container(json) {
        Some(children(json).count())
    } else {
        Some(json_text::string(json)?.chars().count())
    }
}

/// Only numbers and strings have an order. Other values are equal or not.
fn order(left: &str, right: &str) -> Option<Ordering> {
    if let (Ok(left), Ok(right)) = (left.parse::<i128>(), right.parse::<i128>()) {
        return Some(left.cmp(&right));
    }
    if let (Ok(left), Ok(right)) = (left.parse::<f64>(), right.parse::<f64>()) {
        return left.partial_cmp(&right);
    }
    if let (Some(left), Some(right)) = (json_text::string(left), json_text::string(right)) {
        return Some(left.cmp(&right));
    }
    let are_containers = is_container(left) && is_container(right);
    (left == right || are_containers && json_text::is_same_value(left, right)).then_some(Ordering::Equal)
}
