//! Choosing tools by pattern.

use globset::{Glob, GlobSet};

use crate::Tool;

/// Patterns with `*`, `?`, `[a-z]` and `{a,b}`. A tool matches by its id or by its bare name.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(GlobSet);

impl Globs {
    /// The error names the pattern that is wrong.
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self, globset::Error> {
        let globs =
            patterns.iter().map(|pattern| Glob::new(pattern.as_ref())).collect::<Result<Vec<_>, _>>()?;
        GlobSet::new(globs).map(Self)
    }

    /// Whether any of them matches.
    pub fn matches(&self, tool: &Tool) -> bool {
        // An id may have a suffix that tells two definitions apart, which no pattern can foresee.
        let unsuffixed = format!("{}__{}", tool.server(), tool.name());
        [tool.id(), &unsuffixed, tool.name()].iter().any(|name| self.0.is_match(name))
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        Self::new(&patterns)
    }
}
