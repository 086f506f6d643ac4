//! The tools that a caller may know of.

use toolcrib_catalog::{Globs, Tool};

/// A tool has to pass each limit that is set. The default has none.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    servers: Option<Vec<String>>,
    tools: Option<Vec<String>>,
    read_only: bool,
}

impl Scope {
    /// Only these servers, only the names that these globs match, and perhaps only read-only tools.
    pub fn new(servers: Option<Vec<String>>, tools: Option<Vec<String>>, read_only: bool) -> Self {
        Self { servers, tools, read_only }
    }

    /// Whether it has no limits.
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it allows only read-only tools.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// Says whether a tool is in it.
    pub fn filter(&self) -> impl Fn(&Tool) -> bool {
        let globs = self.globs();
        move |tool| {
            self.has_server(tool.server())
                && globs.as_ref().is_none_or(|globs| globs.grants(tool))
                && (!self.read_only || tool.hints().read_only == Some(true))
        }
    }

    /// Says whether a server's prompt or resource is in it. Getting one only reads.
    pub(crate) fn name_filter(&self) -> impl Fn(&str, &str) -> bool {
        let globs = self.globs();
        move |server, name| {
            self.has_server(server) && globs.as_ref().is_none_or(|globs| globs.grants_name(server, name))
        }
    }

    fn has_server(&self, server: &str) -> bool {
        self.servers.as_ref().is_none_or(|servers| servers.iter().any(|named| named == server))
    }

    /// The patterns were checked with the config. A bad one would match nothing.
    fn globs(&self) -> Option<Globs> {
        self.tools.as_ref().map(|patterns| Globs::new(patterns).unwrap_or_default())
    }

    /// Whether it takes in this server, whatever its tools turn out to be.
    pub fn names(&self, server: &str) -> bool {
        match (&self.servers, &self.tools) {
            (Some(servers), _) => servers.iter().any(|named| named == server),
            (None, Some(patterns)) => {
                patterns.iter().any(|pattern| pattern.starts_with(&format!("{server}__")))
            }
            (None, None) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Scope, Tool};

    #[test]
    fn a_name_that_spells_another_servers_id_is_outside() {
        let scope = Scope { tools: Some(vec!["notes__*".into(), "get_*".into()]), ..Scope::default() };
        let has =
            |(server, name)| scope.filter()(&Tool::new(server, &serde_json::json!({"name": name})).unwrap());
        assert_eq!(
            [("notes", "edit"), ("hub", "get_x"), ("hub", "notes__edit")].map(has),
            [true, true, false]
        );
    }
}
