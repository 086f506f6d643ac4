//! One way in which a replacement does not take a tool's arguments.

use std::fmt;

use toolcrib_catalog::text;

/// Each holds the path of a parameter, such as `options.sort`, which is empty for the arguments as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::prune) enum Gap {
    /// The replacement has no such parameter.
    Missing(String),
    /// It takes fewer values.
    Narrower(String),
    /// The same call would mean something else: the default or the unit differs.
    OtherMeaning(String),
    /// Only the replacement requires it.
    Required(String),
}

impl Gap {
    /// The path of the parameter that would be lost, wholly or for some of its values.
    pub(in crate::prune) fn lost_parameter(&self) -> Option<&str> {
        match self {
            Self::Missing(path) | Self::Narrower(path) if !path.is_empty() => Some(path),
            _ => None,
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing(path) => write!(out, "lacks {}", text::quoted(path)),
            Self::Narrower(path) if path.is_empty() => write!(out, "may refuse some of its arguments"),
            Self::Narrower(path) => write!(out, "takes fewer values of {}", text::quoted(path)),
            Self::OtherMeaning(path) => write!(out, "has another default or unit for {}", text::quoted(path)),
            Self::Required(path) => write!(out, "requires {}", text::quoted(path)),
        }
    }
}
