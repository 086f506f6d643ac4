//! A sentence-embedding model in ONNX form, run by rten.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, Tensor};
use tokenizers::{Tokenizer, TruncationParams};
use toolcrib_catalog::text;

use super::settings::{Pooling, Settings};
use crate::weights::{WEIGHTS_FILE, Weights};

/// Where a model's folder may keep its network, in order of preference.
pub const ONNX_FILES: [&str; 3] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
/// Where a model's folder keeps its tokenizer.
pub const TOKENIZER_FILE: &str = "tokenizer.json";

const MAX_TOKENS: usize = 128;
/// More than [`MAX_TOKENS`] can cover, so cutting here spares the tokenizer and changes nothing.
const MAX_CHARS: usize = 2_000;
/// A phrase is this many tokens, and one starts at every so many.
const PHRASE: usize = 4;
const PHRASE_STEP: usize = 2;
/// Queries, and texts that have nothing to do with them.
const UNRELATED: [[&str; 2]; 2] =
    [["bake bread", "renew passport"], ["compress a log file", "chess opening"]];

/// Turns text into vectors of length one.
pub struct Model {
    network: rten::Model,
    tokenizer: Tokenizer,
    inputs: Vec<(NodeId, InputKind)>,
    output: NodeId,
    settings: Settings,
    weights: Weights,
    dimensions: usize,
    unrelated_cosine: f32,
    fingerprint: String,
    folder: PathBuf,
}

/// What the model makes of a text.
#[derive(Clone, Default)]
pub(crate) struct EncodedText {
    pub(crate) text: String,
    /// Of the whole.
    pub(crate) vector: Vec<f32>,
    /// Of each few tokens in a row, as they are meant there. Only a mean-pooled model's tokens can be used so.
    pub(crate) phrases: Vec<Vec<f32>>,
    pub(crate) tokens: usize,
}

#[derive(Clone, Copy)]
enum InputKind {
    Ids,
    Mask,
    TypeIds,
}

/// A model that cannot be loaded or run.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the embedding model at {path}: {cause}")]
pub struct ModelError {
    path: String,
    cause: String,
}

fn failed<E: Display>(path: &Path) -> impl Fn(E) -> ModelError {
    move |cause| ModelError { path: path.display().to_string(), cause: cause.to_string() }
}

fn ranking_weights(folder: &Path) -> Result<Weights, ModelError> {
    let path = folder.join(WEIGHTS_FILE);
    if !path.exists() {
        return Ok(Weights::for_default_model());
    }
    toolcrib_catalog::read_text(&path).and_then(|text| Weights::parse(&text)).map_err(failed(&path))
}

impl Model {
    /// Loads the model in `folder`: its [`TOKENIZER_FILE`] and one of [`ONNX_FILES`].
    pub fn load(folder: &Path, settings: &Settings) -> Result<Self, ModelError> {
        let settings = settings.completed(folder).map_err(failed(folder))?;
        let missing =
            || failed(folder)(format!("it needs {TOKENIZER_FILE} and one of {}", ONNX_FILES.join(", ")));
        let onnx =
            ONNX_FILES.iter().map(|file| folder.join(file)).find(|path| path.exists()).ok_or_else(missing)?;
        let vocabulary = folder.join(TOKENIZER_FILE);
        let tokenizer = std::fs::read(&vocabulary).map_err(failed(&vocabulary))?;
        let fingerprint = blake3::Hasher::new()
            .update_reader(File::open(&onnx).map_err(failed(&onnx))?)
            .map_err(failed(&onnx))?
            .update(&tokenizer)
            .update(format!("{settings:?}").as_bytes())
            .finalize()
            .to_hex();

        let mut tokenizer = Tokenizer::from_bytes(tokenizer).map_err(failed(&vocabulary))?;
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(failed(&vocabulary))?;

        let network =
            ModelOptions::with_all_ops().prepack_weights(true).load_file(&onnx).map_err(failed(&onnx))?;
        let names = [
            ("input_ids", InputKind::Ids),
            ("attention_mask", InputKind::Mask),
            ("token_type_ids", InputKind::TypeIds),
        ];
        let inputs =
            names.iter().filter_map(|&(name, input)| Some((network.find_node(name)?, input))).collect();
        let output = *network.output_ids().first().ok_or_else(|| failed(&onnx)("it has no output"))?;
        let (fingerprint, folder) = (fingerprint[..16].to_owned(), folder.to_owned());
        let mut model = Self {
            network,
            tokenizer,
            inputs,
            output,
            settings,
            weights: ranking_weights(&folder)?,
            dimensions: 0,
            unrelated_cosine: 0.0,
            fingerprint,
            folder,
        };
        for (query, text) in UNRELATED[0].into_iter().zip(UNRELATED[1]) {
            let (query, text) = (model.embed(query)?, model.embed_document(text, None)?);
            model.unrelated_cosine += query.iter().zip(&text).map(|(a, b)| a * b).sum::<f32>() / 2.0;
            model.dimensions = query.len();
        }
        Ok(model)
    }

