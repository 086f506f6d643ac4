//! Tool definitions, as they arrive and as a model reads them.
//!
//! [`read`] turns [`Source`]s into a [`Catalog`] of [`Tool`]s. [`signature`] writes one tool as a typed
//! call, [`tokens`] counts what text costs, and [`text`] makes other people's prose safe to show.

mod catalog;
pub mod deprecation;
mod dialect;
pub mod export;
mod globs;
mod hints;
pub mod metaschema;
pub mod numbers;
mod overrides;
mod plan;
mod read;
pub mod schema;
pub mod signature;
pub mod text;
pub mod tokens;
mod tool;
pub mod verbs;
mod versioned_toml;

pub use catalog::{Catalog, UnknownName};
pub use dialect::plain::each_schema;
pub use globs::Globs;
pub use hints::Hints;
pub use overrides::{Overridden, Overrides, SchemaEdit};
pub use plan::Plan;
pub use read::{
    FileLocation, Loaded, Memo, ReadError, Source, json_documents, locate, read, read_text, read_with,
    yaml_documents,
};
pub use tool::{About, BadTool, RESERVED_SERVER, Tool};
