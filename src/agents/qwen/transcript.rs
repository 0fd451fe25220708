//! Qwen Code writes a row for each message, and says who it is from.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    agents::{
        transcripts::{Conversation, Reader, Speech, as_hook},
        values::{elements, string, text_of},
    },
    protocol::Agent,
};

#[derive(Default)]
pub struct Rows {
    /// Tools' inputs by the call's id, until the result comes.
    inputs: HashMap<String, Value>,
}

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Value = serde_json::from_str(json)?;
        if row["isSidechain"] == true || row["type"] == "system" {
            return Ok(());
        }
        conversation.set_session(row["forkedFrom"].get("sessionId").unwrap_or(&row["sessionId"]));
        conversation.set_folder(row["cwd"].as_str());
        let (parts, time) = (&row["message"]["parts"], &row["timestamp"]);
        if row["type"] == "user" {
            let is_typed = row["provenance"] == "real_user";
            conversation.set_branch(&row["gitBranch"]);
            conversation.prompt(&if is_typed { text_of(parts, "") } else { String::new() }, time);
            return Ok(());
        }
        conversation.set_time(time);
        if row["type"] == "assistant" {
            conversation.say(&text_of(parts, ""), Speech::Final);
        }
        for part in elements(parts) {
            if let Some(call) = part.get("functionCall") {
                conversation.go_on();
                self.inputs.insert(string(&call["id"]).to_owned(), call["args"].clone());
            } else if let Some(result) = part.get("functionResponse") {
                self.read_result(result, conversation);
            }
        }
        // A hook may send the model back to work, and no row tells of that.
        if conversation.has_answer() {
            conversation.settle();
        }
        Ok(())
    }
}

impl Rows {
    fn read_result(&mut self, result: &Value, conversation: &mut Conversation) {
        let Some(input) = self.inputs.remove(string(&result["id"])) else { return };
        let (output, error) = (&result["response"]["output"], &result["response"]["error"]);
        // No hook fires for a call that was refused.
        if !error.is_null() && !string(error).contains("\nExit Code: ") {
            return;
        }
        let payload = json!({
            "hook_event_name": "PostToolUse", "cwd": "/", "tool_use_id": result["id"],
            "tool_name": result["name"], "tool_input": input,
            "tool_response": {"llmContent": output}, "error": error,
        });
        conversation.push(as_hook(Agent::Qwen, payload));
    }
}
