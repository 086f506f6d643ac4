//! Scoring what a model did.

pub mod recorded_calls;
