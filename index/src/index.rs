//! A catalog with everything that is built to search it.

use std::sync::Arc;

use tantivy::directory::RamDirectory;
use toolcrib_catalog::{Catalog, Tool, text};

use crate::embedding::{Embeddings, Model, ModelError, VectorCache, Vectors};
use crate::error::IndexError;
use crate::examples::{Example, ExampleIndex};
use crate::id_finders::{self, IdFinders};
use crate::lexical::{self, WordIndex};
use crate::names::{self, NameIndex};
use crate::prerequisites::Prerequisites;
use crate::server_table::ServerTable;
use crate::snapshot::{Files, Snapshots};
use crate::text_cache::TextCache;
use crate::vocabulary::Vocabulary;
use crate::weights::Weights;

/// A catalog, ready to be searched. Clones share their data.
#[derive(Clone)]
pub struct Index {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) lexical: Arc<WordIndex>,
    pub(crate) names: Arc<NameIndex>,
    pub(crate) servers: Arc<ServerTable>,
    pub(crate) id_finders: Arc<IdFinders>,
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) examples: Arc<ExampleIndex>,
    pub(crate) embeddings: Option<Embeddings>,
    pub(crate) weights: Weights,
    pub(crate) prerequisites: Arc<Prerequisites>,
    pub(crate) texts: Arc<TextCache>,
}

/// What users add to an index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// Abbreviations and synonyms.
    pub vocabulary: Arc<Vocabulary>,
    /// The later count first.
    pub examples: Vec<Example>,
}

impl Index {
    /// Indexes the words and names of `catalog`.
    pub fn build(catalog: Arc<Catalog>) -> Result<Self, IndexError> {
        let files = Files::new(Self::write(&catalog)?);
        Self::read(catalog, &files)
    }

    /// The same, from the catalog's snapshot if there is one, and leaving one if not.
    pub fn open(catalog: Arc<Catalog>, snapshots: &Snapshots) -> Result<Self, IndexError> {
        let key = catalog.fingerprint();
        if let Some(index) = snapshots.get(&key).and_then(|files| Self::read(catalog.clone(), &files).ok()) {
            return Ok(index);
        }
        let files = Self::write(&catalog)?;
        snapshots.put_all(&key, &files);
        Self::read(catalog, &Files::new(files))
    }

    fn write(catalog: &Catalog) -> Result<RamDirectory, IndexError> {
        let directory = RamDirectory::create();
        let files = Files::new(directory.clone());
        let by_name = || names::write(catalog, &files).and_then(|()| id_finders::write(catalog, &files));
        let (words, names) = rayon::join(|| lexical::write(catalog.tools(), &files), by_name);
        words.and(names).map(|()| directory)
    }

    fn read(catalog: Arc<Catalog>, files: &Files) -> Result<Self, IndexError> {
        let lexical = Arc::new(WordIndex::open(files, catalog.tools().len())?);
        let servers = Arc::new(ServerTable::of(&catalog));
        let (vocabulary, examples, embeddings, prerequisites, texts) = Default::default();
        Ok(Self {
            catalog,
            lexical,
            servers,
            names: Arc::new(NameIndex::open(files)?),
            id_finders: Arc::new(IdFinders::open(files)?),
            vocabulary,
            examples,
            embeddings,
            weights: *Weights::for_words(),
            prerequisites,
            texts,
        })
    }

    /// The same index, ranking by meaning too. `vectors` are this catalog's, from this model. Tune it afterwards.
    pub fn with_vectors(&self, model: Arc<Model>, vectors: Vectors) -> Self {
        Self { weights: *model.weights(), embeddings: Some(Embeddings::new(model, vectors)), ..self.clone() }
    }

    /// The same index, ranking with these weights in place of its model's.
    pub fn with_weights(&self, weights: Weights) -> Self {
        Self { weights, ..self.clone() }
    }

    /// The same index with this tuning in place of its own. `cache` is its model's, and spares it the examples.
    pub fn tuned(&self, tuning: &Tuning, cache: Option<&mut VectorCache>) -> Result<Self, ModelError> {
        let examples = ExampleIndex::new(&self.catalog, tuning.examples.iter().map(|e| (&*e.id, &*e.query)));
        let mut embeddings = self.embeddings.clone();
        if let Some(embeddings) = &mut embeddings {
            embeddings.with_examples =
                examples.blend(&embeddings.of_definitions, &embeddings.model, cache)?;
        }
        Ok(Self {
            vocabulary: tuning.vocabulary.clone(),
            examples: Arc::new(examples),
            embeddings,
            ..self.clone()
        })
    }

    /// An index of only the tools that `keep` accepts. Nothing of the others shows in it, not even in a score.
    pub fn subset(&self, keep: impl Fn(&Tool) -> bool) -> Result<Self, IndexError> {
        let (catalog, positions) = self.catalog.subset(keep);
        let embeddings = self.embeddings.as_ref().map(|embeddings| embeddings.select(&positions));
        let examples = Arc::new(self.examples.subset(&self.catalog, &catalog));
        Ok(Self {
            embeddings,
            examples,
            vocabulary: self.vocabulary.clone(),
            weights: self.weights,
            ..Self::build(Arc::new(catalog))?
        })
    }

    /// The model that it ranks with, if any.
    pub fn model(&self) -> Option<&Model> {
        self.embeddings.as_ref().map(|embeddings| &*embeddings.model)
    }

    /// How many examples the tool at `position` has.
    pub fn example_count(&self, position: usize) -> usize {
        self.examples.count(position)
    }

    /// What is indexed.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The tools' vectors, if it has them.
    pub fn vectors(&self) -> Option<&Vectors> {
        self.embeddings.as_ref().map(|embeddings| &embeddings.of_definitions)
    }

    /// Whether one is a clone of the other, so that what was computed from one holds for both.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.examples, &other.examples)
            && self.is_hybrid() == other.is_hybrid()
            && self.weights == other.weights
    }

    /// Whether it ranks by meaning as well as by words.
    pub fn is_hybrid(&self) -> bool {
        self.embeddings.is_some()
    }

    /// Up to five ids that `wanted` may have been meant as, the likeliest first.
    pub fn did_you_mean(&self, wanted: &str) -> Vec<&str> {
        let mut near = Vec::from_iter(self.names.exact(wanted));
        near.extend(self.names.near(wanted).into_iter().map(|(tool, _)| tool));
        near.sort_unstable();
        near.dedup();
        let mut ids = text::by_likeness(wanted, near.into_iter().map(|tool| self.tool(tool).id()));
        ids.truncate(5);
        ids
    }

    pub(crate) fn tool(&self, position: usize) -> &Tool {
        &self.catalog.tools()[position]
    }
}
