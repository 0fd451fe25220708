//! Any agent's tool call as calls of Claude Code's tools, each as the fields that it has in a payload.

use serde_json::{Value, json};

use super::has_failed;
use crate::{
    agents::{Origin, adapter, patch},
    base::files::normalise,
    protocol::{Agent, Event, ToolCall, ToolKind, ToolResult},
};

pub fn before(event: &Event, origin: &Origin, call: &ToolCall) -> Vec<Value> {
    let mut calls = if event.agent == Agent::Claude { Vec::new() } else { translate(event, origin, call) };
    if calls.is_empty() {
        calls.push((call.name.clone(), call.input.clone()));
    }
    let fields = |(name, input)| json!({"tool_name": name, "tool_input": input, "tool_use_id": call.id});
    calls.into_iter().map(fields).collect()
}

/// With `tool_response`, or else with `error`.
pub fn after(event: &Event, origin: &Origin, result: &ToolResult) -> Vec<Value> {
    let mut calls = before(event, origin, &result.call);
    for call in &mut calls {
        let input = &call["tool_input"];
        let own_run = result.runs.iter().find(|run| input["command"] == run.command);
        let run = own_run.or(result.runs.first());
        if run.map_or_else(|| has_failed(result), |run| run.failed == Some(true)) {
            let error = run.map_or_else(
                || text_of(result.error.as_ref().unwrap_or(&result.output)),
                |run| run.output.clone(),
            );
            (call["error"], call["is_interrupt"]) = (json!(error), json!(false));
            continue;
        }
        let file = &input["file_path"];
        call["tool_response"] = match (call["tool_name"].as_str(), run) {
            (_, Some(run)) => {
                json!({"stdout": run.output, "stderr": "", "interrupted": false, "isImage": false})
            }
            (Some("Write"), _) => {
                json!({"type": "create", "filePath": file, "content": input["content"], "success": true})
            }
            (Some("Edit"), _) => {
                json!({"filePath": file, "oldString": input["old_string"], "newString": input["new_string"], "success": true})
            }
            (Some("Read"), _) => {
                json!({"type": "text", "file": {"filePath": file, "content": text_of(&result.output)}})
            }
            _ => result.output.clone(),
        };
    }
    if result.call.name == "apply_patch" {
        // A formatter could do nothing with a file that the patch has deleted or moved.
        let gone: Vec<Value> = patch::read(patch::text(&result.call.input))
            .iter()
            .filter(|change| matches!(change.action, patch::Action::Delete | patch::Action::MoveAway))
            .map(|change| absolute(event, change.path))
            .collect();
        calls.retain(|call| !gone.contains(&call["tool_input"]["file_path"]));
    }
    calls
}

/// Claude Code gives its hooks whole paths.
pub fn absolute(event: &Event, path: &str) -> Value {
    json!(normalise(&event.cwd.join(path)).to_string_lossy())
}

fn translate(event: &Event, origin: &Origin, call: &ToolCall) -> Vec<(String, Value)> {
    let text =
        |fields: &[&str]| fields.iter().find_map(|field| call.input[field].as_str()).unwrap_or_default();
    let on_file = |tool: &str, path: &str, mut input: Value| {
        input["file_path"] = absolute(event, path);
        (tool.to_owned(), input)
    };
    let write = |path: &str, content: &str| on_file("Write", path, json!({"content": content}));
    let edit = |path: &str, old: &str, new: &str| {
        on_file("Edit", path, json!({"old_string": old, "new_string": new, "replace_all": false}))
    };
    let paths = call.paths.iter();
    match call.kind {
        ToolKind::Shell => {
            let bash = |command| json!({"command": command, "description": text(&["description"])});
            call.commands.iter().map(|command| ("Bash".to_owned(), bash(command))).collect()
        }
        ToolKind::Edit if call.name == "apply_patch" => {
            let as_call = |change: patch::Change<'_>| match change.action {
                patch::Action::Add => write(change.path, &change.new),
                _ => edit(change.path, &change.old, &change.new),
            };
            patch::read(patch::text(&call.input)).into_iter().map(as_call).collect()
        }
        ToolKind::Read => paths.map(|path| on_file("Read", path, json!({}))).collect(),
        ToolKind::Write => {
            paths.map(|path| write(path, text(&["content", "contents", "file_text", "new_text"]))).collect()
        }
        ToolKind::Edit => {
            let old = text(&["old_string", "oldString", "old_str", "old_text"]);
            let new = text(&["new_string", "newString", "new_str", "new_text", "diff"]);
            paths.map(|path| edit(path, old, new)).collect()
        }
        ToolKind::Other => adapter(event.agent).as_claude_calls(call, &origin.payload),
    }
}

/// What a tool's output or error says, wherever its agent keeps the words.
fn text_of(output: &Value) -> String {
    match output {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        _ => {
            let fields = ["error", "message", "llmContent", "result", "text_result_for_llm", "output"]
                .map(|field| &output[field]);
            fields.into_iter().find(|field| !field.is_null()).map_or_else(|| output.to_string(), text_of)
        }
    }
}
