//! The values at a JSONPath (RFC 9535).
//!
//! `jsonpath-rust` parses the path. It is followed here, because the libraries' own evaluators cannot be stopped
//! and need the result as a tree.

mod filter;
mod path;
mod query;
#[cfg(test)]
mod tests;

pub(super) use path::select;
