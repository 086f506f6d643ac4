//! What a rule's check reports.

use serde_json::Value;
use toolcrib_catalog::{SchemaEdit, schema};

use super::pointers::{self, Address};
use super::subject::Parameter;

/// A finding before it has its rule and tool, and before its text is escaped.
#[derive(Debug, Default)]
pub(super) struct Fault {
    pub parameter: Option<String>,
    /// Into the definition as MCP has it. Without one, the fault is in the tool's name.
    pub pointer: String,
    pub message: String,
    pub fix: Option<String>,
    pub saving: Option<usize>,
    /// The unsafe fix, from the root of the definition.
    pub edit: Option<SchemaEdit>,
    /// These become `pointer` and `edit`.
    place: Option<Address>,
    addition: Option<(Address, &'static str, Value)>,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn at(self, parameter: &Parameter) -> Self {
        Self { parameter: Some(parameter.path.clone()), ..self.on(parameter.forms[0]) }
    }

    /// `value` is a part of the definition.
    pub fn on(self, value: &Value) -> Self {
        Self { place: Some(Address::of(value)), ..self }
    }

    pub fn within(self, pointer: impl Into<String>) -> Self {
        Self { pointer: pointer.into(), ..self }
    }

    /// For one of `export::refusals`, which is about the name or the schema.
    pub fn within_refused(self, reason: &str) -> Self {
        self.within(if reason.starts_with("the name") { "/name" } else { "/inputSchema" })
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn saving(self, tokens: usize) -> Self {
        Self { saving: Some(tokens), ..self }
    }

    /// Proposes a keyword for `schema`, if there is one that can take it.
    pub fn adding(self, schema: Option<&Value>, keyword: &'static str, value: Value) -> Self {
        Self { addition: schema.map(|schema| (Address::of(schema), keyword, value)), ..self }
    }

    /// Proposes another value for the place that the fault is [`Self::within`].
    pub fn replacing(self, value: Option<String>) -> Self {
        let edit = value.map(|value| SchemaEdit { pointer: self.pointer.clone(), value: Some(value.into()) });
        Self { edit, ..self }
    }

    /// Completes the faults that were found in `definition`.
    pub fn add_pointers<'a>(definition: &Value, faults: impl Iterator<Item = &'a mut Self>) {
        let faults = Vec::from_iter(faults);
        let wanted = faults.iter().flat_map(|fault| [fault.place, fault.addition.as_ref().map(|it| it.0)]);
        let pointers = pointers::of(definition, wanted.flatten());
        for fault in faults {
            if let Some(pointer) = fault.place.and_then(|place| pointers[&place].as_ref()) {
                fault.pointer.clone_from(pointer);
            }
            if let Some((place, keyword, value)) = fault.addition.take() {
                let pointer = pointers[&place].as_ref().map(|parent| schema::pointer_to(parent, keyword));
                fault.edit = pointer.map(|pointer| SchemaEdit { pointer, value: Some(value) });
            }
        }
    }
}
