//! Choosing tools by pattern.

use globset::{Glob, GlobSet};

use crate::Tool;

/// Patterns with `*`, `?`, `[a-z]` and `{a,b}`. A tool matches by its id or by its bare name.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// The error names the pattern that is wrong.
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self, globset::Error> {
        let globs =
            patterns.iter().map(|pattern| Glob::new(pattern.as_ref())).collect::<Result<Vec<_>, _>>()?;
        let patterns = patterns.iter().map(|pattern| pattern.as_ref().to_owned()).collect();
        Ok(Self { patterns, set: GlobSet::new(globs)? })
    }

    /// Whether any of them matches.
    pub fn matches(&self, tool: &Tool) -> bool {
        self.set.is_match(tool.id()) || self.matches_name(tool.server(), tool.name())
    }

    /// The same for anything else that a server has a name for, such as a prompt or a resource.
    pub fn matches_name(&self, server: &str, name: &str) -> bool {
        self.set.is_match(unsuffixed(server, name)) || self.set.is_match(name)
    }

    /// The same for a list that gives a tool more freedom. A server chooses its tools' names, and could
    /// choose another server's ids, so here a pattern with `__` matches only ids.
    pub fn grants(&self, tool: &Tool) -> bool {
        self.set.is_match(tool.id()) || self.grants_name(tool.server(), tool.name())
    }

    /// The same for a prompt or a resource.
    pub fn grants_name(&self, server: &str, name: &str) -> bool {
        self.set.is_match(unsuffixed(server, name))
            || self.set.matches(name).iter().any(|&at| !self.patterns[at].contains("__"))
    }

    /// The patterns that match none of `tools`.
    pub fn unmatched<'a>(&self, tools: impl IntoIterator<Item = &'a Tool>) -> Vec<&str> {
        let mut unmatched: Vec<_> = self.patterns.iter().map(|pattern| Some(pattern.as_str())).collect();
        for tool in tools.into_iter().take_while(|_| !self.patterns.is_empty()) {
            let names = [tool.id(), &unsuffixed(tool.server(), tool.name()), tool.name()]
                .map(|name| self.set.matches(name));
            names.iter().flatten().for_each(|&at| unmatched[at] = None);
        }
        unmatched.into_iter().flatten().collect()
    }
}

/// An id may have a suffix that tells two definitions apart, which no pattern can foresee.
fn unsuffixed(server: &str, name: &str) -> String {
    format!("{server}__{name}")
}

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        Self::new(&patterns)
    }
}
