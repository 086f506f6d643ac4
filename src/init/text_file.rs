//! One of the user's files, written back the way that it was saved.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use toolcrib_gateway::{files, paths};

pub struct TextFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// With `\n` for every line ending.
    pub text: String,
    crlf: bool,
}

impl TextFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = files::read_file(path, |text| Ok(text.to_owned()))?;
        let crlf = 2 * text.matches("\r\n").count() > text.matches('\n').count();
        Ok(Self {
            path: path.to_owned(),
            bytes: std::fs::read(path)?,
            text: text.replace("\r\n", "\n"),
            crlf,
        })
    }

    /// A file that does not exist is empty.
    pub fn read_or_empty(path: &Path) -> anyhow::Result<Self> {
        if path.exists() {
            return Self::read(path);
        }
        Ok(Self { path: path.to_owned(), bytes: Vec::new(), text: String::new(), crlf: false })
    }

    /// `text` with this file's line endings, encoding and byte-order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.crlf { &text.replace('\n', "\r\n") } else { text };
        let marked = format!("\u{FEFF}{text}");
        match self.bytes[..] {
            [0xFF, 0xFE, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xFE, 0xFF, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            [0xEF, 0xBB, 0xBF, ..] => marked.into_bytes(),
            _ => text.into(),
        }
    }

    pub fn replace(&self, text: &str) -> anyhow::Result<()> {
        self.overwrite(&self.encode(text), FileMode::AsItWas)
    }

    /// Unless someone else has written to it since it was read.
    pub fn overwrite(&self, bytes: &[u8], access: FileMode) -> anyhow::Result<()> {
        if std::fs::read(&self.path).unwrap_or_default() != self.bytes {
            bail!("{} changed just now; close its client and run this again", self.path.display());
        }
        write(&self.path, bytes, access)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileMode {
    AsItWas,
    /// Mode 0600.
    Private,
}

/// Replaces a file in one step. A link stays a link.
pub fn write(path: &Path, bytes: &[u8], access: FileMode) -> anyhow::Result<()> {
    let target = paths::resolved(path);
    let replace = || -> io::Result<()> {
        let folder = target.parent().unwrap_or(&target);
        paths::create_private(folder)?;
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        temporary.write_all(bytes)?;
        if let (FileMode::AsItWas, Ok(old)) = (access, target.metadata()) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file().sync_all()?;
        paths::rename_into_place(temporary, &target)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
