//! `store` and `store_prefix`: the Redis or Valkey server that replicas share.

use redis::IntoConnectionInfo;

use super::expand::Expander;
use super::file::File;
use crate::store::SharedStore;

const DEFAULT_PREFIX: &str = "toolcrib";
const MAX_PREFIX_BYTES: usize = 64;

/// `None` for the local store. A variable that is not set is an error: replicas that each fell back to a
/// store of their own would run a keyed call twice.
pub(super) fn resolve(file: &File, expander: &mut Expander) -> Result<Option<SharedStore>, String> {
    let Some(written) = &file.store else {
        let stray = "`store_prefix` goes with `store`; add `store = \"redis://HOST:6379\"`, or remove it";
        return file.store_prefix.as_ref().map_or(Ok(None), |_| Err(stray.to_owned()));
    };
    let url = expander.text("store", written)?;
    if url.is_empty() && written.ends_with(":-}") {
        return Ok(None);
    }
    expander.secrets.named("store", &url);
    let server = url.trim().into_connection_info().map_err(|_| {
        "`store` is not a Redis address; write redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for \
         TLS, and percent-encode any / ? # or % in the password"
    })?;
    let prefix = expander.text("store_prefix", file.store_prefix.as_deref().unwrap_or(DEFAULT_PREFIX))?;
    // With no colon, no prefix starts another's keys; with no wildcard, it can be scanned for as it is.
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if prefix.is_empty() || prefix.len() > MAX_PREFIX_BYTES || !prefix.chars().all(is_legal) {
        return Err(format!(
            "`store_prefix` is 1 to {MAX_PREFIX_BYTES} ASCII letters, digits, `_`, `-` and `.`"
        ));
    }
    Ok(Some(SharedStore { server, prefix }))
}
