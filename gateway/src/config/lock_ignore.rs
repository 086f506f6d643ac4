//! The parts of a definition that may change without notice.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;
use toolcrib_catalog::{Globs, Tool};

/// Patterns for paths, each for every tool or for some.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Ignore(#[schemars(with = "Vec<Written>")] Vec<Pattern>);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
struct Pattern {
    path: GlobMatcher,
    tools: Option<Globs>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write a path such as \"inputSchema/properties/*/default\", or { path = \"…\", tools = [\"…\"] }"
)]
enum Written {
    Path(String),
    Scoped { path: String, tools: Option<Vec<String>> },
}

impl TryFrom<Written> for Pattern {
    type Error = globset::Error;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let (path, tools) = match written {
            Written::Path(path) => (path, None),
            Written::Scoped { path, tools } => (path, tools),
        };
        let path = GlobBuilder::new(path.trim_start_matches('/')).literal_separator(true).build()?;
        Ok(Self { path: path.compile_matcher(), tools: tools.map(Globs::try_from).transpose()? })
    }
}

impl Ignore {
    /// Adds a pattern for every tool.
    pub fn add(&mut self, path: &str) -> Result<(), globset::Error> {
        self.0.push(Written::Path(path.to_owned()).try_into()?);
        Ok(())
    }

    pub(crate) fn covers(&self, tool: &Tool, path: &str) -> bool {
        self.0.iter().any(|pattern| {
            pattern.path.is_match(path) && pattern.tools.as_ref().is_none_or(|tools| tools.grants(tool))
        })
    }
}
