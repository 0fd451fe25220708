//! What the dialects share: from a payload to an event, and from an outcome to a reply.

pub mod choices;
mod fields;
pub mod patch;
mod prompt;
mod reply;
mod tools;

use serde_json::Value;

pub use self::{
    fields::{Fields, folder, own_folder},
    prompt::{user_prompt, without_added_blocks},
    reply::{Reply, SENT_BACK, Verdict},
    tools::{is_remote, tool_call},
};
use super::adapter;
use crate::protocol::{
    Abilities, Agent, Event, EventKind, Hello, Outcome, Refusal, ToolCall, ToolKind, ToolResult,
};

/// Past this many bytes, some agents show the model only a stub of a hook's text.
const TEXT_LIMIT: usize = 10_000;

/// How an event reached tenter.
#[derive(Debug, Clone, Copy)]
pub enum Channel<'a> {
    /// `tenter hook --agent …`
    Hook(Agent),
    /// `tenter worker`, with what its host said in `hello`.
    Worker(Option<&'a Hello>),
}

impl Channel<'_> {
    /// See [`Dialect::tool_call_event`].
    pub fn tool_call_event(self) -> (&'static str, &'static str) {
        adapter(self.agent()).tool_call_event()
    }

    fn agent(self) -> Agent {
        match self {
            Self::Hook(agent) => agent,
            Self::Worker(hello) => hello.and_then(|hello| hello.agent).unwrap_or_default(),
        }
    }
}

/// How one agent speaks to its hooks.
pub trait Dialect {
    fn decode(&self, fields: Fields, channel: Channel<'_>) -> Result<(Event, Abilities), Refusal>;

    fn encode(&self, kind: &EventKind, abilities: Abilities, outcome: &Outcome) -> Value;

    /// The field that names an event, and its value before a tool call.
    fn tool_call_event(&self) -> (&'static str, &'static str) {
        ("hook_event_name", "PreToolUse")
    }

    /// Whether a hook can end its run at a tool event.
    fn can_stop(&self) -> bool {
        true
    }

    /// The calls of Claude Code's tools that a call of no known kind amounts to, each as a name and an input.
    fn as_claude_calls(&self, _call: &ToolCall, _payload: &Value) -> Vec<(String, Value)> {
        Vec::new()
    }

    /// Cuts off what the agent adds to a prompt without tags.
    fn trim_prompt<'a>(&self, prompt: &'a str) -> &'a str {
        prompt
    }
}

/// Understands one payload, and tells what its sender can do with the answer.
pub fn decode(channel: Channel<'_>, payload: Value) -> Result<(Event, Abilities), Refusal> {
    adapter(channel.agent()).decode(Fields::of_payload(payload)?, channel)
}

/// What `tenter hook` prints for an event. The outcome already fits the event's abilities.
pub fn encode(event: &Event, abilities: Abilities, outcome: &Outcome) -> Value {
    adapter(event.agent).encode(&event.kind, abilities, outcome)
}

/// See [`Dialect::can_stop`].
pub fn can_stop(agent: Agent) -> bool {
    adapter(agent).can_stop()
}

pub fn abilities(review: bool, takes_context: bool) -> Abilities {
    Abilities { review, context_limit: if takes_context { TEXT_LIMIT } else { 0 } }
}

/// Moves a shell call to the folder that this field of its input names.
pub fn enter_folder(event: &mut Event, field: &str) {
    if let EventKind::ToolCall(call) | EventKind::ToolResult(ToolResult { call, .. }) = &event.kind
        && call.kind == ToolKind::Shell
        && let Some(folder) = call.input[field].as_str().filter(|folder| !folder.is_empty())
    {
        event.cwd.push(folder);
    }
}

pub fn prompt_event(prompt: &str) -> EventKind {
    // An empty prompt may be the user's, as with a pasted image.
    let unworded = if prompt.trim().is_empty() { EventKind::Other } else { EventKind::Wake };
    user_prompt(prompt).map_or(unworded, EventKind::Prompt)
}
