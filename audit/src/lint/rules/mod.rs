//! The list of rules, each in a file of its own.

mod enum_in_prose;
mod false_read_only;
mod gemini_refusal;
mod hidden_unicode;
mod injected_instruction;
mod invalid_schema;
mod list;
mod missing_description;
mod name_clash;
mod opaque_name;
mod oversize_text;
mod provider_refusal;
mod removable_waste;
mod repeated_boilerplate;
mod too_many_optionals;
mod unbounded_limit;
mod undescribed_parameter;
mod undocumented_default;
mod unknown_name;
mod unmarked_destructive;
mod unpaged_list;
mod unused_defs;
mod vague_description;

pub use list::RULES;
