//! Which of a validator's errors a server is sure to agree with. Many schemas are generated, and say more than
//! the code behind them checks. A refusal that the server would not make blocks a good call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use regex::Regex;
use toolcrib_catalog::numbers;

use super::shapes::Shapes;
use super::wording::error_path;

pub(super) struct Certainty<'a> {
    shapes: Rc<Shapes<'a>>,
    /// With `\w`, `\d` and `\b` for every script, as Python, Rust and .NET read them.
    unicode_patterns: RefCell<HashMap<String, Option<Regex>>>,
}

impl<'a> Certainty<'a> {
    pub(super) fn new(shapes: Rc<Shapes<'a>>) -> Self {
        Self { shapes, unicode_patterns: RefCell::default() }
    }

    pub(super) fn is_certain(&self, error: &ValidationError) -> bool {
        let (path, given) = (error_path(error), error.instance().as_ref());
        if given.is_null() && self.takes_null(&path) {
            return false;
        }
        match error.kind() {
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                context.iter().all(|branch| branch.iter().any(|error| self.is_certain(error)))
            }
            Kind::PropertyNames { error } => self.is_certain(error),
            Kind::Required { property } => {
                let name = property.as_str().unwrap_or_default();
                !self.shapes.at(&path).child(name).has_default()
            }
            Kind::Pattern { pattern } => {
                given.as_str().is_none_or(|text| text.is_ascii() || self.fails_in_unicode(pattern, text))
            }
            // The keys may have failed a pattern for the same reason.
            Kind::AdditionalProperties { unexpected } => {
                unexpected.iter().any(|key| key.is_ascii()) || !self.shapes.at(&path).takes_free_keys()
            }
            // Generators write `oneOf` for any union, and the server takes the first branch that fits.
            // It has compared them rounded.
            Kind::ExclusiveMaximum { .. }
            | Kind::ExclusiveMinimum { .. }
            | Kind::MultipleOf { .. }
            | Kind::UniqueItems => !numbers::any(given, |number| !numbers::is_exact(number)),
            Kind::OneOfMultipleValid { .. } => false,
            // These describe a string. Since draft 2019-09 they demand nothing of it.
            Kind::ContentEncoding { .. } | Kind::ContentMediaType { .. } | Kind::FromUtf8 { .. } => false,
            // The pattern is at fault, not the call.
            Kind::BacktrackLimitExceeded { .. } => false,
            _ => true,
        }
    }

    /// Many clients write null for what is unset, and many servers read it so.
    fn takes_null(&self, path: &[String]) -> bool {
        let is_optional = |(key, parent): (&String, &[String])| self.shapes.at(parent).is_optional(key);
        self.shapes.at(path).is_nullable() || path.split_last().is_some_and(is_optional)
    }

    fn fails_in_unicode(&self, pattern: &str, text: &str) -> bool {
        let mut patterns = self.unicode_patterns.borrow_mut();
        let regex = patterns.entry(pattern.to_owned()).or_insert_with(|| Regex::new(pattern).ok());
        regex.as_ref().is_some_and(|regex| !regex.is_match(text))
    }
}
