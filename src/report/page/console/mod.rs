//! The console: a page with no data of its own, which draws what the JSON API answers.

mod page;

pub use page::Console;
