//! The handle that callers use to reach memory and the hosted hooks, wherever those run.

mod connection;
mod deadline;
pub mod http;
mod local;
mod signals;
mod transport;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde::de::DeserializeOwned;

pub use self::signals::EndSignals;
use self::{
    deadline::{Cutoff, Deadline},
    http::{Gateway, Newcomer},
    local::Local,
    transport::Transport,
};
use crate::{
    base::{config::Home, digest::random_id, redact::redact},
    hooks::{Job, Report, Tally},
    memory::GLOBAL_NAME,
    protocol::{
        Answer, Author, Code, Memory, MemoryKind, Observation, Operation, Outcome, ProjectRef, Refusal,
        Remember, Request, Scope, answer, read_answer,
    },
    runtime::spool::{PushError, Usage, may_succeed_later},
};

/// An agent's next events wait behind its operation. A recall may spend 4 s on an index that is catching up.
const AGENT_PATIENCE: Duration = Duration::from_secs(5);

/// A fault in observing that the user should hear of.
#[derive(Debug)]
pub struct Fault {
    pub refusal: Refusal,
    /// Whether the step waits in the spool. If not, it is lost.
    pub is_spooled: bool,
    pub is_spool_full: bool,
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, is_spooled: false, is_spool_full: false }
    }
}

/// Who waits for an answer. That decides how long the wait is after another caller has waited in vain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Waiter {
    /// As long as ever.
    Person,
    /// As long as ever, if the other side first shows that it runs.
    Agent,
    /// Hardly at all.
    Event,
    /// Like an event, but only until the request is sent.
    Nobody,
}

/// Reaches a gateway, or else the owner, and finds or starts another when that one goes. Many threads may
/// share it.
#[derive(Clone)]
pub struct Link {
    transport: Arc<dyn Transport>,
    /// The owner on this machine, which is the transport unless that is a gateway.
    pub local: Arc<Local>,
    gateway: Option<Arc<Gateway>>,
    pub cutoff: Cutoff,
}

impl Link {
    /// A link to the gateway in `TENTER_URL`, which never starts an owner. Without one, a local link.
    pub fn new(home: Home) -> Self {
        match Gateway::from_env(&home).map(Arc::new) {
            Some(to) => Self { gateway: Some(to.clone()), transport: to, ..Self::local(home) },
            None => Self::local(home),
        }
    }

    /// A link that starts a detached owner if there is none.
    pub fn local(home: Home) -> Self {
        let local = Arc::new(Local::new(home));
        Self { transport: local.clone(), local, gateway: None, cutoff: Cutoff::default() }
    }

    /// The URL of the gateway, if requests go to one.
    pub fn gateway(&self) -> Option<&str> {
        self.gateway.as_deref().map(Gateway::url)
    }

    /// `None` without a gateway.
    pub fn newcomer(&self) -> Option<Newcomer> {
        self.gateway.as_deref().map(Gateway::newcomer)
    }

    /// How much waits for the gateway, or else for the owner.
    pub fn spool_usage(&self) -> Usage {
        self.transport.spool_usage()
    }

    /// Sends a request for someone who can wait. A note that finds no owner is spooled.
    pub fn send(&self, mut request: Request) -> Answer {
        // Fixed before the first attempt, so that every attempt does the same.
        if let Operation::Remember(note) = &mut request.operation {
            note.id.get_or_insert_with(random_id);
            note.time.get_or_insert_with(Timestamp::now);
            note.text = redact(&note.text).into_owned();
        } else if let Operation::Forget(forget) = &mut request.operation {
            forget.request.get_or_insert_with(random_id);
        }
        let (waiter, patience) = match (request.scope.author, &request.operation) {
            (Author::Agent, _) => (Waiter::Agent, AGENT_PATIENCE),
            (_, Operation::Forget(_) | Operation::Import { .. }) => {
                (Waiter::Person, Duration::from_secs(300))
            }
            _ => (Waiter::Person, Duration::from_secs(10)),
        };
        match (self.deliver(&mut request, waiter, Instant::now() + patience), &request.operation) {
            (Err(refusal), Operation::Remember(note))
                if refusal.code == Code::Unavailable && can_wait(note) =>
            {
                self.keep(&request, &refusal).map_err(|fault| fault.refusal)?;
                answer(&as_memory(note, &request.scope))
            }
            (answer, _) => answer,
        }
    }

    pub fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T, Refusal> {
        read_answer(self.send(request))
    }

