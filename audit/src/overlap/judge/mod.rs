//! Judging one pair. Each rule has a file, and `pair` applies them in order.

mod analog;
mod batch;
mod deprecated;
mod enum_value;
mod pair;
mod reworded;
mod same_job;
mod second_action;
mod setter;
mod stated_effect;
mod verdict;
mod with_variant;
mod wording;

pub(super) use self::batch::batched;
pub(super) use self::pair::pair;
pub(super) use self::with_variant::plain_job;
