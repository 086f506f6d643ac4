//! The list of rules, each in a file of its own.

mod enum_in_prose;
mod false_read_only;
mod gemini_refusal;
mod hidden_unicode;
mod invalid_schema;
mod missing_description;
mod name_clash;
mod opaque_name;
mod oversize_text;
mod provider_refusal;
mod repeated_boilerplate;
mod too_many_optionals;
mod unbounded_limit;
mod undescribed_parameter;
mod undocumented_default;
mod unmarked_destructive;
mod unpaged_list;
mod unused_defs;
mod vague_description;

use super::rule::Rule;

/// Every rule, those with the largest measured effect on a model's calls first.
pub static RULES: &[&Rule] = &[
    &enum_in_prose::RULE,
    &opaque_name::RULE,
    &missing_description::RULE,
    &vague_description::RULE,
    &undescribed_parameter::RULE,
    &undocumented_default::RULE,
    &too_many_optionals::RULE,
    &unbounded_limit::RULE,
    &unpaged_list::RULE,
    &unmarked_destructive::RULE,
    &false_read_only::RULE,
    &provider_refusal::RULE,
    &gemini_refusal::RULE,
    &invalid_schema::RULE,
    &name_clash::RULE,
    &hidden_unicode::RULE,
    &unused_defs::RULE,
    &repeated_boilerplate::RULE,
    &oversize_text::RULE,
];

impl Rule {
    /// The rule with this name, in any letter case and with `_` or `-`.
    pub fn named(name: &str) -> Option<&'static Rule> {
        let name = name.trim().replace('_', "-");
        RULES.iter().copied().find(|rule| rule.name.eq_ignore_ascii_case(&name))
    }
}
