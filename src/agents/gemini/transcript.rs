//! Gemini CLI logs changes to a list of messages, so a later row may rewrite an earlier one. Older versions
//! wrote the list itself, as one document.

use std::{collections::HashMap, mem, path::Path};

use serde_json::{Value, json};

use crate::{
    agents::{
        dialect::choices::asks_the_user,
        transcripts::{Conversation, Reader, Speech, as_hook},
        user_prompt,
        values::{elements, text_of},
    },
    base::{files, text::tail},
    protocol::{Agent, EventKind, ToolResult},
};

#[derive(Default)]
pub struct Rows {
    /// In order; `None` where one was removed.
    messages: Vec<Option<Message>>,
    positions: HashMap<String, usize>,
    is_subagent: bool,
    /// Set by a summary of the history. The messages that it displaces were still said.
    is_compressing: bool,
}

/// What is kept of a message until the end of the file.
struct Message {
    from_user: bool,
    time: Value,
    text: String,
    /// What the user saw in its place, if that differs.
    shown: Option<String>,
    calls_tools: bool,
    results: Vec<EventKind>,
}

const LONGEST_PATH: u64 = 4096;
const SUMMARY_TAG: &str = "<state_snapshot>";
const SUMMARY_REPLY: &str = "Got it. Thanks for the additional context!";

/// Enough of a command's output to tell its error.
const KEPT_OUTPUT_BYTES: usize = 16 * 1024;

impl Rows {
    /// A project's chats lie in `chats`, beside a file that names its folder.
    pub fn new(file: &Path, conversation: &mut Conversation) -> Self {
        let read = |project: &Path| files::read_text(&project.join(".project_root"), LONGEST_PATH).ok();
        let named = file.ancestors().nth(2).and_then(read);
        conversation.set_folder(named.as_deref().map(str::trim));
        Self::default()
    }

    fn put(&mut self, row: &Value, conversation: &mut Conversation) {
        let (Some(id), Some(kind @ ("user" | "gemini"))) = (row["id"].as_str(), row["type"].as_str()) else {
            return;
        };
        let text = text_of(&row["content"], "");
        conversation.set_folder(workspace_in(&text));
        self.is_compressing |= kind == "user" && text.contains(SUMMARY_TAG);
        let calls = row["toolCalls"].as_array().map(Vec::as_slice).unwrap_or_default();
        let message = Message {
            from_user: kind == "user",
            time: row["timestamp"].clone(),
            text,
            shown: row.get("displayContent").map(|content| text_of(content, "")),
            calls_tools: !calls.is_empty(),
            results: calls.iter().filter_map(result).collect(),
        };
        let position = *self.positions.entry(id.to_owned()).or_insert(self.messages.len());
        self.messages.resize_with(self.messages.len().max(position + 1), || None);
        self.messages[position] = Some(message);
    }

    fn replace_all(&mut self, rows: &[Value], conversation: &mut Conversation) {
        if !rows.iter().any(|row| text_of(&row["content"], "").contains(SUMMARY_TAG)) {
            self.rewind(0);
        }
        rows.iter().for_each(|row| self.put(row, conversation));
        self.is_compressing = false;
    }

    fn patch(&mut self, patch: &Value) {
        for update in elements(&patch["updates"]).chain([patch]) {
            if let (Some(Some(message)), Some(content)) = (self.slot(&update["id"]), update.get("content")) {
                message.text = text_of(content, "");
            }
        }
        let Some(removed) = patch["removeIds"].as_array() else { return };
        if !mem::take(&mut self.is_compressing) {
            removed.iter().for_each(|id| drop(self.slot(id).and_then(Option::take)));
        }
    }

    fn slot(&mut self, id: &Value) -> Option<&mut Option<Message>> {
        self.messages.get_mut(*self.positions.get(id.as_str()?)?)
    }

    fn rewind(&mut self, length: usize) {
        self.messages.truncate(length);
        self.positions.retain(|_, position| *position < length);
    }
}

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Value = serde_json::from_str(json)?;
        let fields = row.get("$set").unwrap_or(&row);
        conversation.set_session(&fields["sessionId"]);
        self.is_subagent |= fields["kind"] == "subagent";
        if let Some(rows) = fields["messages"].as_array() {
            self.replace_all(rows, conversation);
        } else if let Some(&position) = row["$rewindTo"].as_str().and_then(|id| self.positions.get(id)) {
            self.rewind(position);
        } else if let Some(patch) = row.get("$patch") {
            self.patch(patch);
        } else {
            self.put(&row, conversation);
        }
        Ok(())
    }

    fn finish(&mut self, conversation: &mut Conversation) {
        // The last prompt, as it was shown and as it was read.
        let mut last = (None, None);
        for message in mem::take(&mut self.messages).into_iter().flatten().filter(|_| !self.is_subagent) {
            if message.from_user {
                let typed = user_prompt(&message.text);
                // The reason of a hook that sends the model back is shown as the prompt before it.
                if message.shown.is_some() && message.shown == last.0 && typed != last.1 {
                    conversation.wake(&message.text);
                } else if !is_from_harness(&message.text) {
                    last = (message.shown.or_else(|| typed.clone()), typed);
                    conversation.prompt(&message.text, &message.time);
                }
            } else if message.text != SUMMARY_REPLY {
                conversation.set_time(&message.time);
                conversation.say(&message.text, Speech::Final);
                if message.calls_tools {
                    conversation.go_on();
                }
                message.results.into_iter().for_each(|result| conversation.push(result));
            }
        }
    }
}

/// A message with no text holds tools' results.
fn is_from_harness(text: &str) -> bool {
    matches!(text, "" | "Please continue.") || text.starts_with("System: ") || text.contains(SUMMARY_TAG)
}

fn workspace_in(text: &str) -> Option<&str> {
    let (_, list) = text.strip_prefix("<session_context>")?.split_once("**Workspace Directories:**")?;
    list.trim_start().lines().next()?.strip_prefix("- ")
}

fn result(call: &Value) -> Option<EventKind> {
    let response = &call["result"][0]["functionResponse"]["response"];
    matches!(call["status"].as_str()?, "success" | "error").then_some(())?;
    // Gemini's hooks tell calls apart by their time.
    let payload = json!({
        "hook_event_name": "AfterTool", "cwd": "/", "timestamp": call["id"],
        "tool_name": call["name"], "tool_input": call["args"],
        "tool_response": {"llmContent": response["output"], "error": response["error"]},
    });
    let EventKind::ToolResult(mut result) = as_hook(Agent::Gemini, payload) else { return None };
    if asks_the_user(&result.call.name) {
        return Some(EventKind::ToolResult(result));
    }
    result.call.input = Value::Null;
    for run in &mut result.runs {
        run.output = tail(&run.output, KEPT_OUTPUT_BYTES).to_owned();
    }
    Some(EventKind::ToolResult(ToolResult { output: Value::Null, ..result }))
}
