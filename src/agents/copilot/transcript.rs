//! Copilot's `events.jsonl`, which is also the only place where it tells a live turn's answer.

use std::{
    collections::HashMap,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    agents::{
        transcripts::{Conversation, Reader, Speech, as_hook, tail},
        values::string,
    },
    protocol::{Agent, parse_json},
};

/// Copilot writes its rows in batches, about a tenth of a second apart.
const ANSWER_WAIT: Duration = Duration::from_millis(700);
const LOOK_EVERY: Duration = Duration::from_millis(10);
const TAIL_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Rows {
    /// The rows that started calls, by the call's id, until the result comes.
    calls: HashMap<String, Value>,
}

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Value = serde_json::from_str(json)?;
        let (data, time) = (&row["data"], &row["timestamp"]);
        match string(&row["type"]) {
            _ if is_subagents(&row) => {}
            "session.start" => {
                conversation.set_session(&data["sessionId"]);
                conversation.set_folder(data["context"]["cwd"].as_str());
                conversation.set_branch(&data["context"]["branch"]);
            }
            "session.resume" => conversation.set_branch(&data["context"]["branch"]),
            "session.context_changed" => conversation.set_branch(&data["branch"]),
            "user.message" => conversation.prompt(string(&data["content"]), time),
            "assistant.message" if calls_tools(data) => conversation.go_on(),
            "assistant.message" => {
                conversation.set_time(time);
                conversation.say(string(&data["content"]), Speech::Final);
            }
            "tool.execution_start" => {
                drop(self.calls.insert(string(&data["toolCallId"]).to_owned(), data.clone()))
            }
            "tool.execution_complete" => {
                conversation.set_time(time);
                self.read_result(data, conversation);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Rows {
    /// A call that is no success was refused or never valid.
    fn read_result(&mut self, data: &Value, conversation: &mut Conversation) {
        let call = self.calls.remove(string(&data["toolCallId"]));
        let Some(call) = call.filter(|_| data["success"] == true) else { return };
        // `content` also has what hooks added.
        let text = data["result"].get("detailedContent").unwrap_or(&data["result"]["content"]);
        let payload = json!({
            "hook_event_name": "PostToolUse", "cwd": "/",
            "tool_name": call["toolName"], "tool_input": call["arguments"],
            "tool_result": {"text_result_for_llm": text},
        });
        conversation.push(as_hook(Agent::Copilot, payload));
    }
}

/// The answer of the turn that ended at `end`, once the file has caught up with that time.
pub fn await_answer(file: &Path, end: Timestamp) -> Option<String> {
    let deadline = Instant::now() + ANSWER_WAIT;
    loop {
        let tail = tail(file, TAIL_BYTES).unwrap_or_default();
        let rows = tail.rsplit(|&byte| byte == b'\n').filter_map(|line| parse_json::<Value>(line).ok());
        let mut newest_first = rows.filter(|row| !is_subagents(row)).peekable();
        let written = newest_first.peek().and_then(|row| string(&row["timestamp"]).parse().ok());
        if written >= Some(end) || Instant::now() >= deadline {
            let last = newest_first
                .find(|row| matches!(string(&row["type"]), "user.message" | "assistant.message"))?;
            let is_answer = last["type"] == "assistant.message" && !calls_tools(&last["data"]);
            return is_answer.then(|| string(&last["data"]["content"]).to_owned());
        }
        thread::sleep(LOOK_EVERY);
    }
}

fn is_subagents(row: &Value) -> bool {
    !row["agentId"].is_null() || !row["data"]["parentToolCallId"].is_null()
}

fn calls_tools(message: &Value) -> bool {
    !message["toolRequests"][0].is_null()
}
