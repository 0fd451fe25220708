//! Cline writes a session as one document, `ID.messages.json`, beside a summary, `ID.json`.

use std::{
    collections::HashMap,
    path::{self, Path},
};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    agents::{
        transcripts::{Conversation, Reader, Speech, as_hook},
        values::{blocks, string, text_of},
    },
    base::files,
    protocol::{Agent, MAX_FRAME_BYTES, parse_json},
};

pub const SUFFIX: &str = ".messages.json";

#[derive(Default)]
pub struct Messages {
    /// The `tool_use` blocks by id, until the result comes.
    calls: HashMap<String, Value>,
    /// The name of the file's folder.
    folder: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document<'a> {
    agent: Option<String>,
    session_id: Value,
    #[serde(borrow)]
    messages: Vec<&'a RawValue>,
}

impl Messages {
    pub fn new(file: &Path, conversation: &mut Conversation) -> Self {
        let name = file.to_str().and_then(|name| name.strip_suffix(SUFFIX));
        let bytes =
            name.and_then(|name| files::read(format!("{name}.json").as_ref(), MAX_FRAME_BYTES as u64).ok());
        let summary: Value = parse_json(&bytes.unwrap_or_default()).unwrap_or_default();
        conversation.set_folder(summary["workspace_root"].as_str());
        conversation.set_folder(summary["cwd"].as_str());
        conversation.set_branch(&summary["metadata"]["git"]["branch"]);
        conversation.set_remote(&summary["metadata"]["git"]["url"]);
        let folder =
            path::absolute(file).ok().and_then(|file| Some(file.parent()?.file_name()?.to_str()?.to_owned()));
        Self { folder: folder.unwrap_or_default(), ..Self::default() }
    }

    fn read_message(&mut self, message: &Value, conversation: &mut Conversation) {
        let content = &message["content"];
        let text = text_of(content, "\n");
        if message["role"] == "assistant" {
            conversation.set_time(&message["ts"]);
            conversation.say(&text, Speech::Final);
            for call in blocks(content, "tool_use") {
                conversation.go_on();
                if call["name"] == "submit_and_exit" {
                    conversation.say(string(&call["input"]["summary"]), Speech::Final);
                }
                self.calls.insert(string(&call["id"]).to_owned(), call.clone());
            }
        } else if blocks(content, "tool_result").next().is_some() {
            // An error here means that the call was refused or never valid. A failed command is no error.
            for result in blocks(content, "tool_result").filter(|result| result["is_error"] != true) {
                let Some(mut call) = self.calls.remove(string(&result["tool_use_id"])) else { continue };
                call["output"] = result["content"].clone();
                let payload =
                    json!({"hookName": "tool_result", "workspaceRoots": ["/"], "tool_result": call});
                conversation.push(as_hook(Agent::Cline, payload));
            }
        } else if message["role"] == "user" {
            conversation.prompt(&text, &message["ts"]);
        }
    }
}

impl Reader for Messages {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        if json.trim_start().starts_with('[') {
            return super::editor::read(json, &self.folder, conversation);
        }
        let document: Document<'_> = serde_json::from_str(json)?;
        if document.agent.is_none_or(|agent| agent == "lead") {
            conversation.set_session(&document.session_id);
            for message in document.messages {
                let message: Value = serde_json::from_str(message.get())?;
                if !is_from_harness(&message["metadata"]) {
                    self.read_message(&message, conversation);
                }
            }
        }
        Ok(())
    }
}

fn is_from_harness(metadata: &Value) -> bool {
    matches!(metadata["displayRole"].as_str(), Some("system" | "status" | "error"))
        || metadata["kind"] == "compaction_summary"
}
