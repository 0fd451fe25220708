//! One adapter an agent: its payload to an event, and an outcome to its reply.

mod claude;
mod cline;
mod codex;
mod fields;
mod gemini;
mod reply;

use serde_json::Value;

use self::fields::Fields;
use crate::protocol::{Abilities, Agent, Event, EventKind, Hello, Outcome, Refusal};

/// Past this many bytes, Claude Code and Codex show the model only a stub of a hook's text.
const TEXT_LIMIT: usize = 10_000;

/// How an event reached tenter.
#[derive(Debug, Clone, Copy)]
pub enum Channel<'a> {
    /// `tenter hook --agent …`
    Hook(Agent),
    /// `tenter worker`, with what its host said in `hello`.
    Worker(Option<&'a Hello>),
}

/// Understands one payload, and tells what its sender can do with the answer.
pub fn decode(channel: Channel<'_>, payload: Value) -> Result<(Event, Abilities), Refusal> {
    let fields = Fields::of_payload(payload)?;
    match channel {
        Channel::Hook(Agent::Claude) => claude::decode(fields),
        Channel::Hook(Agent::Codex) => codex::decode(fields),
        Channel::Hook(Agent::Gemini) => gemini::decode(fields),
        Channel::Hook(Agent::Cline) | Channel::Worker(_) => cline::decode(fields, channel),
    }
}

/// What `tenter hook` prints for an event. The outcome already fits the event's abilities.
pub fn encode(event: &Event, abilities: Abilities, outcome: &Outcome) -> Value {
    match event.agent {
        Agent::Claude => claude::encode(&event.kind, outcome),
        Agent::Codex => codex::encode(&event.kind, outcome),
        Agent::Gemini => gemini::encode(&event.kind, outcome),
        Agent::Cline => cline::encode(abilities, &outcome.control),
    }
}

fn abilities(review: bool, takes_context: bool) -> Abilities {
    Abilities { review, context_limit: if takes_context { TEXT_LIMIT } else { 0 } }
}

fn prompt_event(prompt: &str) -> EventKind {
    // An empty prompt may be the user's, as with a pasted image.
    let unworded = if prompt.trim().is_empty() { EventKind::Other } else { EventKind::Wake };
    super::user_prompt(prompt).map_or(unworded, EventKind::Prompt)
}
