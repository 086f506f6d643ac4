//! One tool in a dialect.

use std::collections::BTreeMap;

use serde_json::Value;

use super::loss::Loss;

/// One tool in a dialect.
#[derive(Clone, Debug)]
pub struct Written {
    /// The definition.
    pub json: Value,
    /// Each parameter that had to be renamed: its new name, and the one that its server expects.
    pub parameters: BTreeMap<String, String>,
    /// What the dialect could not carry or had to change. If empty, the description and schema are exact.
    pub losses: Vec<Loss>,
}
