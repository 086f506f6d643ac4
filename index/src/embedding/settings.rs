//! How a model wants to be used: from the files that sentence-transformers keeps beside it, or from the user.

use std::path::Path;

use serde_json::Value;

/// The optional files that [`Settings`] are read from.
pub const SETTINGS_FILES: [&str; 2] = ["1_Pooling/config.json", "config_sentence_transformers.json"];

/// What is not given here comes from the model's files, and failing that is mean pooling and no prefix.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How the states of a text's tokens become one vector.
    pub pooling: Option<Pooling>,
    /// What the model was trained to see before a query, such as `query: `.
    pub query_prefix: Option<String>,
    /// The same before a tool's text.
    pub document_prefix: Option<String>,
}

/// Which tokens make a text's vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pooling {
    /// All, averaged.
    #[default]
    Mean,
    /// The first.
    Cls,
    /// The last.
    Last,
}

impl std::str::FromStr for Pooling {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_lowercase().as_str() {
            "mean" | "mean_tokens" => Ok(Self::Mean),
            "cls" | "cls_token" => Ok(Self::Cls),
            "last" | "lasttoken" => Ok(Self::Last),
            _ => Err(format!(
                "pooling by {} is not supported; choose mean, cls or last",
                toolcrib_catalog::text::quoted(name)
            )),
        }
    }
}

impl Settings {
    /// Fills in what the files in `folder` say. An error names the file.
    pub(super) fn completed(&self, folder: &Path) -> Result<Self, String> {
        let [pooling, config] = SETTINGS_FILES.map(|file| {
            read(&folder.join(file)).map_err(|cause| format!("{file}: {cause}; correct or remove it"))
        });
        let (pooling, config) = (pooling?, config?);
        let switches = pooling.as_object().into_iter().flatten().filter(|(_, on)| **on == true);
        let mode = switches.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).next();
        let mode = pooling["pooling_mode"].as_str().or(mode);
        let prompt =
            |names: &[&str]| names.iter().find_map(|name| config["prompts"][name].as_str()).map(Into::into);
        Ok(Self {
            pooling: self.pooling.map(Ok).or_else(|| mode.map(str::parse)).transpose()?,
            query_prefix: self.query_prefix.clone().or_else(|| prompt(&["query"])),
            document_prefix: self.document_prefix.clone().or_else(|| prompt(&["document", "passage"])),
        })
    }
}

fn read(path: &Path) -> Result<Value, String> {
    if !path.exists() {
        return Ok(Value::Null);
    }
    let documents = toolcrib_catalog::json_documents(&toolcrib_catalog::read_text(path)?, &mut Vec::new())?;
    Ok(documents.into_iter().next().unwrap_or_default())
}
