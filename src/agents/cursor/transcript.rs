//! Cursor writes a row for each message, with no time and no tool's result.

use serde_json::{Value, json};

use crate::{
    agents::{
        transcripts::{Conversation, Reader, Speech, as_hook},
        values::{blocks, string, text_of},
    },
    protocol::Agent,
};

pub struct Rows;

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Value = serde_json::from_str(json)?;
        let content = &row["message"]["content"];
        match string(&row["role"]) {
            "user" => conversation.prompt(typed(&text_of(content, "\n")), &Value::Null),
            "assistant" => conversation.say(&text_of(content, "\n"), Speech::Unsure),
            _ if row["type"] == "turn_ended" => conversation.settle(),
            _ => {}
        }
        for call in blocks(content, "tool_use") {
            conversation.go_on();
            let payload = json!({
                "hook_event_name": "postToolUse", "cwd": "/", "tool_name": call["name"], "tool_input": call["input"],
            });
            conversation.push(as_hook(Agent::Cursor, payload));
        }
        Ok(())
    }
}

/// The user's words lie among the time, attached files and other blocks.
fn typed(message: &str) -> &str {
    let query = message.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    query.map_or(message, |(query, _)| query)
}
