//! The token that toolcrib makes for the user when the config has none. The user's programs read it from a file.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use toolcrib_gateway::{paths, random, secrets};

const FILE: &str = "http-token";

/// The token, and its file.
pub struct UserToken {
    pub secret: String,
    pub path: PathBuf,
}

/// 244 random bits, which need neither a salt nor a slow hash.
pub fn new_secret() -> String {
    format!("{}{}{}", secrets::TOKEN_PREFIX, random::token(), random::token())
}

impl UserToken {
    /// The stored one, unless another account could have read or written it.
    pub fn load_or_make() -> anyhow::Result<Self> {
        let path = paths::state_file(FILE);
        let secret = || -> std::io::Result<String> {
            // Servers that start together must end up with one token.
            let _turn = paths::lock_state("tokens.lock")?;
            let stored = paths::read_private(&path).map(|text| text.trim().to_owned());
            if let Some(secret) = stored.filter(|secret| secrets::is_token(secret)) {
                return Ok(secret);
            }
            let secret = new_secret();
            paths::write_atomically(&path, |file| writeln!(file, "{secret}")).map(|()| secret)
        };
        let failed = || {
            format!("cannot keep a token in {}; set TOOLCRIB_STATE_DIR to a folder of yours", path.display())
        };
        Ok(Self { secret: secret().with_context(failed)?, path })
    }
}
