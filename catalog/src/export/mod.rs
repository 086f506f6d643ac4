//! Writing tools in a provider's dialect.
//!
//! [`Names`] gives each tool a name that every provider takes. [`tool`] and [`catalog`] write definitions
//! that the provider accepts, and list each [`Loss`]. [`refusals`] says why it would not accept the original.

mod dialect;
mod draft_2020;
mod gemini;
mod loss;
mod names;
mod provider;
mod root;
mod rules;
mod subschemas;
mod write;
mod written;

pub use dialect::{Dialect, UnknownDialect};
pub use loss::Loss;
pub use names::{Names, short_name};
pub use rules::refusals;
pub use write::{Export, catalog, tool};
pub use written::Written;
