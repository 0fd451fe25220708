//! Reaching memory through a gateway, as `TENTER_URL` and `TENTER_TOKEN` ask.

mod client;
pub mod host;
mod newcomer;
mod outbox;
pub mod token;

use std::{env, io, sync::OnceLock, time::Duration};

use self::{
    client::Client,
    outbox::Outbox,
    token::{Coverage, Label},
};
pub use self::{
    client::{PROTOCOL_HEADER, REQUEST_PATH},
    newcomer::Newcomer,
};
use super::{deadline::Deadline, transport::Transport};
use crate::{
    base::{
        config::{Home, create_private_folder},
        files::Marker,
        redact::redact,
    },
    protocol::{Answer, Author, Code, Digest, Operation, Project, ProjectRef, Refusal, Request, Step},
    runtime::spool::{Spool, Usage},
};

/// After a hook has waited in vain, for how long the next ones only probe.
const STALL_LASTS: Duration = Duration::from_secs(30);
/// Too short to notice, and long enough for a nearby gateway to show that it is back.
const PROBE_WAIT: Duration = Duration::from_millis(100);

/// The remote of a project, if other machines know the repository by it too.
pub fn shared_remote(project: &Project) -> Option<&str> {
    project.remote.as_deref().filter(|remote| !remote.starts_with('/'))
}

pub(super) struct Gateway {
    home: Home,
    url: String,
    token: String,
    /// `None` for a token that is missing or malformed.
    label: Option<Label>,
    /// These two are set up on first use, since a tool call needs neither.
    client: OnceLock<Result<Client, Refusal>>,
    host: OnceLock<String>,
    outbox: Outbox,
    stall: Marker,
}

impl Gateway {
    pub fn from_env(home: &Home) -> Option<Self> {
        let variable = |name| env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_owned();
        let url = Some(variable("TENTER_URL")).filter(|url| !url.is_empty())?;
        let url = url.trim_end_matches('/').to_owned();
        let token = variable("TENTER_TOKEN");
        let label = Label::of_token(&token);
        let folder = home.state.join("gateways").join(Digest::of(&[url.as_bytes()]).to_string());
        Some(Self {
            home: home.clone(),
            stall: Marker(folder.join("stalled")),
            outbox: Outbox { folder, coverage: label.clone().map(|label| label.coverage) },
            url,
            token,
            label,
            client: OnceLock::new(),
            host: OnceLock::new(),
        })
    }

    /// For people to read, so without a password that was put into it.
    pub fn url(&self) -> &str {
        self.url.rsplit('@').next().unwrap_or_default()
    }

    pub fn newcomer(&self) -> Newcomer {
        Newcomer {
            home: Home { database: None, ..self.home.clone() },
            folder: self.outbox.folder.clone(),
            token: self.token.clone(),
            covers_all: self.outbox.coverage == Some(Coverage::All),
        }
    }

    fn drain(&self, live: &Request, send: &dyn Fn(&mut Request) -> Answer) -> Result<(), Refusal> {
        let is_forbidden = |answer: &Answer| answer.as_ref().is_err_and(|no| no.code == Code::Forbidden);
        // A client can't tell when the gateway was upgraded, so each command and each new session tries.
        let with_set_aside = live.scope.author == Author::Person
            || matches!(&live.operation, Operation::Observe(observation) if observation.step == Step::Start);
        for spool in self.outbox.deliverable(live) {
            let mut is_foreign = false;
            let drained = spool.drain(with_set_aside, |mut write| {
                let answer = send(&mut write);
                if !is_forbidden(&answer) {
                    return answer;
                }
                // If the token may not even count that project, the write is sound and needs another token.
                let count = send(&mut Request::new(Operation::Stats {}, write.scope));
                is_foreign = is_forbidden(&count);
                if is_foreign { Err(Refusal::new(Code::Unauthorized, "")) } else { count.and(answer) }
            });
            if !is_foreign {
                drained?;
            }
        }
        Ok(())
    }
}

impl Transport for Gateway {
    fn prepare(&self, request: &mut Request, send: &dyn Fn(&mut Request) -> Answer) -> Result<(), Refusal> {
        if let Some(ProjectRef::Described(project)) = &mut request.scope.project {
            host::mark(project, self.host.get_or_init(|| host::id(&self.home)));
        }
        if let Operation::Recall(recall) = &mut request.operation {
            // A query is never stored, so only one that leaves the machine needs this.
            recall.query = redact(&recall.query).into_owned();
        }
        if let Some(label) = &self.label {
            // Checked here too, or during an outage a note would be spooled, and refused later with nobody told.
            label.confine(&mut request.operation)?;
            // The spool waits for a token that may write.
            if label.read_only {
                return Ok(());
            }
        }
        match self.drain(request, send) {
            Err(refusal) if request.operation.writes() || refusal.code == Code::Unavailable => Err(refusal),
            _ => Ok(()),
        }
    }

    fn call(&self, request: &mut Request, deadline: &Deadline) -> Answer {
        let client = self.client.get_or_init(|| Client::new(&self.url, &self.token));
        client.as_ref().map_err(Refusal::clone)?.call(request, deadline).inspect(|_| self.stall.clear())
    }

    fn mark_stalled(&self) -> io::Result<()> {
        create_private_folder(&self.outbox.folder).and_then(|()| self.stall.set())
    }

    fn wait_while_stalled(&self) -> Option<Duration> {
        self.stall.is_fresh(STALL_LASTS).then_some(PROBE_WAIT)
    }

    fn spool_for(&self, request: &Request) -> Spool {
        self.outbox.spool_for(request)
    }

    fn spool_usage(&self) -> Usage {
        self.outbox.usage()
    }
}
