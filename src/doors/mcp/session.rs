//! The session that calls on stdio. Its agent may have started the server in another folder than its own.

use std::{
    ffi::OsString,
    fs,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rmcp::{RoleServer, service::RequestContext};
use serde_json::Value;
use tokio::time::timeout;

use crate::{
    agents::{self, SessionFolder},
    base::{
        access,
        config::{Home, LiveConfig},
        project,
    },
    doors::file_for_request,
    protocol::{Agent, Answer, Author, Operation, Request, Scope},
    runtime::link::Link,
};

/// The argument that tenter's plugin adds to each call: a link to the session's folder, under a random name.
pub const TICKET: &str = "tenter_session";
const TICKET_PREFIX: &str = "tenter-session-";
const ROOTS_WAIT: Duration = Duration::from_secs(5);
const UNKNOWN: &str = "tenter can't tell which project this session is in. The user can run `tenter install` and \
                       restart the agent, or start the server with `--project FOLDER`.";

type Client = RequestContext<RoleServer>;

#[derive(Clone)]
pub struct Session {
    home: Home,
    folder: PathBuf,
    /// Whether the user named the folder, which then holds for every call.
    is_fixed: bool,
    agent: Option<Agent>,
    config: Arc<LiveConfig>,
    link: Link,
}

impl Session {
    pub fn new(home: &Home, folder: &Path, is_fixed: bool) -> Self {
        let config = Arc::new(LiveConfig::new(home.config_file.clone()));
        let link = Link::new(home.clone());
        Self { home: home.clone(), folder: folder.to_owned(), is_fixed, agent: None, config, link }
    }

    /// With the agent and the folder of one call.
    pub(super) async fn of_call(&self, client: &Client, ticket: Option<Value>) -> Result<Self, &'static str> {
        let folder =
            if self.is_fixed { self.folder.clone() } else { folder_of(client, ticket, &self.folder).await? };
        Ok(Self { agent: agent_of(client), folder, ..self.clone() })
    }

    pub(super) fn file_for_request(&self, file: &str) -> String {
        file_for_request(&self.folder, Path::new(file))
    }

    pub(super) fn send(&self, operation: Operation) -> Answer {
        let (project, config) = (project::identify(&self.folder), self.config.current());
        let access = match self.agent {
            Some(_) => access::decide(&self.home, &config, &project, self.agent),
            None => access::decide_for_other_agent(&self.home, &config, &project),
        };
        access.permit(&operation)?;
        self.link.send(Request::new(operation, Scope::of(project, Author::Agent)))
    }
}

/// Clients have the agent's name as a word of their own, as in `claude-code`.
fn agent_of(client: &Client) -> Option<Agent> {
    let name = client.client_info()?.name.to_lowercase();
    name.split(|character: char| !character.is_alphanumeric()).find_map(|word| word.parse().ok())
}

/// `own` is where the server was started.
async fn folder_of(client: &Client, ticket: Option<Value>, own: &Path) -> Result<PathBuf, &'static str> {
    let known = agent_of(client).and_then(|agent| agents::facts(agent).mcp_folder);
    let has_roots = client.client_capabilities().is_some_and(|abilities| abilities.roots.is_some());
    let told = match known.filter(|(name, _)| client.client_info().is_some_and(|info| info.name == *name)) {
        Some((_, SessionFolder::FromPlugin)) => ticket.and_then(|ticket| follow(ticket.as_str()?.as_ref())),
        Some((_, SessionFolder::FromRoots)) if has_roots => first_root(client).await,
        _ => return Ok(own.to_owned()),
    };
    told.and_then(|folder| folder.canonicalize().ok()).ok_or(UNKNOWN)
}

fn follow(ticket: &Path) -> Option<PathBuf> {
    ticket.file_name()?.to_str()?.strip_prefix(TICKET_PREFIX)?;
    fs::read_link(ticket).ok()
}

#[expect(deprecated, reason = "some agents tell their folder in no other way")]
async fn first_root(client: &Client) -> Option<PathBuf> {
    let listed = timeout(ROOTS_WAIT, client.peer.list_roots()).await.ok()?.ok()?;
    let mut pieces = listed.roots.first()?.uri.strip_prefix("file://")?.split('%');
    let mut path = Vec::from(pieces.next()?);
    for piece in pieces {
        let (escape, rest) = piece.split_at_checked(2)?;
        path.extend(hex::decode(escape).ok()?.into_iter().chain(rest.bytes()));
    }
    Some(OsString::from_vec(path).into())
}
