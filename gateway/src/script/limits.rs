//! What one script may use. Its whole time is in the config.

use std::time::Duration;

pub(super) const MIB: usize = 1 << 20;

/// The time in which the engine is at work, not waiting for a call.
pub(super) const COMPUTING: Duration = Duration::from_secs(20);
pub(super) const MEMORY_BYTES: usize = 256 * MIB;
pub(super) const STACK_BYTES: usize = 4 * MIB;
/// Timers count too.
pub(super) const CALLS: usize = 1_000;
/// Further calls wait their turn.
pub(super) const PARALLEL_CALLS: usize = 8;
/// The arguments and results of all its calls, which the parent holds.
pub(super) const DATA_BYTES: usize = 64 * MIB;
/// What it returns and logs.
pub(super) const OUTPUT_BYTES: usize = 4 * MIB;
/// Of one caller. There is no limit for all together, with which one caller could keep another waiting.
pub(super) const PARALLEL_SCRIPTS: usize = 4;
