//! The shapes of tools' results: names and types, never values. Few tools declare one, and a script needs it.

mod data_keys;
mod declared;
mod learned;
mod shape;
mod write;

pub(crate) use declared::declared_shapes;
pub(crate) use learned::LearnedShapes;
pub use learned::clear;
pub(crate) use shape::ResultShape;
