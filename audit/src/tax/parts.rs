//! Tokens, by what they are spent on.

use std::ops::Add;

use serde::Serialize;

/// The tax of one tool or of many, in four parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct TokenParts {
    /// The tool's own description.
    pub description: usize,
    /// Descriptions inside its schema.
    pub parameter_prose: usize,
    /// Enum values.
    pub enums: usize,
    /// Everything else: names, types, constraints and punctuation.
    pub structure: usize,
}

impl TokenParts {
    /// The sum of the four.
    pub fn total(self) -> usize {
        self.description + self.parameter_prose + self.enums + self.structure
    }

    pub(super) fn to_array(self) -> [usize; 4] {
        [self.description, self.parameter_prose, self.enums, self.structure]
    }
}

impl Add for TokenParts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            description: self.description + other.description,
            parameter_prose: self.parameter_prose + other.parameter_prose,
            enums: self.enums + other.enums,
            structure: self.structure + other.structure,
        }
    }
}

impl std::iter::Sum for TokenParts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
