//! What a catalog costs, which definitions a model will misuse, and which tools overlap.

pub mod lint;
