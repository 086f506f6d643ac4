//! Which scopes a login asks for: the MCP specification's scope selection and step-up.

use toolcrib_gateway::upstream::oauth::Provider;

/// Asks for a refresh token.
const OFFLINE: &str = "offline_access";

/// Everything that has a say.
pub struct ScopeSources<'a> {
    /// The user's `oauth.scopes`, which no server can widen.
    pub configured: &'a [String],
    /// Those of the login that this one replaces.
    pub granted: &'a [String],
    /// Those that the server's challenges named.
    pub challenged: &'a [String],
    /// All that the server lists in its metadata.
    pub supported: &'a [String],
}

impl ScopeSources<'_> {
    /// With none, the provider applies its default. Its own list, which covers other servers too, is never used.
    pub fn select(&self, provider: &Provider) -> Vec<String> {
        let wanted = match (self.configured, self.challenged) {
            ([], []) => [self.granted, self.supported].concat(),
            ([], challenged) => [self.granted, challenged].concat(),
            (configured, _) => configured.to_vec(),
        };
        let offline = provider.scopes_supported.iter().flatten().find(|scope| *scope == OFFLINE);
        let mut scopes = Vec::new();
        for scope in wanted.iter().chain(offline.filter(|_| !wanted.is_empty())) {
            if !scopes.contains(scope) {
                scopes.push(scope.clone());
            }
        }
        scopes
    }
}
