//! Sources to a catalog. Reading never starts a program or opens a connection.

mod envelope;
mod error;
mod file;
mod load;
mod locate;
mod openapi;
mod origin;
mod outline;
mod pieces;
mod source;
mod syntax;
mod text_file;
mod yaml;

pub use error::ReadError;
pub use file::Memo;
pub use load::{Loaded, read, read_with};
pub use locate::{FileLocation, locate};
pub use source::Source;
pub use syntax::json_documents;
pub use text_file::read_text;
pub use yaml::documents as yaml_documents;
