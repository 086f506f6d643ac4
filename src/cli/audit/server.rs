//! `audit -- COMMAND` and `--url`: one live server, with no config.

use std::path::Path;

use anyhow::anyhow;
use toolcrib_gateway::config::Config;
use toolcrib_gateway::config::file::ServerEntry;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "One server, with no config")]
pub(super) struct ServerArgs {
    /// Start this server and audit it. Give it variables as in `-- env KEY=VALUE python server.py`
    #[arg(value_name = "COMMAND", last = true, group = "one_server", conflicts_with = "config")]
    command: Vec<String>,

    /// Audit the Streamable HTTP server at this address
    #[arg(long, value_name = "URL", group = "one_server", conflicts_with = "config")]
    url: Option<String>,

    /// Send this with each request to --url, as in 'Authorization: Bearer ${TOKEN}'; repeatable
    #[arg(long = "header", value_name = "NAME: VALUE", requires = "url")]
    headers: Vec<String>,

    /// The server's name in ids, and so in overrides and baselines
    #[arg(long, value_name = "NAME", default_value = "server", requires = "one_server")]
    name: String,
}

impl ServerArgs {
    /// A config with only that server, if one was given.
    pub fn config(&self) -> anyhow::Result<Option<Config>> {
        if self.command.is_empty() && self.url.is_none() {
            return Ok(None);
        }
        // The shell has already expanded the command.
        let mut words = self.command.iter().map(|word| word.replace("${", "$${"));
        let header = |header: &String| {
            let (name, value) =
                header.split_once(':').ok_or_else(|| anyhow!("write a --header as 'NAME: VALUE'"))?;
            anyhow::Ok((name.trim().to_owned(), value.trim().to_owned()))
        };
        let entry = ServerEntry {
            command: words.next(),
            args: words.collect(),
            url: self.url.clone(),
            headers: self.headers.iter().map(header).collect::<Result<_, _>>()?,
            ..ServerEntry::default()
        };
        Config::of_server(&self.name, entry).map(Some).map_err(|cause| anyhow!(cause))
    }

    /// Adds what would work here to a failure to list the server, whose own advice is about a config.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match (&self.url, self.command.first()) {
            (Some(_), _) => anyhow!("{error:#}\nIf it needs a key, give --header. A login needs a config."),
            (_, Some(_)) => {
                anyhow!("{error:#}\nIf it needs variables, give them as in `-- env KEY=VALUE COMMAND`.")
            }
            _ => error,
        }
    }

    /// Where the server's findings are put: the first argument that is a file of the project, the program if it
    /// is one, or else the server's name.
    pub fn place(&self) -> &Path {
        let mut words = self.command.iter().skip(1).chain(self.command.first()).map(Path::new);
        words.find(|path| path.is_relative() && path.is_file()).unwrap_or(Path::new(&self.name))
    }
}
