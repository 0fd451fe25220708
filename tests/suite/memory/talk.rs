//! Sessions that speak Claude Code's dialect to `tenter hook`.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::Sandbox;

pub struct Talk<'a> {
    sandbox: &'a Sandbox,
    name: String,
    /// How long ago its events are.
    pub days_ago: i64,
    pub folder: PathBuf,
}

impl<'a> Talk<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        // While a store is slow to be created, a first turn would wait in the spool, and get no replies.
        if !sandbox.home.join("store").exists() {
            sandbox.run(&["list"]);
        }
        Self { sandbox, name: fastrand::u64(..).to_string(), days_ago: 0, folder: sandbox.project.clone() }
    }

    pub fn send(&self, event: &str, mut fields: Value) -> Value {
        let time = Timestamp::now() - SignedDuration::from_hours(24 * self.days_ago);
        let usual =
            json!({"hook_event_name": event, "session_id": self.name, "cwd": self.folder, "timestamp": time});
        fields.as_object_mut().unwrap().extend(usual.as_object().unwrap().clone());
        self.sandbox.hook("claude", &fields)
    }

    /// Like those below, it returns what the model is given.
    pub fn start(&self, source: &str) -> String {
        context(&self.send("SessionStart", json!({ "source": source })))
    }

    pub fn say(&self, prompt: &str) -> String {
        context(&self.send("UserPromptSubmit", json!({ "prompt": prompt })))
    }

    pub fn tool(&self, name: &str, input: Value) -> String {
        let id = fastrand::u64(..).to_string();
        context(&self.send(
            "PostToolUse",
            json!({"tool_name": name, "tool_input": input, "tool_use_id": id, "tool_response": ""}),
        ))
    }

    pub fn edit(&self, path: &str) -> String {
        self.tool("Edit", json!({"file_path": self.folder.join(path), "old_string": "a", "new_string": "b"}))
    }

    /// Returns what the user is told at its end.
    pub fn turn(&self, prompt: &str, edits: &[&str], answer: &str) -> String {
        self.say(prompt);
        edits.iter().for_each(|path| drop(self.edit(path)));
        let reply = self.send("Stop", json!({ "last_assistant_message": answer }));
        reply["systemMessage"].as_str().unwrap_or_default().to_owned()
    }
}

/// What a new session starts with.
pub fn briefing(sandbox: &Sandbox) -> String {
    Talk::new(sandbox).start("startup")
}

/// The ids of a block's entries.
pub fn ids_in(block: &str) -> Vec<&str> {
    block.lines().filter_map(|line| line.strip_prefix('[')?.get(..8)).collect()
}

fn context(reply: &Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}
