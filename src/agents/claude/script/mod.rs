//! Claude Code's side of its hooks: what it gives a script, and what it makes of the answer. With this, a script
//! that was written for it runs on any agent's events.

mod answer;
mod calls;

pub mod settings;

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

pub use self::answer::{Ending, has_claudes_fields};
use crate::{
    agents::Origin,
    base::{config::Hook, project::worktree_root},
    protocol::{Agent, Event, EventKind, ToolCall, ToolResult},
};

/// Claude Code's events that tenter has too: tenter's name, its own, and the field that a `matcher` looks at.
const EVENTS: [(&str, &str, &str); 8] = [
    ("agent_start", "SessionStart", "source"),
    ("prompt_submit", "UserPromptSubmit", ""),
    ("tool_call", "PreToolUse", "tool_name"),
    ("tool_result", "PostToolUse", "tool_name"),
    ("tool_error", "PostToolUseFailure", "tool_name"),
    ("agent_end", "Stop", ""),
    ("pre_compact", "PreCompact", "trigger"),
    ("session_shutdown", "SessionEnd", "reason"),
];

/// The fields that mean the same in any agent that sends them.
const SHARED_FIELDS: [&str; 8] =
    ["transcript_path", "permission_mode", "model", "agent_id", "agent_type", "source", "reason", "trigger"];

/// One run of a script.
#[derive(Debug)]
pub struct Question {
    /// tenter's name for the event.
    pub event: &'static str,
    pub payload: Value,
    /// What a `matcher` looks at, for the events that have such a thing.
    subject: Option<String>,
}

impl Question {
    /// What Claude Code would have asked. One call of another agent's may be several of its own.
    pub fn all(event: &Event, origin: &Origin, was_sent_back: bool) -> Vec<Self> {
        let ask = |name, fields| Self::new(name, fields, event, origin);
        let start = || ask("agent_start", json!({"source": "startup"}));
        let compaction = || ask("pre_compact", json!({"trigger": "auto", "custom_instructions": null}));
        match &event.kind {
            EventKind::ToolCall(call) => {
                calls::before(event, origin, call).into_iter().map(|call| ask("tool_call", call)).collect()
            }
            EventKind::ToolResult(result) => {
                let name = |call: &Value| if call["error"].is_null() { "tool_result" } else { "tool_error" };
                calls::after(event, origin, result).into_iter().map(|call| ask(name(&call), call)).collect()
            }
            _ if event.subagent || origin.is_abort() => Vec::new(),
            EventKind::SessionStart => vec![start()],
            EventKind::Prompt(prompt) => vec![ask("prompt_submit", json!({"prompt": prompt}))],
            EventKind::TurnEnd(text) => {
                vec![ask(
                    "agent_end",
                    json!({"stop_hook_active": was_sent_back, "last_assistant_message": text}),
                )]
            }
            EventKind::Compaction if origin.payload["source"] == "compact" => vec![compaction(), start()],
            EventKind::Compaction => vec![compaction()],
            EventKind::SessionEnd => vec![ask("session_shutdown", json!({"reason": "other"}))],
            _ => Vec::new(),
        }
    }

    pub fn is_for(&self, hook: &Hook) -> bool {
        // Claude Code still knows this tool by its earlier name.
        let matches =
            |name: &str| hook.matcher.matches(name) || (name == "Agent" && hook.matcher.matches("Task"));
        hook.takes(self.event) && self.subject.as_deref().is_none_or(matches)
    }

    fn new(name: &'static str, mut payload: Value, event: &Event, origin: &Origin) -> Self {
        payload["session_id"] = json!(event.session);
        // Scripts open this without asking.
        payload["transcript_path"] = json!("/dev/null");
        payload["cwd"] = json!(event.cwd.to_string_lossy());
        payload["permission_mode"] = json!("default");
        for (field, value) in origin.payload.as_object().into_iter().flatten() {
            // The input may have been rewritten since.
            let is_own = event.agent == Agent::Claude && field != "tool_input";
            if is_own || (SHARED_FIELDS.contains(&&**field) && value.is_string()) {
                payload[field] = value.clone();
            }
        }
        let (_, own_name, matched) = EVENTS.into_iter().find(|event| event.0 == name).unwrap_or_default();
        payload["hook_event_name"] = json!(own_name);
        Self { event: name, subject: payload[matched].as_str().map(str::to_owned), payload }
    }
}

/// `CLAUDE_PROJECT_DIR`. Another agent may report any folder of the project, so it is the nearest that has
/// Claude Code's settings, or else the top.
pub fn project_folder(event: &Event) -> PathBuf {
    if event.agent == Agent::Claude {
        return env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| event.workspace.clone(), PathBuf::from);
    }
    let top = worktree_root(&event.workspace);
    let mut inside = event.workspace.ancestors().take_while(|folder| folder.starts_with(&top));
    inside.find(|folder| folder.join(".claude").is_dir()).map_or_else(|| top.clone(), Path::to_owned)
}

/// Whether Claude Code would report this as a failure.
pub fn has_failed(result: &ToolResult) -> bool {
    result.error.is_some()
        || result.output["success"] == false
        || result.runs.iter().any(|run| run.failed == Some(true))
}

/// Makes in the agent's own `input` the change that a script made to the call that it was asked about.
pub fn rewrite(
    event: &Event,
    call: &ToolCall,
    asked: &Question,
    updated: Value,
    input: &mut Value,
) -> Option<()> {
    let seen = &asked.payload["tool_input"];
    if *seen == call.input {
        *input = updated;
        return Some(());
    }
    for (field, old) in seen.as_object()?.iter().filter(|(field, _)| *field != "description") {
        if let Some(new) = updated.get(field).filter(|new| *new != old) {
            let is_path = field == "file_path";
            let is_old = |own: &Value| {
                own == old || own.as_str().is_some_and(|path| is_path && *old == calls::absolute(event, path))
            };
            replace(input, &is_old, new).then_some(())?;
        }
    }
    Some(())
}

/// Returns whether it found any.
fn replace(value: &mut Value, is_old: &dyn Fn(&Value) -> bool, new: &Value) -> bool {
    let inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ if is_old(value) => {
            value.clone_from(new);
            return true;
        }
        _ => return false,
    };
    inner.into_iter().filter_map(|value| replace(value, is_old, new).then_some(())).count() > 0
}
