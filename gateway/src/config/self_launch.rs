//! Telling when an entry would start toolcrib, which must never be its own upstream.

use std::path::Path;

use crate::paths::same_file;

/// If this command line runs toolcrib, directly or through a wrapper such as `sh -c`, `cmd /c` or `env`:
/// the words after its name.
pub fn arguments<'a>(command: &'a str, args: &'a [String]) -> Option<Vec<&'a str>> {
    if is_toolcrib(command) {
        return Some(args.iter().map(String::as_str).collect());
    }
    let line = std::iter::once(command).chain(args.iter().map(String::as_str));
    let words = line.flat_map(|arg| arg.split([' ', '\t', '\n', '"', '\'', ';']));
    let words: Vec<_> = words.filter(|word| !word.is_empty() && *word != "--").collect();
    // Without `serve` after it, the name may be a folder that some server is given.
    let at = words.windows(2).position(|pair| pair[1] == "serve" && is_toolcrib(pair[0]))?;
    Some(words[at + 1..].to_vec())
}

/// Whether this command line runs a toolcrib that would read `config` again, and so start another.
pub fn rereads(command: &str, args: &[String], config: &Path) -> bool {
    let Some(words) = arguments(command, args) else { return false };
    let names_it = |word: &&str| same_file(Path::new(word.trim_start_matches("--config=")), config);
    let has_no_source = words.iter().skip(1).all(|word| word.starts_with('-'));
    words.iter().any(names_it) || (has_no_source && same_file(&super::user_path(), config))
}

/// Whether a command is toolcrib itself, wherever it is.
pub fn is_toolcrib(program: &str) -> bool {
    let file = program.rsplit(['/', '\\']).next().unwrap_or_default();
    // `toolcrib.exe`, `toolcrib@1.2` and an image's `toolcrib:latest`.
    let stem = file.split(['.', '@', ':']).next().unwrap_or_default();
    stem.eq_ignore_ascii_case("toolcrib")
        || std::env::current_exe().is_ok_and(|this| same_file(Path::new(program), &this))
}
