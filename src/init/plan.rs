//! Deciding what happens to each server and each file. Nothing is written here.

use std::collections::BTreeSet;

use super::edit;
use super::gateway_entry::GatewayEntry;
use super::history::History;
use super::program::Program;
use super::request::{FoundFile, InitRequest};
use super::target_config::{TargetConfig, is_same};
use toolcrib_gateway::config::Launch;
use toolcrib_gateway::config::clients::{Client, ClientFile, ClientServer};
use toolcrib_gateway::config::expand::Expander;
use toolcrib_gateway::config::file::ServerEntry;
use toolcrib_gateway::config::secrets::Secrets;

pub struct InitPlan {
    pub target: TargetConfig,
    pub clients: Vec<ClientPlan>,
    /// The program, if it has to be copied for a client to start it.
    pub to_copy: Option<Program>,
    /// Why some files could not be read.
    pub skipped: Vec<String>,
}

pub struct ClientPlan {
    pub found: FoundFile,
    /// One for each of its servers.
    outcomes: Vec<ServerOutcome>,
    /// Its entry for toolcrib, if it has or gets one.
    pub gateway: Option<GatewayEntry>,
}

pub enum ServerOutcome {
    Moves {
        to: String,
        merged: bool,
        launch: Box<Launch>,
    },
    /// An earlier run copied it under this name, from a file that toolcrib does not edit.
    Copied(String),
    Stays(String),
}

/// Why a server that was started on trial should stay where it is, if it should.
type Objection<'a> = &'a dyn Fn(&ServerEntry) -> Option<String>;

/// Every client that starts toolcrib gets all its servers. This knows which of them a client must not get.
struct Planner<'a> {
    request: &'a InitRequest,
    objection: Option<Objection<'a>>,
    program: &'a Program,
    /// Each file, and whether its client could start toolcrib.
    files: Vec<(&'a ClientFile, bool)>,
    history: History,
    expander: Expander<'a>,
}

impl InitPlan {
    /// Without `objection`, every server that looks as if it could start is taken to.
    pub fn new(request: &InitRequest, objection: Option<Objection>) -> anyhow::Result<Self> {
        let (mut target, history) = (TargetConfig::read(&request.config)?, History::read()?);
        target.policy.imported = history.rules_in(&request.config);
        let ((found, skipped), program) = (request.find()?, Program::locate()?);
        let files = found
            .iter()
            .map(|found| Ok((&found.file, !GatewayEntry::new(&found.file, &target, &program)?.is_blocked)));
        let files = files.collect::<anyhow::Result<_>>()?;
        let folder = request.config.parent().unwrap_or(&request.config);
        let expander = Expander { folder, secrets: Secrets::default() };
        let mut planner = Planner { request, objection, program: &program, files, history, expander };
        let outcomes = found.iter().map(|found| planner.outcomes(&found.file, &mut target));
        let outcomes = outcomes.collect::<anyhow::Result<Vec<_>>>()?;
        target.policy.drop_ambiguous(&Vec::from_iter(target.servers.keys()));
        // A server that fails may print its own secrets.
        toolcrib_gateway::secrets::add(&planner.expander.secrets.into_list());

        let mut clients = Vec::new();
        for (found, outcomes) in found.into_iter().zip(outcomes) {
            let gateway = GatewayEntry::new(&found.file, &target, &program)?;
            let mut client = ClientPlan { found, outcomes, gateway: None };
            client.gateway = (gateway.exists || client.gives_any()).then_some(gateway);
            clients.push(client);
        }
        let is_used = clients.iter().flat_map(|client| &client.gateway).any(|gateway| gateway.starts_program);
        let to_copy = (is_used && program.is_copy_due()).then_some(program);
        Ok(Self { target, clients, to_copy, skipped })
    }
}

impl Planner<'_> {
    fn outcomes(
        &mut self,
        file: &ClientFile,
        target: &mut TargetConfig,
    ) -> anyhow::Result<Vec<ServerOutcome>> {
        let refusal = reason_not_to_connect(file, target, self.program)?;
        let (mut siblings, mut outcomes) = (BTreeSet::new(), Vec::new());
        for server in &file.servers {
            let earlier = self.history.earlier(&file.path, &self.request.config, &server.name);
            let earlier = earlier.filter(|_| server.project.is_none());
            let outcome = earlier.and_then(|to| repeated(server, to, file, target)).unwrap_or_else(|| {
                let moves = self.launch(server, file, refusal.as_ref()).and_then(|launch| {
                    let (to, merged) = target.add(server, &siblings)?;
                    Ok(ServerOutcome::Moves { to, merged, launch: Box::new(launch) })
                });
                moves.unwrap_or_else(ServerOutcome::Stays)
            });
            if let ServerOutcome::Moves { to, .. } | ServerOutcome::Copied(to) = &outcome {
                siblings.insert(to.clone());
            }
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }

    /// How toolcrib would start a server, or why it should stay with its client.
    fn launch(
        &mut self,
        server: &ClientServer,
        file: &ClientFile,
        refusal: Option<&String>,
    ) -> Result<Launch, String> {
        if let Some(reason) = server.launch_error.as_ref().or(server.reason_to_stay.as_ref()).or(refusal) {
            return Err(reason.clone());
        }
        if file.is_of_project && !self.request.names_config {
            let reason =
                "it belongs to this project, and every project would get it; give it a --config of its own";
            return Err(reason.to_owned());
        }
        if let Some(reason) = self.conflict(server, file) {
            return Err(reason);
        }
        let launch = server.resolve(&mut self.expander)?.launch;
        if !self.request.check || !server.entry.is_enabled() {
            return Ok(launch);
        }
        let objection = launch.endpoint.as_ref().err().cloned();
        objection.or_else(|| self.objection?(&server.entry)).map_or(Ok(launch), Err)
    }

    /// Why some client must not get this server of `file`.
    fn conflict(&self, server: &ClientServer, file: &ClientFile) -> Option<String> {
        self.files.iter().find_map(|&(other, can_connect)| {
            let title = other.client.title();
            let is_elsewhere = other.path != file.path && server.entry.is_enabled();
            if same_servers(other, &server.entry).any(|same| same.reason_to_stay.is_some()) {
                Some(format!("{title} keeps the same server, and would get it unguarded"))
            } else if is_elsewhere && same_servers(other, &server.entry).any(|same| !same.entry.is_enabled())
            {
                Some(format!("{title} has the same server switched off, and would get it"))
            } else {
                let has_any = !(other.servers.is_empty() && other.gateways.is_empty());
                (is_elsewhere
                    && can_connect
                    && has_any
                    && other.as_if_listed(&server.name, &server.entry).is_blocked)
                    .then(|| format!("{title} blocks such a server, and would get it"))
            }
        })
    }
}