    /// Tells memory of an event by `deadline`, or spools it.
    pub fn observe(
        &self,
        observation: Observation,
        scope: Scope,
        deadline: Instant,
    ) -> Result<Outcome, Fault> {
        let mut request = Request::new(Operation::Observe(observation), scope);
        // These are spooled too: the user may yet set the right token, or upgrade past the bug.
        let may_be_mended = |refusal: &Refusal| matches!(refusal.code, Code::Forbidden | Code::Internal);
        let refusal = match self.deliver(&mut request, Waiter::Event, deadline) {
            Err(refusal) if may_succeed_later(&refusal) || may_be_mended(&refusal) => refusal,
            answer => return Ok(read_answer(answer)?),
        };
        if let Operation::Observe(observation) = &mut request.operation {
            observation.context_limit = 0;
        }
        let is_spooled = request.operation.writes();
        if is_spooled {
            self.keep(&request, &refusal)?;
        }
        if refusal.code == Code::Unavailable && !self.transport.keeps_failing() {
            Ok(Outcome::default())
        } else {
            Err(Fault { is_spooled, ..refusal.into() })
        }
    }

    /// Tells memory of an event that holds nothing to keep, without waiting for the store to open.
    pub fn announce(&self, observation: Observation, scope: Scope, deadline: Instant) {
        let mut request = Request::new(Operation::Observe(observation), scope);
        let _ = self.deliver(&mut request, Waiter::Nobody, deadline);
    }

    /// Has the owner run hosted hooks, or the next one if it dies. `None` if none answers: the caller must run them.
    pub fn run_hooks(&self, job: &Job) -> Option<Vec<Report>> {
        if self.gateway.is_some() { None } else { self.local.run_hooks(job, &self.cutoff) }
    }

    /// Adds runs in this process to the hooks' records, if that can be done by `deadline`.
    pub fn count_hooks(&self, runs: &[Tally], deadline: Instant) {
        if self.gateway.is_none() {
            self.local.count_hooks(runs, &Deadline::new(deadline, &self.cutoff));
        }
    }

    /// Lets this process be the owner from now on, and takes the role at once if it is free.
    pub fn offer_to_own(&self, take_now: bool) {
        if self.gateway.is_none() {
            self.local.offer_to_own(take_now);
        }
    }

    fn deliver(&self, request: &mut Request, waiter: Waiter, deadline: Instant) -> Answer {
        let deadline = Deadline::new(deadline, &self.cutoff);
        self.transport.prepare(request, &|spooled| self.attempt(spooled, waiter, &deadline))?;
        self.attempt(request, waiter, &deadline)
    }

    fn attempt(&self, request: &mut Request, waiter: Waiter, deadline: &Deadline) -> Answer {
        let transport = &*self.transport;
        let send = |request: &mut Request, deadline: &Deadline| match waiter {
            Waiter::Nobody => transport.post(request, deadline),
            _ => transport.call(request, deadline),
        };
        match (waiter, transport.wait_while_stalled()) {
            (Waiter::Person, _) => return send(request, deadline),
            (Waiter::Event | Waiter::Nobody, Some(wait)) => return send(request, &deadline.capped(wait)),
            (Waiter::Agent, Some(_)) => transport.check_awake(deadline)?,
            (_, None) => {}
        }
        send(request, deadline).inspect_err(|_| mark_if_late(transport, deadline))
    }

    /// Spools a write that met `refusal`.
    fn keep(&self, request: &Request, refusal: &Refusal) -> Result<(), Fault> {
        self.transport.spool_for(request).push(request).map_err(|error| {
            let is_spool_full = matches!(error, PushError::Full);
            let error = format!("nothing new is being remembered: {refusal}. Also, {error}");
            Fault { is_spool_full, ..Refusal::new(Code::StoreUnavailable, error).into() }
        })
    }
}

fn mark_if_late(transport: &dyn Transport, deadline: &Deadline) {
    if deadline.ran_out() {
        tracing::warn!("memory did not answer in time");
        // Without the mark the next hook only waits again.
        let _ = transport.mark_stalled();
    }
}

/// Whether the store would surely accept the note, so that spooling it may count as keeping it.
fn can_wait(note: &Remember) -> bool {
    let may_be_refused = note.replaces.is_some() || note.rule || (note.global && note.pinned);
    !may_be_refused && !note.text.trim().is_empty() && note.text.len() <= 64 * 1024
}

fn as_memory(note: &Remember, scope: &Scope) -> Memory {
    let project = match &scope.project {
        Some(ProjectRef::Described(project)) if !note.global => project.name.clone(),
        _ => GLOBAL_NAME.to_owned(),
    };
    Memory {
        id: note.id.unwrap_or_default(),
        kind: MemoryKind::Note,
        text: note.text.clone(),
        time: note.time.unwrap_or_default(),
        project,
        author: Some(scope.author),
        holder: scope.bearer.as_ref().and_then(|bearer| bearer.holder.clone()),
        pinned: note.pinned,
        ..Memory::default()
    }
}
