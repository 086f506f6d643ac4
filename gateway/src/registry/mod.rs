//! The one catalog that the live servers and the definition files make, and what the user's config allows of it.

mod inputs;
mod live;
pub mod lock;
mod lock_check;
mod offer;
mod policy;
mod servers;
mod unmatched;
pub mod uri;

pub use inputs::{Inputs, LoadedInputs, read_lock};
pub(crate) use live::LiveRegistry;
pub use offer::Offer;
pub use policy::{CallDecision, Concern, Policy};
pub use servers::Registry;
