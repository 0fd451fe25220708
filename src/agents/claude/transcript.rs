//! Claude Code writes a row for each block of a message, among many rows of bookkeeping.

use std::{
    collections::{HashMap, HashSet},
    hash::BuildHasher,
};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::words::{self, Added};
use crate::{
    agents::{
        transcripts::{Conversation, Reader, Speech, as_hook},
        user_prompt,
        values::{blocks, string, text_of},
    },
    protocol::Agent,
};

#[derive(Default)]
pub struct Rows {
    /// Tools' names and inputs by the call's id, until the result comes.
    calls: HashMap<String, (String, Value)>,
    /// Hashes of the rows' ids. A resumed or compacted session writes some rows again.
    seen: HashSet<u64>,
    /// The id of the message that ended the turn, of which more rows may follow.
    last_message: Option<Value>,
    /// Whether the rows are still those that `--fork-session` copied. `None` before the first prompt.
    is_inherited: Option<bool>,
    /// A slash command and its time. It is a prompt if the model replies.
    command: Option<(String, Value)>,
}

/// Only the small fields are built. The message is parsed if the row turns out to matter.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row<'a> {
    r#type: Value,
    subtype: Value,
    uuid: Value,
    session_id: Value,
    forked_from: Value,
    prompt_id: Value,
    turn_prompt_id: Value,
    timestamp: Value,
    cwd: Value,
    git_branch: Value,
    origin: Value,
    turn_origin: Value,
    is_sidechain: Value,
    is_meta: Value,
    is_compact_summary: Value,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

/// After these the model is no longer working on the earlier prompt.
const TURN_BREAKS: [&str; 3] = ["[Request interrupted by user", "<command-", "<bash-input>"];

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Row<'_> = serde_json::from_str(json)?;
        if row.is_sidechain == true {
            return Ok(());
        }
        conversation.set_folder(row.cwd.as_str());
        if row.r#type == "system" && row.subtype == "turn_duration" {
            conversation.settle();
        }
        // A copied prompt gets the fork's prompt id, and keeps that of its turn.
        if self.is_inherited != Some(false) && row.prompt_id.is_string() && row.turn_prompt_id.is_string() {
            self.is_inherited = Some(row.prompt_id != row.turn_prompt_id);
        }
        if self.is_inherited == Some(true) {
            return Ok(());
        }
        let added = if row.r#type == "assistant" { Vec::new() } else { words::added(json.as_bytes()) };
        let is_spoken = row.r#type == "user" || row.r#type == "assistant";
        let message = row.message.filter(|_| is_spoken && row.is_compact_summary != true);
        if message.is_none() && added.is_empty() {
            return Ok(());
        }
        let message: Value =
            message.map_or(Ok(Value::Null), |message| serde_json::from_str(message.get()))?;
        if row.uuid.is_string() && !self.seen.insert(self.seen.hasher().hash_one((&row.uuid, &row.timestamp)))
        {
            return Ok(());
        }
        for words in added {
            match words {
                Added::Typed(text) => conversation.interject(&text),
                Added::Replied(text) => conversation.add_words(&text),
            }
        }
        if row.is_meta == true || message.is_null() {
            let text = text_of(&message["content"], "\n");
            if row.turn_origin == "scheduled" || text.starts_with("Stop hook feedback") {
                self.command = None;
                conversation.wake(&text);
            }
            return Ok(());
        }
        if self.last_message.take().is_some_and(|last| last != message["id"]) {
            conversation.settle();
        }
        // A branch starts with a copy of its parent's rows too, but names the parent.
        conversation.set_session(row.forked_from.get("sessionId").unwrap_or(&row.session_id));
        if row.r#type == "user" {
            self.read_user(&row, &message, conversation);
        } else {
            self.read_assistant(&row, message, conversation);
        }
        Ok(())
    }
}

impl Row<'_> {
    fn set_scene(&self, conversation: &mut Conversation) {
        conversation.set_time(&self.timestamp);
        conversation.set_branch(&self.git_branch);
        conversation.set_worktree(super::own_worktree(string(&self.cwd).as_ref()));
    }
}

impl Rows {
    fn read_user(&mut self, row: &Row<'_>, message: &Value, conversation: &mut Conversation) {
        let content = message.get("content").unwrap_or(message);
        if blocks(content, "tool_result").next().is_some() {
            row.set_scene(conversation);
            return blocks(content, "tool_result").for_each(|result| self.read_result(result, conversation));
        }
        let text = text_of(content, "\n");
        self.command = words::command(&text).map(|command| (command, row.timestamp.clone()));
        if TURN_BREAKS.iter().any(|opening| text.trim_start().starts_with(opening)) {
            conversation.end_turn();
        } else if words::is_relayed(&row.origin)
            || row.turn_origin == "scheduled"
            || user_prompt(&text).is_none()
        {
            conversation.wake(&text);
        } else {
            conversation.end_turn();
            row.set_scene(conversation);
            conversation.prompt(&text, &row.timestamp);
        }
    }

    fn read_result(&mut self, result: &Value, conversation: &mut Conversation) {
        let id = string(&result["tool_use_id"]);
        let Some((name, input)) = self.calls.remove(id) else { return };
        let output = text_of(&result["content"], "\n");
        let (event, field) = match result["is_error"].as_bool() {
            // No hook fires for a call that was refused or never valid.
            Some(true) if name == "Bash" && !output.starts_with("Exit code") => return,
            Some(true) => ("PostToolUseFailure", "error"),
            _ => ("PostToolUse", "tool_response"),
        };
        let mut payload = json!({"hook_event_name": event, "tool_use_id": id, "tool_name": name, "cwd": "/"});
        payload["tool_input"] = input;
        payload[field] = output.into();
        conversation.push(as_hook(Agent::Claude, payload));
    }

    fn read_assistant(&mut self, row: &Row<'_>, mut message: Value, conversation: &mut Conversation) {
        // Claude Code's own words in the model's name, such as an API error.
        if message["model"] == "<synthetic>" || !message.is_object() {
            return;
        }
        if let Some((command, time)) = self.command.take() {
            row.set_scene(conversation);
            conversation.prompt(&command, &time);
        }
        row.set_scene(conversation);
        let speech = match message.get("stop_reason") {
            Some(Value::Null) => Speech::Unsure,
            Some(reason) if reason == "tool_use" || reason == "pause_turn" => Speech::Interim,
            _ => Speech::Final,
        };
        conversation.say(&text_of(&message["content"], "\n"), speech);
        if message["stop_reason"] == "end_turn" && conversation.has_answer() {
            self.last_message = Some(message["id"].take());
        }
        for block in blocks(&message["content"], "tool_use") {
            conversation.go_on();
            let call = (string(&block["name"]).to_owned(), block["input"].clone());
            self.calls.insert(string(&block["id"]).to_owned(), call);
        }
    }
}
