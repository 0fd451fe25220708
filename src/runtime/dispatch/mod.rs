//! One event in, one outcome out: asks the guard, memory and the hosted hooks, and merges what they say.

mod check;
mod hosted;
mod merge;
mod remember;
mod sent_back;

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

pub use crate::agents::install::Part;
use crate::{
    agents,
    base::{
        access::{self, Access},
        config::{Config, Home, LiveConfig},
        notices, project,
    },
    guard::Guard,
    hooks::{Host, Round},
    protocol::{Abilities, Agent, Answer, Call, Event, EventKind, Outcome, Project},
    runtime::{link::Link, owner::public_request},
};

/// How long an event waits for memory. What is left of 1.5 s is for spooling and for the process itself.
pub const MEMORY_WAIT: Duration = Duration::from_millis(1200);

/// How often a long-lived process tells `doctor` that its agent's hooks fire.
const HEARD_EVERY: Duration = Duration::from_secs(60);

const TIDY_EVERY: Duration = Duration::from_secs(1);

/// How an event came.
#[derive(Debug, Clone, Copy)]
pub struct Delivery<'a> {
    pub abilities: Abilities,
    pub arrived: Instant,
    /// The frame, if it has an id: the same frame again is then the same request, and gets the same answer.
    pub frame: Option<&'a [u8]>,
    /// The payload or the frame, as it came.
    pub sent: &'a [u8],
}

pub struct Dispatcher {
    pub link: Link,
    home: Home,
    config: LiveConfig,
    guard: Guard,
    only: Option<Part>,
    /// Runs hosted hooks when no owner can.
    own_hooks: OnceLock<Host>,
    heard: Mutex<Option<Instant>>,
}

impl Dispatcher {
    pub fn new(home: Home, only: Option<Part>) -> Self {
        Self {
            link: Link::new(home.clone()),
            config: LiveConfig::new(home.config_file.clone()),
            guard: Guard::new(home.clone()),
            home,
            only,
            own_hooks: OnceLock::new(),
            heard: Mutex::default(),
        }
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.current()
    }

    /// Whether this process is likely to need memory at all.
    pub fn uses_memory(&self) -> bool {
        self.only != Some(Part::Guard) && !access::is_off_by_env()
    }

    pub fn event(&self, event: &Event, delivery: Delivery<'_>) -> Outcome {
        if event.kind == EventKind::Other {
            return Outcome::default();
        }
        self.mark_heard(event);
        let config = self.config();
        let remember = || self.remember(&config, event, delivery);
        if matches!(event.kind, EventKind::Prompt(_) | EventKind::SessionEnd) && !event.subagent {
            sent_back::forget(&self.home, &config, event);
        }
        let mut outcome = if let EventKind::ToolCall(call) = &event.kind {
            let mut verdict = self.check(&config, event, call, delivery);
            verdict.notices.extend(remember().notices);
            verdict
        } else if let Some(round) =
            Round::new(&config, event, delivery.abilities, delivery.sent, delivery.arrived)
        {
            self.with_hooks(&config, event, delivery, round)
        } else {
            merge::merge(vec![remember()], None, delivery.abilities)
        };
        if self.only != Some(Part::Memory) {
            self.guard.note_end(event, self.only.is_none());
        }
        if matches!(event.kind, EventKind::Prompt(_)) && !event.subagent && self.uses_memory() {
            outcome.notices.extend(self.link.newcomer().and_then(|newcomer| newcomer.take_notice()));
        }
        if event.kind == EventKind::SessionStart
            && let Some(warning) = agents::install::own_copy::follow_package()
        {
            outcome.notices.extend(self.warn(event, &warning, &warning));
        }
        if let Some(problem) = &config.problem {
            let pause = if config.projects_unreadable { " Memory is off until it is mended." } else { "" };
            let warning = format!("{problem}. The built-in rules stay on.{pause}");
            outcome.notices.extend(self.warn(event, problem, &warning));
        }
        outcome
    }

    /// A memory operation from a worker's host, which counts as Cline like its events.
    pub fn operation(&self, call: &Call) -> Answer {
        self.link.send(public_request(&self.home, &self.config(), call, Some(Agent::Cline))?)
    }

    /// Ends the hosted hooks of this process that are idle or no longer configured, and says when to call again.
    pub fn tidy_own_hooks(&self) -> Option<Instant> {
        self.own_hooks.get()?.tidy(&self.config().hooks);
        Some(Instant::now() + TIDY_EVERY)
    }

    /// Ends any hosted hooks that this process had to run itself.
    pub fn end_own_hooks(&self) {
        self.own_hooks.get().inspect(|hooks| hooks.shut_down());
    }

    fn locate(&self, config: &Config, event: &Event) -> (Project, Access) {
        let project = project::identify(&event.workspace);
        let access = access::decide(&self.home, config, &project, Some(event.agent));
        (project, access)
    }

    /// The line for the user, unless they have had one with this key lately.
    fn warn(&self, event: &Event, key: &str, warning: &str) -> Vec<String> {
        // Nobody reads the reply to these, and a warning is given only once a day.
        let is_unseen = matches!(event.kind, EventKind::SessionEnd | EventKind::Compaction | EventKind::Wake);
        Vec::from_iter((!is_unseen && notices::once(&self.home, key)).then(|| format!("tenter: {warning}")))
    }

    fn mark_heard(&self, event: &Event) {
        let mut heard = self.heard.lock();
        if heard.is_none_or(|heard| heard.elapsed() > HEARD_EVERY) {
            agents::mark_heard(&self.home, event.agent);
            *heard = Some(Instant::now());
        }
    }
}
