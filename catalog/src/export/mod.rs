//! Writing tools in a provider's dialect.

mod dialect;
mod rules;

pub use dialect::{Dialect, UnknownDialect};
pub use rules::refusals;
