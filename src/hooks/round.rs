//! One event, the hooks that want it, and the time that its agent leaves them.

use std::{
    thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Job, Report, Tally, scripts::Scripts};
use crate::{
    agents::{self, Origin, script},
    base::{
        access::{self, Access},
        config::{Config, Hook, HookDialect},
    },
    protocol::{Abilities, Agent, Event, EventKind, Project, ToolResult},
};

/// The most of an agent's patience that is kept for tenter's own work after the hooks.
const MARGIN: Duration = Duration::from_secs(2);

/// Stands for the patience of an agent that has set no limit.
const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Round<'a> {
    hooks: Vec<&'a Hook>,
    pub origin: Origin,
    terms: Terms,
    /// Whether a hook has already made this turn go on.
    pub was_sent_back: bool,
    /// When the agent must have its answer.
    pub due: Instant,
}

/// What an event lets its hooks do.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Terms {
    /// Its `hookName`.
    pub event: String,
    pub agent: Agent,
    pub takes_context: bool,
    pub can_stop: bool,
    /// When hooks are given up on, so that `on_failure` is heard before the agent goes on alone.
    pub until: Timestamp,
}

impl Terms {
    pub const TOO_LATE: &str = "it did not answer within the time that the agent waits";

    pub fn time_left(&self) -> Duration {
        self.until.duration_since(Timestamp::now()).try_into().unwrap_or_default()
    }
}

impl<'a> Round<'a> {
    /// `None` if no hook wants the event. `sent` is its payload, or its frame.
    pub fn new(
        config: &'a Config,
        event: &Event,
        abilities: Abilities,
        sent: &[u8],
        arrived: Instant,
    ) -> Option<Self> {
        let hooks: Vec<&Hook> = config.hooks.iter().filter(|hook| wants(hook, event)).collect();
        hooks.first()?;
        let origin = Some(Origin::new(event.agent, sent)).filter(|origin| !origin.is_early_answer())?;
        let patience = origin.patience().unwrap_or(A_DAY).min(A_DAY);
        let margin = MARGIN.min(patience / 8);
        let terms = Terms {
            event: event.kind.hook_name()?.to_owned(),
            agent: event.agent,
            takes_context: abilities.context_limit > 0,
            can_stop: agents::can_stop(event.agent),
            until: Timestamp::now() + (patience - margin).saturating_sub(arrived.elapsed()),
        };
        Some(Self { hooks, origin, terms, was_sent_back: false, due: arrived + patience - margin / 2 })
    }

    /// What each hook says, in config order. `count` gets the record of the scripts that ran here.
    pub fn ask(
        &self,
        event: &Event,
        locate: impl FnOnce() -> (Project, Access),
        run: impl FnOnce(Job) -> Vec<Report>,
        count: impl Fn(&[Tally]),
    ) -> Vec<Report> {
        let (scripts, hosted): (Vec<&Hook>, Vec<&Hook>) =
            self.hooks.iter().partition(|hook| hook.dialect == HookDialect::Claude);
        let (mut from_scripts, mut from_hosted) = thread::scope(|scope| {
            let running = Scripts::start(scope, &scripts, event, self, &self.terms);
            let job = (!hosted.is_empty())
                .then(|| Job::new(&hosted, event, &self.terms, self.was_sent_back, locate()));
            let reports = job.map(run).unwrap_or_default();
            if running.any() {
                // This connects to the owner while they run, so that it costs no time afterwards.
                count(&[]);
            }
            (running.finish().into_iter(), reports.into_iter())
        });
        let (mut reports, mut tallies) = (Vec::new(), Vec::new());
        for hook in &self.hooks {
            if hook.dialect == HookDialect::Tenter {
                reports.extend(from_hosted.next());
            } else if let Some((report, took)) = from_scripts.next().flatten() {
                tallies.push(Tally::new(hook, &report, took));
                reports.push(report);
            }
        }
        if !tallies.is_empty() {
            count(&tallies);
        }
        reports
    }
}

/// A script's `matcher` is not checked here, but for each `Question` that the event becomes.
fn wants(hook: &Hook, event: &Event) -> bool {
    let is_named = event.kind.hook_name().is_some_and(|name| hook.takes(name))
        || match &event.kind {
            EventKind::ToolResult(result) => hook.takes("tool_error") && script::has_failed(result),
            // Claude Code starts the session anew.
            EventKind::Compaction => hook.takes("agent_start") && hook.dialect == HookDialect::Claude,
            _ => false,
        };
    let is_for_the_tool = || match &event.kind {
        EventKind::ToolCall(call) | EventKind::ToolResult(ToolResult { call, .. })
            if !hook.tools.is_empty() =>
        {
            hook.tools.iter().any(|tool| *tool == call.name || tool == call.kind.name())
        }
        _ => true,
    };
    is_named
        && is_for_the_tool()
        && access::is_within(&hook.agents, &hook.projects, Some(event.agent), &event.workspace)
}
