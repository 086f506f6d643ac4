//! A model, and the vectors that it gave a catalog's tools.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::model::{EncodedText, Model, ModelError};
use super::vectors::Vectors;

#[derive(Clone)]
pub(crate) struct Embeddings {
    pub(crate) model: Arc<Model>,
    pub(crate) of_definitions: Vectors,
    /// What queries are compared with: the same, or what the phrasebook made of them.
    pub(crate) searched: Vectors,
    encoded_queries: Option<Arc<Mutex<HashMap<String, EncodedText>>>>,
}

impl Embeddings {
    pub(crate) fn new(model: Arc<Model>, vectors: Vectors) -> Self {
        Self { model, of_definitions: vectors.clone(), searched: vectors, encoded_queries: None }
    }

    /// The same for a catalog of only the tools at these positions.
    pub(crate) fn select(&self, positions: &[usize]) -> Self {
        let searched = self.searched.select(positions);
        Self { searched, ..Self::new(self.model.clone(), self.of_definitions.select(positions)) }
    }

    /// Runs the model only once for each text from now on. It keeps them all, so it is for a fixed set of queries.
    pub(crate) fn remember_queries(&mut self) {
        self.encoded_queries = Some(Arc::default());
    }

    pub(crate) fn encode(&self, query: &str) -> Result<EncodedText, ModelError> {
        let Some(known) = &self.encoded_queries else { return self.model.encode(query) };
        let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(encoded) = known().get(query) {
            return Ok(encoded.clone());
        }
        let encoded = self.model.encode(query)?;
        known().insert(query.to_owned(), encoded.clone());
        Ok(encoded)
    }
}
