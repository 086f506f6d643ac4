//! State that outlives a request and is shared between processes: approvals, idempotency records, result
//! pages and usage. Unlike the cache, it cannot be computed again.

mod backend;
mod counts;
mod handle;
mod redis;
mod sqlite;

pub use self::backend::{Backend, Claim, now};
pub use self::handle::Store;
pub(crate) use self::handle::record_name;
pub use self::redis::SharedStore;
