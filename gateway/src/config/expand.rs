//! `${VAR}` and `${VAR:-default}`. `$${` is a literal `${`, and any other `$` is itself.

use std::path::{Path, PathBuf};

use super::secrets::Secrets;
use crate::paths;

/// How many defaults may lie inside one another.
const MAX_DEPTH: usize = 8;

/// A part of a value that may name variables.
pub enum Piece<'a> {
    /// Text that stands for itself.
    Literal(&'a str),
    /// `${NAME}` or `${NAME:-default}`.
    Variable {
        /// The variable.
        name: &'a str,
        /// What stands for it if it is unset.
        default: Option<&'a str>,
    },
}

/// Splits `text` at its references. The error does not quote it.
pub fn pieces(mut text: &str) -> Result<Vec<Piece<'_>>, String> {
    let malformed =
        || "has a `${` that opens no variable; write ${NAME}, ${NAME:-default}, or $${ for a literal ${";
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            pieces.extend([Piece::Literal(before), Piece::Literal("${")]);
            text = after;
            continue;
        }
        let end = closing_brace(after).ok_or_else(malformed)?;
        let inside = &after[..end];
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, rest)| (name, Some(rest)));
        if !is_variable_name(name) {
            return Err(malformed().to_owned());
        }
        pieces.extend([Piece::Literal(before), Piece::Variable { name, default }]);
        text = &after[end + 1..];
    }
    pieces.push(Piece::Literal(text));
    Ok(pieces)
}

/// Where the brace that was opened just before `text` closes.
pub fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1_usize;
    text.bytes().position(|byte| {
        depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
        depth == 0
    })
}

/// Parentheses are for Windows' `ProgramFiles(x86)`.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_()".contains(c))
}

/// Expands the values of one file, and keeps those that turn out to be secret.
pub struct Expander<'a> {
    /// What relative paths start from.
    pub folder: &'a Path,
    /// Those met so far.
    pub secrets: Secrets,
}

impl Expander<'_> {
    /// `key` says where the text stands, for an error.
    pub fn text(&mut self, key: &str, text: &str) -> Result<String, String> {
        self.nested(text, 0).map_err(|cause| format!("`{key}` {cause}"))
    }

    /// Expands the value of `key` as a path from the folder.
    pub fn path(&mut self, key: &str, text: &str) -> Result<PathBuf, String> {
        Ok(located(self.folder, &self.text(key, text)?))
    }

    fn nested(&mut self, text: &str, depth: usize) -> Result<String, String> {
        if depth > MAX_DEPTH {
            return Err(format!("has defaults nested more than {MAX_DEPTH} deep; simplify it"));
        }
        let mut expanded = String::new();
        for piece in pieces(text)? {
            match piece {
                Piece::Literal(text) => expanded += text,
                Piece::Variable { name, default } => {
                    // As in a shell, the default also stands in for an empty value.
                    let value = match (variable(name), default) {
                        (Some(value), _) if !value.is_empty() || default.is_none() => value,
                        (_, Some(default)) => self.nested(default, depth + 1)?,
                        _ => {
                            return Err(format!(
                                "needs the variable {name}, which is not set; set it where toolcrib is started"
                            ));
                        }
                    };
                    self.secrets.named(name, &value);
                    expanded += &value;
                }
            }
        }
        Ok(expanded)
    }
}

fn variable(name: &str) -> Option<String> {
    // Windows has no HOME, and configs travel between systems.
    std::env::var(name).ok().or_else(|| (name == "HOME").then(|| paths::home().display().to_string()))
}

/// `path` from `folder`, or from the home folder if it starts with `~`.
pub fn located(folder: &Path, path: &str) -> PathBuf {
    match Path::new(path).strip_prefix("~") {
        Ok(rest) => paths::home().join(rest),
        Err(_) => folder.join(path).components().collect(),
    }
}
