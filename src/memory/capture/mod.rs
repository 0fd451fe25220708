//! Events to turns. No I/O, so that live sessions and imports share it.

use crate::protocol::{Event, EventKind, Memory, Observation, Project, Step};

/// What memory needs of an event, redacted and bounded. `None` if it needs nothing.
pub fn step(event: &Event) -> Option<Step> {
    // UNBUILT
    match &event.kind {
        EventKind::Prompt(text) => Some(Step::Prompt { text: text.clone() }),
        EventKind::TurnEnd(text) => Some(Step::Answer { text: text.clone() }),
        _ => None,
    }
}

/// One session's turn in progress.
#[derive(Debug, Default)]
pub struct Recorder {}

impl Recorder {
    /// Takes the session's next step, and returns the turn and lessons that it finishes.
    pub fn apply(&mut self, _observation: &Observation, _project: &Project) -> Vec<Memory> {
        Vec::new() // UNBUILT
    }
}
