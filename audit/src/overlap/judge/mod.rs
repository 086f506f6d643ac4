//! Judging one pair. Each rule has a file, and `pair` applies them in order.

mod access;
mod analog;
mod any_kind;
mod batch;
mod canned_query;
mod deprecated;
mod enum_value;
mod fixed_choice;
mod included_part;
mod one_kind;
mod pair;
mod parameter_wording;
mod reworded;
mod same_job;
mod second_action;
mod setter;
mod shortcut;
mod stated_effect;
mod verdict;
mod with_variant;
mod wording;

pub(super) use self::any_kind::kind_parameter;
pub(super) use self::batch::batched;
pub(super) use self::canned_query::queried_records;
pub(super) use self::one_kind::jobs_for_all;
pub(super) use self::pair::pair;
pub(super) use self::setter::may_set;
pub(super) use self::shortcut::shortcut_target;
pub(super) use self::with_variant::plain_job;
