//! Reading a config, whoever's file it is.

use std::path::Path;

use super::settings::Config;
use super::tokens::{self, Tokens};
use super::{clients, file, resolve, syntax};
use crate::files;

impl Config {
    /// Reads toolcrib's own file or a client's. An error names the file, and quotes no value from it.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let absolute = std::path::absolute(path)?;
        files::read_file(path, |text| {
            if is_toolcribs(&absolute, text)? {
                resolve::config(&file::File::parse(text)?, &absolute)
            } else {
                clients::ClientFile::new(&syntax::document(path, text)?, &absolute)?.into_config()
            }
        })
    }

    /// A config of one server and no file.
    pub fn of_server(name: &str, entry: file::ServerEntry) -> Result<Self, String> {
        let mut file = file::File::default();
        file.servers.insert(name.to_owned(), entry);
        let config = resolve::config(&file, Path::new(""))?;
        crate::secrets::add(&config.secrets);
        Ok(config)
    }
}

/// Whether this is toolcrib's own file, not a client's.
pub fn is_toolcribs(absolute: &Path, text: &str) -> Result<bool, String> {
    Ok(syntax::Syntax::of(absolute, text) == syntax::Syntax::Toml
        && syntax::document(absolute, text)?.get("mcp_servers").is_none()
        && clients::Client::of_user_file(absolute).is_none())
}

/// Reads only the tokens, so that a mistake elsewhere in the file cannot keep a revoked one alive.
pub fn read_tokens(path: &Path) -> anyhow::Result<Option<Tokens>> {
    files::read_file(path, |text| if is_toolcribs(path, text)? { tokens::parse(text) } else { Ok(None) })
}
