//! Takes a payload apart without copying it. A field that is absent, null or of another type is empty.

use std::{
    env,
    path::{self, PathBuf},
};

use jiff::Timestamp;
use serde_json::Value;

use super::tool_call;
use crate::protocol::{Agent, Code, Event, EventKind, Refusal, ToolCall, TurnFacts};

pub struct Fields(Value);

impl Fields {
    pub fn of_payload(payload: Value) -> Result<Self, Refusal> {
        if !payload.is_object() {
            return Err(Refusal::new(Code::InvalidParams, "the payload must be a JSON object"));
        }
        Ok(Self(payload))
    }

    /// The one field that a payload can't do without.
    pub fn event_name(&mut self, field: &str) -> Result<String, Refusal> {
        match self.take(field) {
            Value::String(name) => Ok(name),
            _ => Err(Refusal::new(Code::InvalidParams, format!("the payload needs `{field}`, a string"))),
        }
    }

    pub fn peek(&self, field: &str) -> &Value {
        &self.0[field]
    }

    /// Whether the field says anything.
    pub fn has(&self, field: &str) -> bool {
        let value = self.peek(field);
        !value.is_null() && value != ""
    }

    pub fn take(&mut self, field: &str) -> Value {
        self.0.get_mut(field).map(Value::take).unwrap_or_default()
    }

    /// The field, if it says anything.
    pub fn given(&mut self, field: &str) -> Option<Value> {
        self.has(field).then(|| self.take(field))
    }

    pub fn part(&mut self, field: &str) -> Self {
        Self(self.take(field))
    }

    pub fn text(&mut self, field: &str) -> String {
        match self.take(field) {
            Value::String(text) => text,
            Value::Number(number) => number.to_string(),
            _ => String::new(),
        }
    }

    pub fn time(&self) -> Timestamp {
        self.peek("timestamp").as_str().and_then(|time| time.parse().ok()).unwrap_or_else(Timestamp::now)
    }

    /// The tool call, under the names that most agents share.
    pub fn tool_call(&mut self) -> ToolCall {
        tool_call(self.text("tool_use_id"), self.text("tool_name"), self.take("tool_input"))
    }

    /// The event, from the fields that most agents share.
    pub fn event(&mut self, agent: Agent, kind: EventKind) -> Event {
        let cwd = folder(self.peek("cwd")).unwrap_or_else(own_folder);
        let (session, time, subagent) = (self.text("session_id"), self.time(), self.has("agent_id"));
        let turn = TurnFacts {
            id: self.text(if self.has("turn_id") { "turn_id" } else { "prompt_id" }),
            is_resumed: self.peek("stop_hook_active") == true,
            ..TurnFacts::default()
        };
        Event { agent, session, workspace: cwd.clone(), cwd, time, subagent, kind, turn }
    }
}

/// The absolute folder that a value names.
pub fn folder(value: &Value) -> Option<PathBuf> {
    path::absolute(value.as_str()?).ok()
}

/// Agents start their hooks in the session's folder.
pub fn own_folder() -> PathBuf {
    env::current_dir().unwrap_or_else(|_| PathBuf::from("/"))
}
