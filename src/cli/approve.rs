//! `toolcrib approve`

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::bail;
use toolcrib_catalog::text;

use crate::call::approve::{LIFE, Request};
use crate::config::{self, Config};
use crate::store::Store;
use crate::{runtime, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The code that the agent was given [default: go through every waiting call]
    code: Option<String>,

    /// Only the calls to this config's servers [default: all in your toolcrib.toml's `store`, or on this machine]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Args {
    /// A mistake in the user's own config must not hold up a call that waits on this machine.
    fn store(&self) -> anyhow::Result<Store> {
        let config = match (&self.config, config::user_path()) {
            (Some(path), _) => Config::load(path)?,
            (None, path) if path.exists() => Config::load(&path)
                .inspect_err(|error| tracing::warn!("looking on this machine alone: {error:#}"))
                .unwrap_or_default(),
            (None, _) => Config::default(),
        };
        Store::of(&config)
    }
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // An agent's shell usually has no terminal. This stops a slip, not an agent that means to get round it.
    if !std::io::stdin().is_terminal() {
        bail!("only a person can approve a call; run this yourself, in a terminal");
    }
    let store = args.store()?;
    let minutes = LIFE.as_secs() / 60;
    let mut requests = Request::pending(&store)?;
    requests.retain(|request| args.config.is_none() || request.owner == store.owner());
    if let Some(code) = &args.code {
        requests.retain(|request| request.code().eq_ignore_ascii_case(code.trim()));
        if requests.is_empty() {
            bail!(
                "no waiting call has the code {}; a request lasts {minutes} minutes, so have the agent try again. \
                 If the server's config has a `store`, give that config with --config",
                text::quoted(code)
            );
        }
    }
    if requests.is_empty() {
        terminal::print("No call is waiting for approval.")?;
    }
    for request in requests {
        let token = format!("the token {}", text::quoted(&request.caller));
        let caller = if request.caller == request.owner { "the user" } else { &token };
        terminal::print(&format!(
            "{}, from {} of {}\n{}\nApprove? [y/N]",
            request.code(),
            caller,
            text::escaped(&request.owner),
            request.question
        ))?;
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        let approved = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
        terminal::print(&match runtime::block_on(request.answer(&store, approved))? {
            true if approved => {
                format!("Approved. The agent can make this call once, within {minutes} minutes.")
            }
            true => "Not approved.".to_owned(),
            false => "That request has expired. Have the agent try again.".to_owned(),
        })?;
    }
    Ok(())
}
