//! Makes memories of a past session through the code that captures live ones, so that both give a turn the same id.

use std::collections::HashSet;

use crate::{
    agents::transcripts::PastEvent,
    memory::capture::{self, Recorder},
    protocol::{Digest, EventKind, Memory, MemoryId, MemoryKind, Observation, Project, Step},
};

/// The turns of one session.
#[derive(Default)]
pub struct Turns {
    pub recorder: Recorder,
    /// The ids that earlier rules of redaction may have given the current turn.
    earlier_ids: Vec<MemoryId>,
    /// The ids that an earlier tenter would have given out so far.
    former_ids: HashSet<MemoryId>,
}

impl Turns {
    /// The memories that this step finishes. `origin` is where the session worked.
    pub fn take(
        &mut self,
        PastEvent { event, former_prompts, .. }: PastEvent,
        mut step: Step,
        origin: &Project,
    ) -> Vec<Memory> {
        let mut former_ids = Vec::new();
        for prompt in former_prompts {
            let is_taken = |id| self.former_ids.contains(&id);
            let id = capture::free_turn_id(event.agent, &event.session, &capture::prose(&prompt), is_taken);
            self.former_ids.insert(id);
            former_ids.push(id);
        }
        if let (EventKind::Prompt(raw), Step::Prompt { text }) = (&event.kind, &step) {
            self.earlier_ids = capture::earlier_turn_ids(event.agent, &event.session, raw, text);
        }
        if let Some(worktree) = &origin.worktree {
            step.move_files(worktree, &origin.root);
        }
        let turn = capture::turn_facts(&event);
        let (agent, session, time) = (event.agent, event.session, event.time);
        let observation = Observation {
            id: Digest::random(),
            agent,
            session,
            time,
            record: true,
            context_limit: 0,
            step,
            turn,
        };
        let with_former_ids = |memory: Memory| Memory {
            former_ids: former_ids.iter().copied().filter(|&id| id != memory.id).collect(),
            ..memory
        };
        self.recorder.apply(&observation, origin).into_iter().map(with_former_ids).collect()
    }

    /// The other ids under which a memory that was just finished may have been forgotten.
    pub fn earlier_ids(&self, memory: &Memory) -> &[MemoryId] {
        if memory.kind == MemoryKind::Turn { &self.earlier_ids } else { &[] }
    }
}
