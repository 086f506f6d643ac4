//! Links that give the console the user's token.
//!
//! A browser keeps an address in its history even if the page rewrites it. So a link holds a code that works once,
//! and the page trades that for the token. A log gets no code either, only the path of a private file that has one.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::keyring::hash;
use super::user_token::UserToken;
use toolcrib_gateway::paths;

pub(super) struct SignIn {
    token: UserToken,
    address: SocketAddr,
    /// A page that sends the browser on to a link. It gets a new code whenever its own is used.
    page: PathBuf,
    unused: Mutex<Codes>,
}

/// As hashes, so that the time that a comparison takes tells nothing.
#[derive(Default)]
struct Codes {
    printed: Option<String>,
    in_page: Option<String>,
}

impl SignIn {
    /// Tells the user where the token is and how to open the console.
    pub(super) fn announce(token: UserToken, address: SocketAddr, is_watched: bool) -> Self {
        let name = address.to_string().replace([':', '[', ']'], "-");
        let page = paths::state_folder("console").join(format!("{name}.html"));
        let mut sign_in = Self { token, address, page, unused: Mutex::default() };
        let mut codes = Codes { in_page: sign_in.write_page(), printed: None };
        let file = sign_in.token.path.display();
        tracing::info!("callers need `Authorization: Bearer TOKEN`, with the token in {file}");
        let page = reqwest::Url::from_file_path(paths::resolved(&sign_in.page)).ok();
        if let Some(page) = page.filter(|_| codes.in_page.is_some()) {
            tracing::info!("to sign in to the console, open {page}");
        }
        if is_watched {
            let (link, code) = sign_in.new_link();
            tracing::info!("or use this link, which works once: {link}");
            codes.printed = Some(code);
        }
        sign_in.unused = Mutex::new(codes);
        sign_in
    }

    /// The token, if `code` has not been used.
    pub(super) fn redeem(&self, code: &str) -> Option<&str> {
        let mut unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner);
        let code = Some(hash(code));
        if unused.printed == code {
            unused.printed = None;
        } else if unused.in_page == code {
            unused.in_page = self.write_page();
        } else {
            return None;
        }
        Some(&self.token.secret)
    }

    pub(super) fn remove_page(&self) {
        let _ = std::fs::remove_file(&self.page);
    }

    /// A link, and the hash of its code. A fragment is sent to no server and no proxy.
    fn new_link(&self) -> (String, String) {
        let code = toolcrib_gateway::random::token();
        (format!("http://{}/#code={code}", self.address), hash(&code))
    }

    /// The hash of the code that the page now has.
    fn write_page(&self) -> Option<String> {
        let (link, code) = self.new_link();
        let html = format!(
            "<!doctype html><title>toolcrib</title><meta http-equiv=\"refresh\" content=\"0; url={link}\">\
             <a href=\"{link}\">Open the console</a>"
        );
        let written = paths::write_atomically(&self.page, |file| file.write_all(html.as_bytes()));
        written.inspect_err(|error| tracing::warn!("cannot write {}: {error}", self.page.display())).ok()?;
        Some(code)
    }
}
