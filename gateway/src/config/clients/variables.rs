//! Each client's variables, rewritten as toolcrib's. No value is looked up, so a reference stays one.

use std::path::Path;

use toolcrib_catalog::text::quoted;

use super::client::Client;
use crate::config::expand::{closing_brace, is_variable_name, located};

/// How far to look for a closing brace, so that a run of opening ones does not take quadratic time.
const MAX_REFERENCE: usize = 4096;

pub struct VariableRewriter<'a> {
    pub client: Client,
    pub workspace: &'a Path,
    /// Whether anything so far depended on the workspace.
    pub used_workspace: bool,
    /// The first reference so far that only the client can answer.
    pub unanswered: Option<String>,
}

impl VariableRewriter<'_> {
    /// `own` names variables that the server gets and expands by itself, as `mcp-remote` does in its arguments.
    pub fn text(&mut self, mut text: &str, own: &[&str]) -> String {
        let (mut out, mut literal) = (String::new(), String::new());
        while let Some(first) = text.chars().next() {
            match self.reference(text, own) {
                Some((rewritten, rest)) => {
                    out.extend([escaped(&std::mem::take(&mut literal)), rewritten]);
                    text = rest;
                }
                None => {
                    literal.push(first);
                    text = &text[first.len_utf8()..];
                }
            }
        }
        out + &escaped(&literal)
    }

    /// A relative path is made absolute, so that it means the same from another file.
    pub fn path(&mut self, text: &str) -> String {
        let path = self.text(text, &[]);
        if path.starts_with(['/', '\\', '~', '$']) || path.get(1..2) == Some(":") {
            return path;
        }
        self.used_workspace = true;
        let start = escaped(&self.workspace.to_string_lossy());
        located(Path::new(&start), &path).display().to_string()
    }

    /// The reference that `text` starts with, if any, and what follows it.
    fn reference<'t>(&mut self, text: &'t str, own: &[&str]) -> Option<(String, &'t str)> {
        let opening = match self.client {
            Client::ClaudeDesktop | Client::Codex | Client::Zed => return None,
            Client::Opencode => "{",
            _ => "${",
        };
        let Some(after) = text.strip_prefix(opening) else { return self.unbraced(text, own) };
        let end = closing_brace(&after[..after.floor_char_boundary(MAX_REFERENCE)])?;
        Some((self.braced(&after[..end], own)?, &after[end + 1..]))
    }

    fn braced(&mut self, inside: &str, own: &[&str]) -> Option<String> {
        let name = inside.split(":-").next().unwrap_or_default();
        let expands_plain = matches!(self.client, Client::ClaudeCode | Client::GeminiCli | Client::Goose);
        match inside.split_once(':') {
            Some(("env", name)) => variable(name),
            Some(("input" | "command" | "config" | "file", rest)) if !rest.starts_with('-') => {
                self.unanswerable(inside)
            }
            _ if self.client == Client::Opencode => None,
            _ if self.client == Client::Continue => {
                let inside = inside.strip_prefix('{')?.strip_suffix('}')?.trim();
                inside.strip_prefix("secrets.").and_then(variable).or_else(|| self.unanswerable(inside))
            }
            _ => match inside {
                "userHome" => variable("HOME"),
                "/" | "pathSeparator" => Some(std::path::MAIN_SEPARATOR.to_string()),
                "workspaceFolder" | "workspaceRoot" => Some(self.of_workspace(self.workspace.as_os_str())),
                "workspaceFolderBasename" => Some(self.of_workspace(self.workspace.file_name()?)),
                _ if expands_plain && is_variable_name(name) && !own.contains(&name) => {
                    Some(format!("${{{inside}}}"))
                }
                _ => None,
            },
        }
    }

    /// Gemini CLI's `$NAME`, and its `%NAME%` on Windows.
    fn unbraced<'t>(&self, text: &'t str, own: &[&str]) -> Option<(String, &'t str)> {
        if self.client != Client::GeminiCli {
            return None;
        }
        let (name, rest) = match text.strip_prefix('$') {
            Some(after) => after.split_at(
                after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()),
            ),
            None => text.strip_prefix('%').filter(|_| cfg!(windows))?.split_once('%')?,
        };
        Some((variable(name).filter(|_| !own.contains(&name))?, rest))
    }

    fn of_workspace(&mut self, part: &std::ffi::OsStr) -> String {
        self.used_workspace = true;
        escaped(&part.to_string_lossy())
    }

    fn unanswerable(&mut self, inside: &str) -> Option<String> {
        self.unanswered.get_or_insert_with(|| {
            format!(
                "only its client can fill in {}; use an environment variable in its place",
                quoted(inside)
            )
        });
        None
    }
}

fn variable(name: &str) -> Option<String> {
    is_variable_name(name).then(|| format!("${{{name}}}"))
}

fn escaped(literal: &str) -> String {
    literal.replace("${", "$${")
}
