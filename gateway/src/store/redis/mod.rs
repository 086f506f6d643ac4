//! The store on a Redis or Valkey server, which replicas share.

mod backend;
mod pool;
mod scripts;

pub(super) use backend::Redis;
pub use backend::SharedStore;
