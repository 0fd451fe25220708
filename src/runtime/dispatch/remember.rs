//! Tells memory of an event, as far as its session may record.

use super::{Delivery, Dispatcher, MEMORY_WAIT, Part};
use crate::{
    base::{
        access::{self, Access},
        config::Config,
        files::Marker,
    },
    guard,
    memory::capture,
    protocol::{Author, Digest, Event, EventKind, Observation, Outcome, Scope, Step},
    runtime::link::Fault,
};

impl Dispatcher {
    pub(super) fn remember(&self, config: &Config, event: &Event, delivery: Delivery<'_>) -> Outcome {
        if self.only == Some(Part::Guard) {
            return Outcome::default();
        }
        let touches_private = guard::touches_private_place(&self.home, config, event);
        if matches!(event.kind, EventKind::ToolCall(_)) && !touches_private {
            return Outcome::default();
        }
        let (project, access) = self.locate(config, event);
        let (gap, is_prompt) = (self.gap(event), matches!(event.kind, EventKind::Prompt(_)));
        if touches_private || (is_prompt && access != Access::On) {
            access::leave_out(&self.home, event.agent, &event.session);
            let _ = gap.set();
        } else if (is_prompt || event.kind == EventKind::SessionEnd) && !event.subagent {
            gap.clear();
        }
        let step = match access {
            Access::Off => None,
            Access::On if touches_private => Some(Step::Withhold),
            _ => capture::step(event),
        };
        let Some(mut step) = step else { return Outcome::default() };
        if let Some(worktree) = &project.worktree {
            step.move_files(worktree, &project.root);
        }
        let time = event.time.as_nanosecond().to_le_bytes();
        let observation = Observation {
            id: delivery.frame.map_or_else(Digest::random, |frame| Digest::of(&[frame, &time])),
            agent: event.agent,
            session: event.session.clone(),
            time: event.time,
            record: access == Access::On && (step == Step::Withhold || !gap.is_set()),
            context_limit: if step == Step::Withhold { 0 } else { delivery.abilities.context_limit },
            step,
            turn: capture::turn_facts(event),
        };
        let (scope, deadline) = (Scope::of(project, Author::Agent), delivery.arrived + MEMORY_WAIT);
        if observation.step == Step::Start && observation.context_limit == 0 {
            self.link.announce(observation, scope, deadline);
            return Outcome::default();
        }
        self.link.observe(observation, scope, deadline).unwrap_or_else(|fault| {
            let Fault { refusal, is_spooled, is_spool_full } = fault;
            if !is_spooled && is_prompt {
                let _ = gap.set();
            }
            // The key leaves out the refusal's words: they vary, and the user would hear of one fault many times.
            let key = format!("memory {:?} {is_spool_full}", refusal.code);
            let notices = self.warn(event, &key, &format!("{refusal}. See `tenter doctor`."));
            Outcome { notices, ..Outcome::default() }
        })
    }

    /// Set while memory lacks the session's current turn: it was paused, the turn is private, or the prompt was
    /// lost. The rest of the turn must then not join the store's open turn, which is an earlier one.
    pub(super) fn gap(&self, event: &Event) -> Marker {
        // The folder is created ahead of need: a full disk still takes an empty file, but no folder.
        let folder = self.home.folder("gaps").unwrap_or_else(|_| self.home.state.join("gaps"));
        Marker(folder.join(access::session_mark(event.agent, &event.session).to_string()))
    }
}
