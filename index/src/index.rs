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
use crate::phrasebook::{self, Phrasebook};
use crate::phrases::PhraseGroups;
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
    /// With embeddings, the phrasebook's jobs and the examples can lead to tools too.
    pub(crate) job_groups: Option<Arc<PhraseGroups>>,
    pub(crate) example_groups: Option<Arc<PhraseGroups>>,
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
            job_groups: None,
            example_groups: None,
            weights: *Weights::for_words(),
            prerequisites,
            texts,
        })
    }

    /// The same index, ranking by meaning too. `vectors` are this catalog's, from this model. Tune it afterwards.
    pub fn with_vectors(&self, model: Arc<Model>, vectors: Vectors) -> Self {
        Self { weights: *model.weights(), embeddings: Some(Embeddings::new(model, vectors)), ..self.clone() }
    }

    /// The same index, knowing how people ask for its tools. `book` is its model's; without a model nothing changes.
    pub fn with_phrasebook(&self, book: &Phrasebook, snapshots: Option<&Snapshots>) -> Self {
        let mut index = self.clone();
        if let Some(embeddings) = &mut index.embeddings {
            let attached = phrasebook::attach(book, &self.catalog, embeddings, snapshots);
            (embeddings.searched, index.job_groups) = (attached.vectors, Some(Arc::new(attached.jobs)));
        }
        index
    }

    /// The same index, ranking with these weights in place of its model's.
    pub fn with_weights(&self, weights: Weights) -> Self {
        Self { weights, ..self.clone() }
    }

    /// The same index with this tuning in place of its own. `cache` is its model's, and spares it the examples.
    pub fn tuned(&self, tuning: &Tuning, cache: Option<&mut VectorCache>) -> Result<Self, ModelError> {
        let examples = ExampleIndex::new(&self.catalog, tuning.examples.iter().map(|e| (&*e.id, &*e.query)));
        let vectors =
            self.embeddings.as_ref().map(|embeddings| examples.embed(embeddings, cache)).transpose()?;
        Ok(Self {
            vocabulary: tuning.vocabulary.clone(),
            example_groups: vectors.flatten().map(|vectors| Arc::new(examples.groups(vectors))),
            examples: Arc::new(examples),
            ..self.clone()
        })
    }

    /// An index of only the tools that `keep` accepts. Nothing of the others shows in it, not even in a score.
    pub fn subset(&self, keep: impl Fn(&Tool) -> bool) -> Result<Self, IndexError> {
        let (catalog, positions) = self.catalog.subset(keep);
        let embeddings = self.embeddings.as_ref().map(|embeddings| embeddings.select(&positions));
        let (examples, kept) = self.examples.subset(&self.catalog, &catalog);
        let example_vectors = self.example_groups.as_ref().map(|groups| groups.vectors.select(&kept));
        Ok(Self {
            embeddings,
            job_groups: self.job_groups.as_ref().map(|groups| Arc::new(groups.select(&positions))),
            example_groups: example_vectors.map(|vectors| Arc::new(examples.groups(vectors))),
            examples: Arc::new(examples),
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
        self.examples.of(position).len()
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
