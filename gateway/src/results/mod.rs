//! Results that are too long for a model to read at once. Each is stored whole, so its tool runs only once, and
//! is then read in pages or searched.

mod deadline;
mod grep;
mod json;
mod next_page;
mod outline;
mod pages;
mod pattern;
mod select;
mod split;
mod stored;
mod whole;

pub(crate) use next_page::next_page;
pub use pages::NEXT_PAGE;
pub(crate) use pages::first_page;
pub(crate) use stored::whole_result;
pub use whole::{ResultFilter, whole};
