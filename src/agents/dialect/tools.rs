//! What a call of any agent's tool does, told by the tool's name.

use serde_json::Value;

use super::patch;
use crate::{
    agents::{Facts, all_facts},
    base::text::{is_one_of, words_of_name},
    protocol::{ToolCall, ToolKind},
};

/// The fields under which the agents' file tools take their paths.
const PATH_FIELDS: [&str; 9] = [
    "file_path",
    "filePath",
    "path",
    "absolute_path",
    "notebook_path",
    "files",
    "file_paths",
    "paths",
    "include",
];

/// Fills in what a call of any agent's tool does: its kind, commands and paths.
pub fn tool_call(id: String, name: String, input: Value) -> ToolCall {
    let kind = kind(&name, &input);
    let (mut commands, mut paths) = (Vec::new(), Vec::new());
    match kind {
        ToolKind::Shell => collect_commands(&input, &mut commands),
        ToolKind::Edit if name == "apply_patch" => {
            paths = patch::read(patch::text(&input)).iter().map(|change| change.path.to_owned()).collect()
        }
        ToolKind::Read | ToolKind::Write | ToolKind::Edit => collect_paths(&input, &mut paths),
        ToolKind::Other => {}
    }
    ToolCall { id, name, input, kind, commands, paths }
}

fn kind(name: &str, input: &Value) -> ToolKind {
    let is_among =
        |tools: fn(Facts) -> &'static [&'static str]| all_facts().any(|facts| tools(facts).contains(&name));
    let edits = is_among(|facts| facts.edit_tools);
    // A tool that can do both edits only when it is told where.
    let names_a_place = !input["old_text"].is_null() || !input["insert_line"].is_null();
    if is_among(|facts| facts.shell_tools) {
        ToolKind::Shell
    } else if is_among(|facts| facts.read_tools) {
        ToolKind::Read
    } else if is_among(|facts| facts.write_tools) && !(edits && names_a_place) {
        ToolKind::Write
    } else if edits {
        ToolKind::Edit
    } else {
        kind_by_shape(name, input)
    }
}

/// A host or an MCP server may have a shell or a file writer under a name of its own.
fn kind_by_shape(name: &str, input: &Value) -> ToolKind {
    let words = words_of_name(name);
    let says = |list| words.iter().any(|word| is_one_of(word, list));
    let has = |fields: &[&str]| fields.iter().any(|field| !input[field].is_null());
    if says("ssh|remote|docker|container|sandbox|pod|sql|db|redis") || is_remote(input) {
        ToolKind::Other
    } else if has(&PATH_FIELDS)
        && has(&["content", "contents", "file_text"])
        && says("write|create|save|editor")
    {
        ToolKind::Write
    } else if (says("bash|sh|zsh|shell") && has(&["script"]))
        || (says("bash|sh|zsh|shell|terminal|console|exec|execute|run|command|process")
            && has(&["command", "commands", "cmd"]))
    {
        ToolKind::Shell
    } else {
        ToolKind::Other
    }
}

/// Whether a tool with this input works on another machine.
pub fn is_remote(input: &Value) -> bool {
    ["repo", "bucket", "host", "url"].iter().any(|field| !input[field].is_null())
}

/// A tool may take a line, a list of lines, or a program with `args`, each bare or under one of a few names.
fn collect_commands(input: &Value, commands: &mut Vec<String>) {
    match input {
        Value::String(line) => commands.push(line.clone()),
        Value::Array(entries) => entries.iter().for_each(|entry| collect_commands(entry, commands)),
        Value::Object(_) => {
            collect_listed_commands(&input["commands"], commands);
            for command in [&input["command"], &input["cmd"], &input["script"]] {
                match (command, &input["args"]) {
                    (Value::String(program), Value::Array(args)) if !args.is_empty() => {
                        commands.push(format!("{program} {}", command_line(args)));
                    }
                    (Value::Array(words), _) => commands.push(command_line(words)),
                    _ => collect_commands(command, commands),
                }
            }
        }
        _ => {}
    }
}

/// Models sometimes write the list as a string of JSON, which the agent then unpacks.
fn collect_listed_commands(list: &Value, commands: &mut Vec<String>) {
    match list.as_str().and_then(|text| serde_json::from_str::<Vec<Value>>(text).ok()) {
        Some(entries) => entries.iter().for_each(|entry| collect_commands(entry, commands)),
        None => collect_commands(list, commands),
    }
}

fn command_line(words: &[Value]) -> String {
    shlex::Quoter::new().allow_nul(true).join(words.iter().filter_map(Value::as_str)).unwrap_or_default()
}

fn collect_paths(input: &Value, paths: &mut Vec<String>) {
    match input {
        Value::String(path) => paths.push(path.clone()),
        Value::Array(entries) => entries.iter().for_each(|entry| collect_paths(entry, paths)),
        Value::Object(_) => PATH_FIELDS.iter().for_each(|field| collect_paths(&input[field], paths)),
        _ => {}
    }
}
