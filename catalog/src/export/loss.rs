//! What an export could not keep.

use std::collections::BTreeSet;
use std::fmt;

use crate::text;

/// Something that a dialect could not carry or had to change. It names no tool, so equal ones can be counted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Loss {
    /// How the schema was rewritten.
    Changed(&'static str),
    /// A keyword that was left out of the schema.
    Keyword(String),
    /// A field that was left out of the definition, such as `annotations`.
    Field(String),
}

pub(super) type Losses = BTreeSet<Loss>;

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(how) => formatter.write_str(how),
            Self::Keyword(name) => write!(formatter, "the keyword {} was left out", text::quoted(name)),
            Self::Field(name) => write!(formatter, "the field {} was left out", text::quoted(name)),
        }
    }
}
