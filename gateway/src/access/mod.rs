//! Who is asking, and which tools exist for them.

mod caller;
mod scope;

pub use caller::Caller;
pub use scope::Scope;
