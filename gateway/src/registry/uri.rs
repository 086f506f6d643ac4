//! Resources' URIs as clients see them.
//!
//! Two servers may use one URI, and a link need not be listed, so a URI has to say whose it is:
//! `toolcrib://SERVER/URI`. The original comes last and unchanged, which leaves a template's braces alone.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::upstream::Upstream;

const SCHEME: &str = "toolcrib://";
/// A host knows an MCP App's page by its scheme.
const APP_SCHEME: &str = "ui://";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// `uri` as a client has to give it back. A web address stays as it is, because the client may fetch it itself.
pub fn qualified(server: &str, uri: &str) -> String {
    if is_web_address(uri) {
        return uri.to_owned();
    }
    format!("{}{}/{uri}", scheme_for(uri), utf8_percent_encode(server, ESCAPED))
}

/// The server and the URI that [`qualified`] made this one from.
pub fn parts(uri: &str) -> Option<(String, &str)> {
    let scheme = [SCHEME, APP_SCHEME].into_iter().find(|scheme| uri.starts_with(scheme))?;
    let (server, own) = uri[scheme.len()..].split_once('/').filter(|(_, own)| scheme_for(own) == scheme)?;
    Some((percent_decode_str(server).decode_utf8().ok()?.into_owned(), own))
}

/// Qualifies the string under `key`, if there is one.
pub fn qualify_field(server: &str, holder: &mut Value, key: &str) {
    if let Some(Value::String(uri)) = holder.get_mut(key) {
        *uri = qualified(server, uri);
    }
}

/// Qualifies the URI of a link or of an embedded resource, so that `caller` can read it back.
pub(crate) fn qualify_block(upstream: &Upstream, caller: &str, block: &mut Value) {
    let holder = match block["type"].as_str() {
        Some("resource_link") => block,
        Some("resource") => &mut block["resource"],
        _ => return,
    };
    match holder["uri"].as_str() {
        Some(uri) if is_web_address(uri) => upstream.note_link(caller, uri),
        _ => qualify_field(upstream.name(), holder, "uri"),
    }
}

/// Gives a server its own URIs back in arguments, where a model passes on a link that it was given.
pub(crate) fn restore_in(server: &str, arguments: &mut Value) {
    match arguments {
        Value::String(text) => {
            if let Some((_, own)) = parts(text).filter(|(owner, _)| owner == server) {
                *text = own.to_owned();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| restore_in(server, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| restore_in(server, field)),
        _ => {}
    }
}

/// What a server may take `uri` for, such as `note://a/c` for `NOTE://a/b/../%63`: with escapes, and without.
pub(crate) fn resolved(uri: &str) -> [String; 2] {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    match reqwest::Url::parse(&decoded(uri)) {
        Ok(url) if url.has_authority() => [url.to_string(), decoded(url.as_str())],
        _ => [uri.to_owned(), decoded(uri)],
    }
}

fn is_web_address(uri: &str) -> bool {
    uri.starts_with("https://") || uri.starts_with("http://")
}

fn scheme_for(uri: &str) -> &'static str {
    if uri.starts_with(APP_SCHEME) { APP_SCHEME } else { SCHEME }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_qualified_uri_gives_its_parts_back() {
        for (server, uri) in
            [("a/b c%", "file:///{+path}?x#y"), ("maps", "ui://map/view"), ("n", "toolcrib://m/x:y")]
        {
            assert_eq!(parts(&qualified(server, uri)), Some((server.to_owned(), uri)));
        }
        assert_eq!(qualified("maps", "ui://map/view"), "ui://maps/ui://map/view");
        assert_eq!(parts("ui://map/view"), None);
    }
}
