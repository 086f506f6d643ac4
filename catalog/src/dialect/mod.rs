//! The parts of one definition, whichever provider's words it is in.

mod arguments;
mod definition;
pub(crate) mod plain;

pub(crate) use definition::Definition;
