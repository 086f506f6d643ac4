//! Results that are too long for a model to read at once. They are stored, so their tools run only once.

mod pages;
mod split;

pub use pages::NEXT_PAGE;
pub(crate) use pages::{first_page, next_page};