    /// The length of its vectors.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// What to rank with: its folder's [`WEIGHTS_FILE`] or, failing that, the default model's weights.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// A hash of its files and settings.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// The vector of a query, computed on all cores.
    pub fn embed(&self, query: &str) -> Result<Vec<f32>, ModelError> {
        Ok(self.encode(query)?.vector)
    }

    pub(crate) fn encode(&self, query: &str) -> Result<EncodedText, ModelError> {
        let states = self.states(self.settings.query_prefix.as_deref(), query, None)?;
        let (vector, tokens) = (self.pooled(&states), states.len());
        let words = states.get(1..tokens.saturating_sub(1)).unwrap_or_default();
        let phrases = if words.len() > PHRASE && self.settings.pooling.unwrap_or_default() == Pooling::Mean {
            let starts = (0..words.len() - PHRASE + PHRASE_STEP).step_by(PHRASE_STEP);
            starts.map(|start| mean(&words[start..words.len().min(start + PHRASE)])).collect()
        } else {
            vec![vector.clone()]
        };
        Ok(EncodedText { text: query.to_owned(), vector, phrases, tokens })
    }

    pub(super) fn embed_document(
        &self,
        text: &str,
        pool: Option<&Arc<ThreadPool>>,
    ) -> Result<Vec<f32>, ModelError> {
        Ok(self.pooled(&self.states(self.settings.document_prefix.as_deref(), text, pool)?))
    }

    /// A cosine on a scale where unrelated texts are near 0. For some models they are near 0.7.
    pub(crate) fn rescaled(&self, cosine: f32) -> f32 {
        1.0 - (1.0 - cosine) / self.range()
    }

    /// How far its cosine of unrelated texts is from that of equal ones.
    pub(crate) fn range(&self) -> f32 {
        if self.unrelated_cosine < 0.2 { 1.0 } else { (1.0 - self.unrelated_cosine).max(1e-3) }
    }

    /// Whether `word` is one token, as the common words of a language are and their misspellings are not.
    pub(crate) fn knows(&self, word: &str) -> bool {
        self.tokenizer.encode_fast(word, false).is_ok_and(|tokens| tokens.len() == 1)
    }

    fn pooled(&self, states: &[Vec<f32>]) -> Vec<f32> {
        mean(match self.settings.pooling.unwrap_or_default() {
            Pooling::Mean => states,
            Pooling::Cls => states.chunks(1).next().unwrap_or_default(),
            Pooling::Last => states.rchunks(1).next().unwrap_or_default(),
        })
    }

    /// Each token's state. A quantised model scales its activations to each run's input, so a text's states
    /// would depend on the rest of its batch. One text a run keeps them reproducible.
    fn states(
        &self,
        prefix: Option<&str>,
        text: &str,
        pool: Option<&Arc<ThreadPool>>,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let text = prefix.unwrap_or_default().to_owned() + &text::clip(text, MAX_CHARS);
        let encoding = self.tokenizer.encode_fast(text, true).map_err(failed(&self.folder))?;
        let tensor = |input| {
            let values = match input {
                InputKind::Ids => encoding.get_ids(),
                InputKind::Mask => encoding.get_attention_mask(),
                InputKind::TypeIds => encoding.get_type_ids(),
            };
            NdTensor::from_data(
                [1, values.len()],
                values.iter().map(|&value| value as i32).collect::<Vec<_>>(),
            )
        };
        let inputs = self.inputs.iter().map(|&(node, input)| (node, tensor(input).into())).collect();
        let options = RunOptions::default().with_thread_pool(pool.cloned());
        let mut outputs =
            self.network.run(inputs, &[self.output], Some(options)).map_err(failed(&self.folder))?;
        // An export that pools by itself gives one state, whichever pooling is then applied to it.
        let states: Tensor<f32> = outputs.swap_remove(0).try_into().map_err(failed(&self.folder))?;
        let width = states.shape().last().map_or(1, |&width| width.max(1));
        Ok(states.into_data().chunks(width).map(<[f32]>::to_vec).collect())
    }
}

/// Does `work` on the threads that run models. They are awake, and idle for much of a run; a second pool
/// would compete with them for the cores.
pub(crate) fn on_model_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rten::thread_pool().run(work)
}

fn mean(states: &[Vec<f32>]) -> Vec<f32> {
    weighted_mean(states.iter().map(|state| (state, 1.0)))
}

/// Of length one.
pub(crate) fn weighted_mean(parts: impl IntoIterator<Item = (impl AsRef<[f32]>, f32)>) -> Vec<f32> {
    let mut sum = Vec::new();
    for (part, weight) in parts {
        sum.resize(part.as_ref().len(), 0.0f32);
        sum.iter_mut().zip(part.as_ref()).for_each(|(sum, value)| *sum += weight * value);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
    sum.iter_mut().for_each(|value| *value /= length);
    sum
}
