//! Payloads as Cline's persistent client sends them.

use std::path::Path;

use serde_json::{Value, json};

/// One session in one folder.
pub struct Session {
    id: String,
    folder: String,
}

impl Session {
    pub fn new(id: &str, folder: &Path) -> Self {
        Self { id: id.to_owned(), folder: folder.to_str().unwrap().to_owned() }
    }

    /// An event with these fields beside the usual ones.
    pub fn event(&self, hook_name: &str, fields: Value) -> Value {
        let mut payload = json!({
            "hookName": hook_name, "taskId": self.id, "timestamp": jiff::Timestamp::now(),
            "workspaceRoots": [self.folder], "agent_id": "agent", "parent_agent_id": null,
            "clineVersion": "", "userId": "dev",
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn prompt(&self, text: &str) -> Value {
        self.event("prompt_submit", json!({"userPromptSubmit": {"prompt": text, "attachments": []}}))
    }

    pub fn answer(&self, text: &str) -> Value {
        self.event("agent_end", json!({"turn": {"text": text, "toolCalls": []}}))
    }

    pub fn shell_call(&self, command: &str) -> Value {
        self.event("tool_call", json!({"tool_call": shell_tool(command)}))
    }

    pub fn shell_result(&self, command: &str, output: &str, success: bool) -> Value {
        let mut result = shell_tool(command);
        result["output"] = json!([{"query": command, "result": output, "success": success}]);
        self.event("tool_result", json!({"tool_result": result}))
    }
}

fn shell_tool(command: &str) -> Value {
    json!({"id": format!("call_{}", fastrand::u64(..)), "name": "run_commands", "input": {"commands": [command]}})
}
