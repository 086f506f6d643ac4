//! Search over a catalog.
//!
//! An [`Index`] is immutable. It ranks tools by their words at once, and by meaning too after
//! [`Index::with_vectors`]. [`Index::rank`] gives a [`Ranking`], [`Index::find`] packs one into an
//! [`Answer`] within a token budget, and [`eval`] scores both against labelled queries.

mod analysis;
mod answer;
mod confidence;
mod dense;
mod document;
pub mod eval;
mod examples;
mod finders;
mod glossary;
mod lexical;
mod names;
mod rank;
mod snapshot;
pub mod usage;
mod vocabulary;

use std::sync::{Arc, Mutex};

use tantivy::directory::RamDirectory;
use toolcrib_catalog::{Catalog, Tool, UnknownName, text};

use examples::Examples;
use snapshot::Files;

pub use analysis::content_words;
pub use answer::{Answer, DEFAULT_MAX_TOKENS, Entry, Form, MIN_MAX_TOKENS, Request, Style};
pub use confidence::{Evidence, Match};
pub use dense::{
    Model, ModelError, ONNX_FILES, Pooling, Progress, SETTINGS_FILES, Settings, TOKENIZER_FILE, VectorCache,
    Vectors,
};
pub use examples::Example;
pub use lexical::TermMatch;
pub use names::NameMatch;
pub use rank::{Hit, Ranking};
pub use snapshot::Snapshots;
pub use vocabulary::Vocabulary;

/// Longer than any request for a tool, and short enough to be cheap.
pub const MAX_QUERY_CHARS: usize = 10_000;

/// A catalog, ready to be searched. Clones share their data.
#[derive(Clone)]
pub struct Index {
    catalog: Arc<Catalog>,
    lexical: Arc<lexical::Lexical>,
    names: Arc<names::Names>,
    servers: Arc<rank::Servers>,
    finders: Arc<finders::Finders>,
    vocabulary: Arc<Vocabulary>,
    examples: Arc<Examples>,
    dense: Option<Dense>,
    memo: Arc<Mutex<answer::Memo>>,
}

#[derive(Clone)]
struct Dense {
    model: Arc<Model>,
    /// Of the definitions alone.
    own: Vectors,
    /// With the examples blended in.
    vectors: Vectors,
}

/// What users add to an index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// Abbreviations and synonyms.
    pub vocabulary: Arc<Vocabulary>,
    /// The later count first.
    pub examples: Vec<Example>,
}

/// A failure of the libraries under the index. No catalog should cause one.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum IndexError {
    #[error("the word index failed: {0}")]
    Words(#[from] tantivy::TantivyError),
    #[error("the name index failed: {0}")]
    Names(#[from] fst::Error),
}

/// A search that cannot run as asked. Each message says what would work, to a person or a model.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum QueryError {
    #[error(
        "the query has no words; say what the tool should do, such as \"create issue\", or give a tool's id"
    )]
    NoWords,
    #[error(
        "the query is longer than the limit of {MAX_QUERY_CHARS} characters; name one step in a few words"
    )]
    TooLong,
    #[error("{0}; or leave the server out to search them all")]
    UnknownServer(UnknownName),
    #[error("{given} tokens are too few for an answer; allow at least {needed}")]
    BudgetTooSmall { given: usize, needed: usize },
    #[error("offset {offset} is past the last of {total} results; start again from offset 0")]
    PastTheEnd { offset: usize, total: usize },
    #[error(transparent)]
    Model(#[from] ModelError),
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
        let by_name = || names::write(catalog, &files).and_then(|()| finders::write(catalog, &files));
        let (words, names) = rayon::join(|| lexical::write(catalog.tools(), &files), by_name);
        words.and(names).map(|()| directory)
    }

    fn read(catalog: Arc<Catalog>, files: &Files) -> Result<Self, IndexError> {
        let lexical = Arc::new(lexical::Lexical::open(files, catalog.tools().len())?);
        let servers = Arc::new(rank::Servers::of(&catalog));
        let (vocabulary, examples, dense, memo) = Default::default();
        Ok(Self {
            catalog,
            lexical,
            servers,
            names: Arc::new(names::Names::open(files)?),
            finders: Arc::new(finders::Finders::open(files)?),
            vocabulary,
            examples,
            dense,
            memo,
        })
    }

    /// The same index, ranking by meaning too. `vectors` are this catalog's, from this model. Tune it afterwards.
    pub fn with_vectors(&self, model: Arc<Model>, vectors: Vectors) -> Self {
        Self { dense: Some(Dense { model, own: vectors.clone(), vectors }), ..self.clone() }
    }

    /// The same index with this tuning in place of its own. `cache` is its model's, and spares it the examples.
    pub fn tuned(&self, tuning: &Tuning, cache: Option<&mut VectorCache>) -> Result<Self, ModelError> {
        let examples = Examples::new(&self.catalog, tuning.examples.iter().map(|e| (&*e.id, &*e.query)));
        let mut dense = self.dense.clone();
        if let Some(dense) = &mut dense {
            dense.vectors = examples.blend(&dense.own, &dense.model, cache)?;
        }
        Ok(Self {
            vocabulary: tuning.vocabulary.clone(),
            examples: Arc::new(examples),
            dense,
            ..self.clone()
        })
    }

    /// An index of only the tools that `keep` accepts. Nothing of the others shows in it, not even in a score.
    pub fn subset(&self, keep: impl Fn(&Tool) -> bool) -> Result<Self, IndexError> {
        let (catalog, positions) = self.catalog.subset(keep);
        let dense = self.dense.as_ref().map(|Dense { model, own, vectors }| Dense {
            model: model.clone(),
            own: own.select(&positions),
            vectors: vectors.select(&positions),
        });
        let examples = Arc::new(self.examples.subset(&self.catalog, &catalog));
        Ok(Self { dense, examples, vocabulary: self.vocabulary.clone(), ..Self::build(Arc::new(catalog))? })
    }

    /// The model that it ranks with, if any.
    pub fn model(&self) -> Option<&Model> {
        self.dense.as_ref().map(|dense| &*dense.model)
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
        self.dense.as_ref().map(|dense| &dense.own)
    }

    /// Whether one is a clone of the other, so that what was computed from one holds for both.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.examples, &other.examples) && self.is_hybrid() == other.is_hybrid()
    }

    /// Whether it ranks by meaning as well as by words.
    pub fn is_hybrid(&self) -> bool {
        self.dense.is_some()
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

    fn tool(&self, position: usize) -> &Tool {
        &self.catalog.tools()[position]
    }
}
