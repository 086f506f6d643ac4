//! One file a rule.

mod missing_description;
mod name_clash;
mod unmarked_destructive;

use super::Rule;

/// Every rule, those with the largest measured effect on a model's calls first.
pub static RULES: &[&Rule] = &[&missing_description::RULE, &unmarked_destructive::RULE, &name_clash::RULE];
