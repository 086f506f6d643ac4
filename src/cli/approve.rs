//! `toolcrib approve`

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::bail;
use toolcrib_catalog::text;

use crate::report::{Cell, Document};
use crate::{runtime, terminal};
use toolcrib_gateway::call::{APPROVAL_LIFE, ApprovalReply, PendingApproval};
use toolcrib_gateway::call::{AlwaysAllowed, always_offer};
use toolcrib_gateway::config::{self, Config};
use toolcrib_gateway::store::Store;

#[derive(clap::Args)]
pub struct ApproveArgs {
    /// The code that the agent was given [default: go through every waiting call]
    code: Option<String>,

    /// Show what is always allowed
    #[arg(long, conflicts_with_all = ["code", "revoke"])]
    list: bool,

    /// Ask again about this tool, for every caller
    #[arg(long, value_name = "ID", conflicts_with = "code")]
    revoke: Option<String>,

    /// Only the calls to this config's servers [default: all in your toolcrib.toml's `store`, or on this machine]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ApproveArgs {
    /// A mistake in the user's own config must not hold up a call that waits on this machine.
    fn store(&self) -> anyhow::Result<Store> {
        let config = match (&self.config, config::user_path()) {
            (Some(path), _) => Config::load(path)?,
            (None, path) if path.exists() => Config::load(&path)
                .inspect_err(|error| tracing::warn!("looking on this machine alone: {error:#}"))
                .unwrap_or_default(),
            (None, _) => Config::default(),
        };
        config.open_store()
    }

    fn covers(&self, store: &Store, owner: &str) -> bool {
        self.config.is_none() || owner == store.owner()
    }

    fn always_allowed(&self, store: &Store) -> anyhow::Result<Vec<AlwaysAllowed>> {
        let mut allowed = AlwaysAllowed::list(store)?;
        allowed.retain(|allowed| self.covers(store, &allowed.owner));
        Ok(allowed)
    }
}

pub fn run(args: &ApproveArgs) -> anyhow::Result<()> {
    match &args.revoke {
        Some(id) => revoke(args, id),
        None if args.list => list(args),
        None => answer_waiting(args),
    }
}

fn list(args: &ApproveArgs) -> anyhow::Result<()> {
    let allowed = args.always_allowed(&args.store()?)?;
    if allowed.is_empty() {
        return Ok(terminal::print("Nothing is always allowed.")?);
    }
    let row = |AlwaysAllowed { id, concern, owner, caller, .. }: &AlwaysAllowed| {
        Vec::from([id, &concern.to_string(), &who(caller, owner), owner].map(|cell| Cell::foreign(cell)))
    };
    let mut doc = Document::default();
    doc.table(&["tool", "allowed", "caller", "config"], allowed.iter().map(row));
    Ok(terminal::print(&doc.to_text())?)
}

fn revoke(args: &ApproveArgs, id: &str) -> anyhow::Result<()> {
    let store = args.store()?;
    let mut allowed = args.always_allowed(&store)?;
    allowed.retain(|allowed| allowed.id == id);
    if allowed.is_empty() {
        bail!("{} is not always allowed; `toolcrib approve --list` shows what is", text::quoted(id));
    }
    for allowed in allowed {
        runtime::block_on(allowed.revoke(&store))?;
    }
    Ok(terminal::print(&format!("{} needs approval again.", text::escaped(id)))?)
}

fn answer_waiting(args: &ApproveArgs) -> anyhow::Result<()> {
    // An agent's shell usually has no terminal. This stops a slip, not an agent that means to get round it.
    if !std::io::stdin().is_terminal() {
        bail!("only a person can approve a call; run this yourself, in a terminal");
    }
    let store = args.store()?;
    let minutes = APPROVAL_LIFE.as_secs() / 60;
    let mut requests = PendingApproval::pending(&store)?;
    requests.retain(|request| args.covers(&store, &request.owner));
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
        let reply = ask(&request)?;
        terminal::print(&match (runtime::block_on(request.answer(&store, reply))?, reply) {
            (false, _) => "That request has expired. Have the agent try again.".to_owned(),
            (true, ApprovalReply::Yes) => {
                format!("Approved. The agent can make this call once, within {minutes} minutes.")
            }
            (true, ApprovalReply::Always) => {
                "Approved until the tool's definition changes, or `toolcrib approve --revoke` ends it."
                    .to_owned()
            }
            (true, ApprovalReply::No | ApprovalReply::Nothing) => "Not approved.".to_owned(),
        })?;
    }
    Ok(())
}

fn ask(request: &PendingApproval) -> anyhow::Result<ApprovalReply> {
    let always = always_offer(&request.always);
    let choices = always.as_ref().map_or("[y/N]".to_owned(), |label| format!("[y/N/a] (a: {label})"));
    terminal::print(&format!(
        "{}, from {} of {}\n{}\nApprove? {choices}",
        request.code(),
        who(&request.caller, &request.owner),
        text::escaped(&request.owner),
        request.question
    ))?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => ApprovalReply::Yes,
        "a" | "always" if always.is_some() => ApprovalReply::Always,
        _ => ApprovalReply::No,
    })
}

fn who(caller: &str, owner: &str) -> String {
    if caller == owner { "the user".to_owned() } else { format!("the token {}", text::quoted(caller)) }
}
