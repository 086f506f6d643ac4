//! The lengths at which a signature is written.

/// How much of a tool a signature shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    pub(super) description_chars: usize,
    /// Of the note beside a required parameter, and beside an optional one.
    pub(super) required_note_chars: usize,
    pub(super) optional_note_chars: usize,
    pub(super) enum_values: usize,
    pub(super) depth: usize,
    pub(super) optional: OptionalParameters,
    pub(super) result_chars: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OptionalParameters {
    Typed,
    Named,
    Counted,
}

const ALL: usize = usize::MAX;

impl Detail {
    /// Everything.
    pub const FULL: Self = Self {
        description_chars: ALL,
        required_note_chars: ALL,
        optional_note_chars: ALL,
        enum_values: ALL,
        depth: ALL,
        optional: OptionalParameters::Typed,
        result_chars: ALL,
    };

    const CLIPPED_PROSE: Self = Self {
        description_chars: 500,
        required_note_chars: 140,
        optional_note_chars: 140,
        result_chars: 2_000,
        ..Self::FULL
    };
    const BRIEF_PROSE: Self = Self {
        description_chars: 260,
        required_note_chars: 100,
        optional_note_chars: 60,
        enum_values: 40,
        result_chars: 600,
        ..Self::CLIPPED_PROSE
    };
    const REQUIRED_NOTES: Self = Self { description_chars: 200, optional_note_chars: 0, ..Self::BRIEF_PROSE };
    const NO_NOTES: Self = Self { required_note_chars: 0, result_chars: 300, ..Self::REQUIRED_NOTES };
    const SHALLOW: Self = Self { description_chars: 160, enum_values: 12, depth: 2, ..Self::NO_NOTES };
    const OPTIONAL_NAMED: Self =
        Self { description_chars: 120, depth: 3, optional: OptionalParameters::Named, ..Self::SHALLOW };
    const OPTIONAL_COUNTED: Self = Self {
        enum_values: 8,
        depth: 2,
        optional: OptionalParameters::Counted,
        result_chars: 150,
        ..Self::OPTIONAL_NAMED
    };
    pub(super) const LEAST: Self =
        Self { description_chars: 60, enum_values: 3, depth: 1, result_chars: 0, ..Self::OPTIONAL_COUNTED };

    /// A result's type, which is there to be read and not to be written.
    pub(super) const TYPES_ONLY: Self = Self { required_note_chars: 0, optional_note_chars: 0, ..Self::FULL };

    /// From longest to shortest. Prose goes first, then optional parameters; required ones never go.
    pub const LEVELS: [Self; 9] = [
        Self::FULL,
        Self::CLIPPED_PROSE,
        Self::BRIEF_PROSE,
        Self::REQUIRED_NOTES,
        Self::NO_NOTES,
        Self::SHALLOW,
        Self::OPTIONAL_NAMED,
        Self::OPTIONAL_COUNTED,
        Self::LEAST,
    ];
}