fn same_servers<'a>(file: &'a ClientFile, entry: &'a ServerEntry) -> impl Iterator<Item = &'a ClientServer> {
    file.servers.iter().filter(move |server| server.project.is_none() && is_same(&server.entry, entry))
}

/// Why this client should not be pointed at toolcrib at all.
fn reason_not_to_connect(
    file: &ClientFile,
    target: &TargetConfig,
    program: &Program,
) -> anyhow::Result<Option<String>> {
    let gateway = GatewayEntry::new(file, target, program)?;
    if gateway.is_blocked && is_editable(file) {
        return Ok(Some("its client's settings would block toolcrib; allow toolcrib there first".to_owned()));
    }
    let is_unwanted = |(name, entry): &(&String, &ServerEntry)| {
        entry.is_enabled()
            && (file.as_if_listed(name, entry).is_blocked
                || same_servers(file, entry)
                    .any(|same| same.reason_to_stay.is_some() || !same.entry.is_enabled()))
    };
    let unwanted = target.before.servers.iter().find(is_unwanted).filter(|_| !gateway.exists);
    Ok(unwanted.map(|(name, _)| {
        format!("its client would also get {name}, which it blocks or guards; give this client a --config of its own")
    }))
}

/// What becomes of a server that an earlier run put in `target` as `to`, where the user may have edited it since.
/// `None` if it can move like any other.
fn repeated(
    server: &ClientServer,
    to: &str,
    file: &ClientFile,
    target: &TargetConfig,
) -> Option<ServerOutcome> {
    let why = match (target.before.servers.get(to), is_editable(file)) {
        (Some(_), false) => return Some(ServerOutcome::Copied(to.to_owned())),
        (Some(old), true) if !is_same(old, &server.entry) => {
            format!("it was moved before, and differs from {to} in toolcrib.toml; remove one of them")
        }
        (None, false) if target.path().exists() => {
            "it was copied before, and has since left toolcrib.toml; `init --undo` with this file forgets that".to_owned()
        }
        _ => return None,
    };
    Some(ServerOutcome::Stays(why))
}

fn is_editable(file: &ClientFile) -> bool {
    use Client::{ClaudeCode, ClaudeDesktop, Codex, Cursor, VsCode};
    matches!(file.client, ClaudeDesktop | ClaudeCode | Cursor | VsCode | Codex)
        && file.path.metadata().is_ok_and(|file| !file.permissions().readonly())
}

impl ClientPlan {
    pub fn servers(&self) -> impl Iterator<Item = (&ClientServer, &ServerOutcome)> {
        self.found.file.servers.iter().zip(&self.outcomes)
    }

    /// Each moved server's name in the client's file, and in toolcrib's.
    pub fn moved(&self) -> impl Iterator<Item = (&str, &str)> {
        self.servers().filter_map(|(server, outcome)| match outcome {
            ServerOutcome::Moves { to, .. } => Some((server.name.as_str(), to.as_str())),
            ServerOutcome::Copied(_) | ServerOutcome::Stays(_) => None,
        })
    }

    /// Whether toolcrib has, or gets, any of the servers in its file.
    pub fn gives_any(&self) -> bool {
        self.outcomes.iter().any(|outcome| !matches!(outcome, ServerOutcome::Stays(_)))
    }

    /// Whether toolcrib edits this file, or leaves that to the user.
    pub fn is_editable(&self) -> bool {
        is_editable(&self.found.file)
    }

    /// The file's new text, if it changes.
    pub fn edited(&self) -> anyhow::Result<Option<String>> {
        let Some(gateway) = self.gateway.as_ref().filter(|_| self.is_editable()) else { return Ok(None) };
        let FoundFile { file, original } = &self.found;
        let moved: Vec<_> = self.moved().map(|(name, _)| name).collect();
        Ok(Some(edit::add_gateway(original, file.keys, &moved, gateway)?)
            .filter(|text| *text != original.text))
    }
}
