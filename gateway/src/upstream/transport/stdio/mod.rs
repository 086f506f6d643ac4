//! The stdio transport: a message a line, to and from a child.

mod child;
mod lines;
mod process;
mod stderr;

pub use child::Child;
