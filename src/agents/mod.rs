//! Each agent's dialect: payloads to events, outcomes to replies, installation and transcripts.

pub mod transcripts;

use serde_json::Value;

use crate::protocol::{
    Abilities, Agent, Code, Event, EventKind, Hello, Outcome, Payload, Refusal, ToolCall, ToolKind,
};

/// How an event reached tenter.
#[derive(Debug, Clone, Copy)]
pub enum Channel<'a> {
    /// `tenter hook --agent …`
    Hook(Agent),
    /// `tenter worker`, with what its host said in `hello`.
    Worker(Option<&'a Hello>),
}

/// Understands one payload.
pub fn decode(_channel: Channel<'_>, payload: Value) -> Result<(Event, Abilities), Refusal> {
    // UNBUILT: just enough of Cline for the other modules' tests.
    let payload: Payload = serde_json::from_value(payload)
        .map_err(|error| Refusal::new(Code::InvalidParams, error.to_string()))?;
    let kind = match (payload.hook_name.as_str(), payload.user_prompt_submit, payload.tool_call, payload.turn)
    {
        ("agent_start", ..) => EventKind::SessionStart,
        ("prompt_submit", Some(prompt), ..) => EventKind::Prompt(prompt.prompt),
        ("tool_call", _, Some(call), _) => EventKind::ToolCall(tool_call(call.id, call.name, call.input)),
        ("agent_end", _, _, Some(turn)) => EventKind::TurnEnd(turn.text.unwrap_or_default()),
        ("pre_compact", ..) => EventKind::Compaction,
        ("session_shutdown", ..) => EventKind::SessionEnd,
        _ => EventKind::Other,
    };
    let workspace = payload.workspace_roots.into_iter().next().unwrap_or_default();
    let time = payload.timestamp.parse().unwrap_or_else(|_| jiff::Timestamp::now());
    let context_limit = if matches!(kind, EventKind::Prompt(_)) { 10_000 } else { 0 };
    let (agent, session, cwd) = (Agent::Cline, payload.task_id, workspace.clone());
    Ok((
        Event { agent, session, cwd, workspace, time, subagent: false, kind },
        Abilities { review: true, context_limit },
    ))
}

/// What `tenter hook` prints for an event. The outcome already fits the event's abilities.
pub fn encode(_event: &Event, outcome: &Outcome) -> Value {
    serde_json::json!(outcome.control) // UNBUILT
}

/// Fills in what a call of any agent's tool does: its kind, commands and paths.
pub fn tool_call(id: String, name: String, input: Value) -> ToolCall {
    let commands: Vec<String> = serde_json::from_value(input["commands"].clone()).unwrap_or_default(); // UNBUILT
    let kind = if commands.is_empty() { ToolKind::Other } else { ToolKind::Shell };
    ToolCall { id, name, input, kind, commands, paths: Vec::new() }
}

/// What the user typed, without any agent's envelopes; `None` if the harness wrote the prompt.
pub fn user_prompt(prompt: &str) -> Option<String> {
    Some(prompt.trim().to_owned()) // UNBUILT
}

/// Notes for `doctor` that this agent's hooks fire.
pub fn mark_heard(_home: &crate::config::Home, _agent: Agent) {} // UNBUILT
