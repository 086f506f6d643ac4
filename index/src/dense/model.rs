//! A sentence-embedding model in ONNX form, run by rten.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};
use toolcrib_catalog::text;

/// Where a model's folder may keep its weights, in order of preference.
pub const ONNX_FILES: [&str; 3] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
/// Where a model's folder keeps its tokenizer.
pub const TOKENIZER_FILE: &str = "tokenizer.json";

const MAX_TOKENS: usize = 128;
/// More than [`MAX_TOKENS`] can cover, so cutting here spares the tokenizer and changes nothing.
const MAX_CHARS: usize = 2_000;

/// Turns text into vectors of length one.
pub struct Model {
    network: rten::Model,
    tokenizer: Tokenizer,
    inputs: Vec<(NodeId, Input)>,
    output: NodeId,
    dimensions: usize,
    fingerprint: String,
    folder: PathBuf,
}

#[derive(Clone, Copy)]
enum Input {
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

impl Model {
    /// Loads the model in `folder`: its [`TOKENIZER_FILE`] and one of [`ONNX_FILES`].
    pub fn load(folder: &Path) -> Result<Self, ModelError> {
        let missing =
            || failed(folder)(format!("it needs {TOKENIZER_FILE} and one of {}", ONNX_FILES.join(", ")));
        let onnx =
            ONNX_FILES.iter().map(|file| folder.join(file)).find(|path| path.exists()).ok_or_else(missing)?;
        let weights = std::fs::read(&onnx).map_err(failed(&onnx))?;
        let vocabulary = folder.join(TOKENIZER_FILE);
        let settings = std::fs::read(&vocabulary).map_err(failed(&vocabulary))?;
        let fingerprint = blake3::Hasher::new().update(&weights).update(&settings).finalize().to_hex();

        let mut tokenizer = Tokenizer::from_bytes(settings).map_err(failed(&vocabulary))?;
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(failed(&vocabulary))?;

        let network =
            ModelOptions::with_all_ops().prepack_weights(true).load(weights).map_err(failed(&onnx))?;
        let names =
            [("input_ids", Input::Ids), ("attention_mask", Input::Mask), ("token_type_ids", Input::TypeIds)];
        let inputs =
            names.iter().filter_map(|&(name, input)| Some((network.find_node(name)?, input))).collect();
        let output = *network.output_ids().first().ok_or_else(|| failed(&onnx)("it has no output"))?;
        let (fingerprint, folder) = (fingerprint[..16].to_owned(), folder.to_owned());
        let mut model = Self { network, tokenizer, inputs, output, dimensions: 0, fingerprint, folder };
        model.dimensions = model.embed("tool")?.len();
        Ok(model)
    }

    /// The length of its vectors.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// A hash of its files.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// The vector of one text, computed on all cores.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, ModelError> {
        self.embed_on(text, None)
    }

    /// A quantised model scales its activations to each run's input, so a text's vector would depend on
    /// the rest of its batch. One text a run keeps vectors reproducible.
    pub(super) fn embed_on(
        &self,
        text: &str,
        pool: Option<&Arc<ThreadPool>>,
    ) -> Result<Vec<f32>, ModelError> {
        let encoding =
            self.tokenizer.encode_fast(text::clip(text, MAX_CHARS), true).map_err(failed(&self.folder))?;
        let tensor = |input| {
            let values = match input {
                Input::Ids => encoding.get_ids(),
                Input::Mask => encoding.get_attention_mask(),
                Input::TypeIds => encoding.get_type_ids(),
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
        let states: NdTensor<f32, 3> = outputs.swap_remove(0).try_into().map_err(failed(&self.folder))?;
        let mut sum = vec![0.0; states.size(2)];
        for token in states.to_vec().chunks(sum.len().max(1)) {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
        }
        Ok(normalised(sum))
    }
}

pub(super) fn normalised(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
