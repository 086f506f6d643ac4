//! How a word index is stored: what its writer and its reader agree on.

use tantivy::schema::Field;
use tantivy::{Segment, TantivyError};

pub(super) const FIELD: Field = Field::from_field_id(0);
pub(super) const WORDS_FILE: &str = "words";
/// Paired with the first word of each description, which is mostly its verb.
pub(super) const START: &str = "^";

/// What one term is to one tool. Each share is from 0 to 1.
pub(super) struct Posting {
    /// Of the most that the term can score.
    pub(super) strength: f32,
    /// Of the weight of the tool's name, and of its server's.
    pub(super) name: f32,
    pub(super) server: f32,
    /// The first of the document's fields that has it.
    pub(super) field: usize,
}

/// Two terms side by side, as one. No word has a space in it.
pub(super) fn pair(first: &str, second: &str) -> String {
    [first, second].join(" ")
}

pub(super) fn only_segment(index: &tantivy::Index) -> tantivy::Result<Segment> {
    index.searchable_segments()?.pop().ok_or_else(|| TantivyError::InternalError("it has no segment".into()))
}

impl Posting {
    /// A byte each, and never zero, which tantivy cannot store.
    pub(super) fn packed(&self) -> u32 {
        let byte = |share: f32| (share * 255.0).round() as u8;
        u32::from_le_bytes([byte(self.strength).max(1), byte(self.name), byte(self.server), self.field as u8])
    }

    pub(super) fn unpacked(packed: u32) -> Self {
        let [strength, name, server, field] = packed.to_le_bytes();
        let share = |byte: u8| f32::from(byte) * (1.0 / 255.0);
        Self { strength: share(strength), name: share(name), server: share(server), field: field.into() }
    }
}
