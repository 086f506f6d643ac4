//! The limit on one message from a server.

use crate::upstream::fault::Fault;

/// The most bytes in one message.
pub(super) const MAX_MESSAGE: usize = 64 << 20;

pub(super) fn too_large() -> Fault {
    Fault::new(
        format!("it sent a message of more than {} MiB", MAX_MESSAGE >> 20),
        "ask it for less at a time",
    )
}
