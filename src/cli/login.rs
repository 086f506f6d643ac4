//! `toolcrib login`

use std::io::IsTerminal;
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use reqwest::Url;
use toolcrib_catalog::text::{by_likeness, quoted, some_of};

use super::input::ConfigArg;
use crate::login::LoginFlow;
use crate::terminal;
use toolcrib_gateway::config::{Config, Endpoint, OAuth};
use toolcrib_gateway::secrets;
use toolcrib_gateway::upstream::oauth::{self, LoginStore};

#[derive(clap::Args)]
pub struct LoginArgs {
    /// A server with a URL, by its name in the config
    server: String,

    #[command(flatten)]
    config: ConfigArg,

    /// Only print the address of the login page
    #[arg(long)]
    no_browser: bool,

    /// Delete the stored login
    #[arg(long, conflicts_with = "no_browser")]
    logout: bool,
}

pub fn run(args: LoginArgs) -> anyhow::Result<()> {
    let config = Config::load(&args.config.path()?)?;
    secrets::add(&config.secrets);
    let name = quoted(&args.server);
    let Endpoint::Http { url, headers, oauth } = endpoint(&config, &args.server)? else {
        bail!(
            "{name} is a command, and takes its credentials from `env`; only a server with a `url` has a login"
        );
    };
    let url = Url::parse(url).with_context(|| format!("the `url` of {name} is not valid"))?;
    let runtime = tokio::runtime::Runtime::new()?;
    if args.logout {
        let removed = runtime.block_on(LoginStore::of(&url).forget()).context("cannot delete the login")?;
        let outcome = if removed { "Logged out of" } else { "There was no login for" };
        return Ok(terminal::print(&format!("{outcome} {name}."))?);
    }
    if oauth::has_own_credentials(&url, headers) {
        bail!(
            "{name} has an Authorization header or a user in its URL, which wins over a login; remove that first"
        );
    }
    let browser = !args.no_browser && std::io::stdout().is_terminal();
    runtime.block_on(log_in(&url, oauth, browser)).with_context(|| format!("cannot log in to {name}"))?;
    Ok(terminal::print(&format!("Logged in to {name}."))?)
}

fn endpoint<'a>(config: &'a Config, server: &str) -> anyhow::Result<&'a Endpoint> {
    let (name, file) = (quoted(server), config.path.display());
    match config.servers.get(server).map(|server| &server.launch.endpoint) {
        Some(Ok(endpoint)) => Ok(endpoint),
        Some(Err(why)) => bail!("{name} cannot be used: {why}"),
        None if config.disabled.iter().any(|off| off == server) => bail!("{name} is switched off in {file}"),
        None if config.servers.is_empty() => bail!("{file} has no servers"),
        None => {
            let known = by_likeness(server, config.servers.keys().map(String::as_str));
            bail!("{file} has no server {name}; it has {}", some_of(&known, 10))
        }
    }
}

async fn log_in(url: &Url, settings: &OAuth, browser: bool) -> anyhow::Result<()> {
    let flow = LoginFlow::begin(url, settings).await?;
    terminal::print(&format!("Log in on this page:\n{}", flow.page))?;
    if browser {
        open(&flow.page);
    }
    flow.finish().await
}

/// No shell sees the address. If there is no browser, the printed address serves.
fn open(page: &Url) {
    let (program, args): (_, &[&str]) = match std::env::consts::OS {
        "macos" => ("open", &[]),
        "windows" => ("rundll32", &["url.dll,FileProtocolHandler"]),
        _ => ("xdg-open", &[]),
    };
    let mut opener = Command::new(program);
    let _ = opener
        .args(args)
        .arg(page.as_str())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}
