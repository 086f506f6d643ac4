//! Every rule, in the order of the reports.

use super::{
    enum_in_prose, false_read_only, gemini_refusal, hidden_unicode, injected_instruction, invalid_schema,
    missing_description, name_clash, opaque_name, oversize_text, provider_refusal, removable_waste,
    repeated_boilerplate, too_many_optionals, unbounded_limit, undescribed_parameter, undocumented_default,
    unknown_name, unmarked_destructive, unpaged_list, unused_defs, vague_description,
};
use crate::lint::rule::Rule;

/// Every rule, those with the largest measured effect on a model's calls first.
pub static RULES: &[&Rule] = &[
    &enum_in_prose::RULE,
    &opaque_name::RULE,
    &missing_description::RULE,
    &vague_description::RULE,
    &unknown_name::RULE,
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
    &injected_instruction::RULE,
    &unused_defs::RULE,
    &removable_waste::RULE,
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
