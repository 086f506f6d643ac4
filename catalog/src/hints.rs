//! A tool's claims about its effects.

use serde::{Deserialize, Serialize};

/// What a tool's annotations claim about its effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hints {
    /// `readOnlyHint`, if given.
    pub read_only: Option<bool>,
    /// `destructiveHint`, if given.
    pub destructive: Option<bool>,
}

impl Hints {
    /// Whether they warn of destruction. `readOnlyHint: false` alone does, since MCP's default for
    /// `destructiveHint` is true.
    pub fn warn(self) -> bool {
        self.destructive.unwrap_or(self.read_only == Some(false))
    }
}
