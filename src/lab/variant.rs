//! One way of offering the tools to the model.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use toolcrib_catalog::export::{self, Dialect, Names};
use toolcrib_catalog::{Catalog, Tool, text};
use toolcrib_index::Index;

use crate::mcp;

const SEARCH: &str = "find_tools";
const HELPFUL_ERRORS: &str = "helpful-errors";

/// How a variant differs from today's definitions, all listed, with plain errors.
#[derive(Clone, Default)]
pub struct VariantChanges {
    pub overrides: Option<PathBuf>,
    pub searches: bool,
    pub has_helpful_errors: bool,
}

pub enum VariantTools {
    Listed(Arc<Catalog>),
    Searched(Box<Index>),
}

pub struct Variant {
    pub name: String,
    pub(super) changes: VariantChanges,
    pub(super) tools: VariantTools,
    /// What each request lists, in the provider's dialect.
    pub(super) definitions: Vec<Value>,
    /// By the name that each is listed under.
    pub(super) listed: HashMap<String, ListedTool>,
    /// Of all that can change what the model reads, but for the ranking.
    pub fingerprint: blake3::Hash,
}

pub(super) struct ListedTool {
    pub id: String,
    /// The own name of each parameter that the dialect had to rename.
    pub parameters: BTreeMap<String, String>,
}

impl VariantChanges {
    /// Parses a list such as `fixes.toml,find_tools`.
    pub fn parse(list: &str) -> Result<Self, String> {
        let mut changes = Self::default();
        let parts =
            if Path::new(list).is_file() { vec![list] } else { list.split(',').map(str::trim).collect() };
        for part in parts {
            let is = |word: &str| text::words(part) == text::words(word);
            if is(SEARCH) {
                changes.searches = true;
            } else if is(HELPFUL_ERRORS) {
                changes.has_helpful_errors = true;
            } else if !Path::new(part).exists() {
                return Err(format!(
                    "{} is not a file of overrides, {SEARCH} or {HELPFUL_ERRORS}",
                    text::quoted(part)
                ));
            } else if changes.overrides.replace(part.into()).is_some() {
                return Err("a variant has one file of overrides; merge the two".to_owned());
            }
        }
        Ok(changes)
    }

    /// These changes on top of `baseline`.
    pub fn after(&self, baseline: &Self) -> Self {
        Self {
            overrides: self.overrides.clone().or_else(|| baseline.overrides.clone()),
            searches: self.searches || baseline.searches,
            has_helpful_errors: self.has_helpful_errors || baseline.has_helpful_errors,
        }
    }

    /// "all tools listed, plain errors".
    pub(super) fn describe(&self) -> String {
        let overrides = self.overrides.iter().map(|path| format!("{}, ", path.display())).collect::<String>();
        let tools = if self.searches { SEARCH } else { "all tools listed" };
        format!("{overrides}{tools}, {} errors", if self.has_helpful_errors { "helpful" } else { "plain" })
    }
}

impl Variant {
    pub fn new(
        name: &str,
        changes: VariantChanges,
        tools: VariantTools,
        dialect: Dialect,
    ) -> anyhow::Result<Self> {
        let (catalog, offered) = match &tools {
            VariantTools::Listed(catalog) => (catalog, catalog.clone()),
            VariantTools::Searched(index) => {
                // A script would have to run, so `run_script` is left out.
                let mut own = mcp::listed_in_place_of(index.catalog());
                own.retain(|tool| tool.name() != mcp::RUN_SCRIPT_NAME);
                (index.catalog(), Arc::new(Catalog::new(own, &mut Vec::new())))
            }
        };
        let (names, mut definitions, mut listed) = (Names::own(&offered), Vec::new(), HashMap::new());
        for tool in offered.tools().iter().filter(|tool| tool.is_for_model()) {
            // As MCP has it, a tool that takes free text is a function like any other.
            let mut written = export::tool(&Tool::new(tool.server(), &tool.to_mcp())?, &names, dialect);
            let function =
                if dialect == Dialect::OpenAi { &mut written.json["function"] } else { &mut written.json };
            function["name"] = names.name(tool).into();
            definitions.push(written.json);
            let entry = ListedTool { id: tool.id().to_owned(), parameters: written.parameters };
            listed.insert(names.name(tool).to_owned(), entry);
        }
        let hidden = Vec::from_iter(catalog.tools().iter().map(Tool::hidden));
        let all = json!([
            catalog.fingerprint().to_hex().as_str(),
            hidden,
            changes.searches,
            changes.has_helpful_errors
        ]);
        let fingerprint = blake3::hash(all.to_string().as_bytes());
        Ok(Self { name: name.to_owned(), changes, tools, definitions, listed, fingerprint })
    }

    pub fn catalog(&self) -> &Catalog {
        match &self.tools {
            VariantTools::Listed(catalog) => catalog,
            VariantTools::Searched(index) => index.catalog(),
        }
    }
}
