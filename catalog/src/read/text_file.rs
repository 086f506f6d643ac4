//! A file's bytes as text.

use std::io::Read;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 512 << 20;

/// The text of a file, or of stdin for `-`: UTF-8, or UTF-16 with a byte-order mark. An error gives the
/// cause and what would work, but not the path.
pub fn read_text(path: &Path) -> Result<String, String> {
    let too_large = || format!("it is larger than the limit of {} MiB; split it", MAX_FILE_BYTES >> 20);
    let input: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(too_large());
    } else {
        Box::new(std::fs::File::open(path).map_err(|error| format!("{error}; check the path"))?)
    };
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("it is not UTF-8 text, or UTF-16 with a byte-order mark; save it as UTF-8".to_owned()),
    }
}
