//! What the user asked `init` for, and the clients' files that this means.

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use super::text_file::TextFile;
use toolcrib_gateway::config::clients::{Client, ClientFile};
use toolcrib_gateway::config::syntax;
use toolcrib_gateway::paths::same_file;

/// What the user asked for. Paths are absolute.
pub struct InitRequest {
    /// If empty, the user-level files. One in the working directory may be anyone's, so it has to be named.
    pub files: Vec<PathBuf>,
    /// If empty, all.
    pub clients: Vec<Client>,
    pub config: PathBuf,
    /// Whether the user named `config`. If not, it is the one that every client and project shares.
    pub names_config: bool,
    pub check: bool,
}

/// A client's file, and what was in it when it was read.
pub struct FoundFile {
    pub file: ClientFile,
    pub original: TextFile,
}

impl InitRequest {
    pub(super) fn includes(&self, client: Client) -> bool {
        self.clients.is_empty() || self.clients.contains(&client)
    }

    /// The files to work on, and why others were skipped. One that was named has to be readable.
    pub(super) fn find(&self) -> anyhow::Result<(Vec<FoundFile>, Vec<String>)> {
        let clients = Client::ALL.iter().filter(|&&client| self.includes(client));
        let usual: Vec<_> =
            clients.flat_map(|client| client.user_files()).filter(|path| path.is_file()).collect();
        let (mut found, mut skipped) = (Vec::<FoundFile>::new(), Vec::new());
        for path in if self.files.is_empty() { &usual } else { &self.files } {
            match read(path) {
                Ok(one) if !self.includes(one.file.client) => {}
                Ok(_) if found.iter().any(|other| same_file(&other.file.path, path)) => {}
                Ok(one) => found.push(one),
                Err(error) if self.files.is_empty() => skipped.push(format!("{error:#}")),
                Err(error) => return Err(error),
            }
        }
        Ok((found, skipped))
    }
}

fn read(path: &Path) -> anyhow::Result<FoundFile> {
    let original = TextFile::read(path)?;
    let file = syntax::document(path, &original.text).and_then(|document| ClientFile::new(&document, path));
    let file = file.map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
    Ok(FoundFile { file, original })
}
