//! Who is asking, and which tools exist for them.

mod caller;
mod rate;
mod scope;

pub use caller::Caller;
pub use rate::RateExceeded;
pub use scope::Scope;
