//! Meaning: a [`Model`] turns text into vectors, a [`VectorCache`] keeps them between runs, and
//! [`Vectors`] holds a catalog's.

mod cache;
mod embed;
mod model;
mod vectors;

pub use cache::VectorCache;
pub use embed::Progress;
pub use model::{Model, ModelError, ONNX_FILES, TOKENIZER_FILE};
pub use vectors::Vectors;
