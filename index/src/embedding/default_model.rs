//! The model that the ranking's weights were chosen on, pinned to the byte.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::model::{ONNX_FILES, TOKENIZER_FILE};

/// The model that is used unless the user names another.
pub const DEFAULT_MODEL: PinnedModel = PinnedModel {
    name: "Xenova/all-MiniLM-L6-v2",
    commit: "751bff37182d3f1213fa05d7196b954e230abad9",
    files: &[
        PinnedFile {
            path: TOKENIZER_FILE,
            blake3: "43e7f76ab347da19c09233073ccddd0e4d07eb8070ced05f89569bc43a1bad9e",
        },
        PinnedFile {
            path: ONNX_FILES[0],
            blake3: "5cc64684f474bc626dd9aa32a50e54653de2274fdd02801a2381b56ba1aaa7a7",
        },
    ],
};

/// A model on Hugging Face, at one commit.
pub struct PinnedModel {
    /// In the form `owner/model`.
    pub name: &'static str,
    /// Unlike a branch, it does not move.
    pub commit: &'static str,
    /// All that it needs.
    pub files: &'static [PinnedFile],
}

/// A file whose contents are known.
pub struct PinnedFile {
    /// From the model's folder.
    pub path: &'static str,
    /// Not the hub's SHA-256, which is too slow to check at every start.
    blake3: &'static str,
}

impl PinnedFile {
    /// Fails unless `contents` are this file's.
    pub fn check(&self, contents: impl Read) -> io::Result<()> {
        if blake3::Hasher::new().update_reader(contents)?.finalize().to_hex().as_str() == self.blake3 {
            return Ok(());
        }
        Err(io::Error::other("its checksum is wrong, so it was damaged or changed on the way"))
    }

    /// Whether `folder` has this file, unchanged.
    pub fn is_in(&self, folder: &Path) -> bool {
        File::open(folder.join(self.path)).and_then(|file| self.check(file)).is_ok()
    }
}
