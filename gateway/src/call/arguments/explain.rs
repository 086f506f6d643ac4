//! A validator's errors as lines that say what would work.

use std::cell::Cell;
use std::rc::Rc;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;
use toolcrib_catalog::text::{self, counted};

use super::certainty::Certainty;
use super::shapes::Shapes;
use super::wording::{error_path, field, shown};

const MAX_LINES: usize = 20;
/// A longer list of values or names shows only the nearest.
const MAX_CHOICES: usize = 12;
/// Once a call's mistakes have been compared with this many values or names, the rest get them in order.
const MAX_COMPARISONS: usize = 10_000;

/// A line for each of the first errors that are certain, and a count of the others.
pub(super) fn lines(shapes: &Rc<Shapes>, errors: &[ValidationError]) -> Vec<String> {
    let explainer = Explainer {
        root: shapes.clone(),
        certainty: Certainty::new(shapes.clone()),
        comparisons: Cell::new(0),
    };
    let (mut lines, mut more) = (Vec::new(), 0);
    explainer.for_each_cause(errors, &mut |cause| {
        let keys = match cause.kind() {
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                unexpected.iter().map(Some).collect()
            }
            _ => vec![None],
        };
        for key in keys {
            if lines.len() == MAX_LINES {
                more += 1;
                continue;
            }
            let line = key.map_or_else(|| explainer.line(cause), |key| explainer.unknown_key(cause, key));
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    });
    lines.extend((more > 0).then(|| format!("and {} more", text::thousands(more))));
    lines
}

struct Explainer<'a> {
    root: Rc<Shapes<'a>>,
    certainty: Certainty<'a>,
    comparisons: Cell<usize>,
}

impl Explainer<'_> {
    /// The certain errors, with those of its closest alternative in place of a union's.
    fn for_each_cause(&self, errors: &[ValidationError], visit: &mut dyn FnMut(&ValidationError)) {
        for error in errors.iter().filter(|error| self.certainty.is_certain(error)) {
            let branch = match error.kind() {
                Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                    closest(context, error_path(error).len())
                }
                _ => None,
            };
            match branch {
                Some(branch) => self.for_each_cause(branch, visit),
                None => visit(error),
            }
        }
    }

    fn unknown_key(&self, error: &ValidationError, key: &str) -> String {
        let mut path = error_path(error);
        let mut names = self.root.at(&path).keys.all.clone();
        if self.may_compare(names.len()) {
            names = text::by_likeness(key, names);
        }
        path.push(key.to_owned());
        let line = format!("{} is not a parameter; leave it out", field(&path));
        if names.is_empty() {
            line
        } else {
            format!("{line}, or use {}", text::escaped(&text::some_of(&names, 5)))
        }
    }

    fn line(&self, error: &ValidationError) -> String {
        let (mut path, given) = (error_path(error), error.instance().as_ref());
        let shapes = self.root.at(&path);
        let remedy = match error.kind() {
            Kind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                path.push(name.to_owned());
                let expected = self.expected(&shapes.child(name), &Value::Null);
                return format!("{} is required; add {expected}", field(&path));
            }
            Kind::Enum { options } => {
                format!(
                    "use {}",
                    self.choices(&Vec::from_iter(options.as_array().into_iter().flatten()), given)
                )
            }
            Kind::Type { .. } | Kind::Constant { .. } | Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => {
                format!("use {}", self.expected(&shapes, given))
            }
            _ => broken_limit(error),
        };
        format!("{} is {}; {remedy}", field(&path), shown(given))
    }

    /// "one of "a", "b"" or "an integer or null".
    fn expected(&self, shapes: &Shapes, given: &Value) -> String {
        if !shapes.values.is_empty() && !shapes.takes_free_text {
            return self.choices(&shapes.values, given);
        }
        let named = |&name: &&str| match name {
            "null" => name.to_owned(),
            "array" | "integer" | "object" => format!("an {name}"),
            _ => format!("a {name}"),
        };
        let types: Vec<_> = shapes.types.iter().map(named).collect();
        if types.is_empty() { "a value".to_owned() } else { text::escaped(&types.join(" or ")) }
    }

    fn choices(&self, values: &[&Value], given: &Value) -> String {
        let nearest_first = values.len() > MAX_CHOICES && given.is_string() && self.may_compare(values.len());
        let considered = values.iter().take(if nearest_first { values.len() } else { MAX_CHOICES });
        let spelled: Vec<_> =
            considered.map(|value| text::escaped(&text::clip(&value.to_string(), 200))).collect();
        let mut spelled: Vec<_> = spelled.iter().map(String::as_str).collect();
        if nearest_first {
            spelled = text::by_likeness(&given.to_string(), spelled);
        }
        // Those past the first are only counted.
        spelled.resize(values.len(), "");
        format!("{}{}", if values.len() == 1 { "" } else { "one of " }, text::some_of(&spelled, MAX_CHOICES))
    }

    fn may_compare(&self, candidates: usize) -> bool {
        self.comparisons.replace(self.comparisons.get() + candidates) < MAX_COMPARISONS
    }
}

/// The remedy for a value of the right type.
fn broken_limit(error: &ValidationError) -> String {
    let size =
        |word: &str, limit: u64, noun: &str| format!("use at {word} {}", counted(limit as usize, noun));
    match error.kind() {
        Kind::Minimum { limit } => format!("use {limit} or more"),
        Kind::Maximum { limit } => format!("use {limit} or less"),
        Kind::ExclusiveMinimum { limit } => format!("use more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("use less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("use a multiple of {multiple_of}"),
        Kind::MinLength { limit } => size("least", *limit, "character"),
        Kind::MaxLength { limit } => size("most", *limit, "character"),
        Kind::MinItems { limit } => size("least", *limit, "item"),
        Kind::MaxItems { limit } => size("most", *limit, "item"),
        Kind::MinProperties { limit } => size("least", *limit, "key"),
        Kind::MaxProperties { limit } => size("most", *limit, "key"),
        Kind::Pattern { pattern } => {
            format!("use text that matches /{}/", text::escaped(&text::clip(pattern, 200)))
        }
        Kind::UniqueItems => "use each item once".to_owned(),
        Kind::FalseSchema => "leave it out".to_owned(),
        _ => text::escaped(&text::clip(&error.masked_with("it").to_string(), 200)),
    }
}

/// The alternative that the caller most likely aimed at: one of the right type, with the right tag if
/// they have tags, and then with the fewest errors.
fn closest<'a>(
    branches: &'a [Vec<ValidationError<'static>>],
    depth: usize,
) -> Option<&'a [ValidationError<'static>]> {
    let mismatches = |errors: &[ValidationError], at: usize| {
        let is_mismatch = |kind: &Kind| {
            matches!(kind, Kind::Enum { .. } | Kind::Constant { .. })
                || (at == depth && matches!(kind, Kind::Type { .. }))
        };
        errors.iter().filter(|error| is_mismatch(error.kind()) && error_path(error).len() == at).count()
    };
    let of_its_type = branches.iter().filter(|errors| mismatches(errors, depth) == 0);
    of_its_type.min_by_key(|errors| (mismatches(errors, depth + 1), errors.len())).map(Vec::as_slice)
}
