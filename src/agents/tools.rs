//! What a call of any agent's tool does, told by the tool's name.

use serde_json::Value;

use crate::protocol::{ToolCall, ToolKind};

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

const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Fills in what a call of any agent's tool does: its kind, commands and paths.
pub fn tool_call(id: String, name: String, input: Value) -> ToolCall {
    let kind = kind(&name, &input);
    let (mut commands, mut paths) = (Vec::new(), Vec::new());
    match kind {
        ToolKind::Shell => collect_commands(&input, &mut commands),
        ToolKind::Edit if name == "apply_patch" => paths = patched_files(&input),
        ToolKind::Read | ToolKind::Write | ToolKind::Edit => collect_paths(&input, &mut paths),
        ToolKind::Other => {}
    }
    ToolCall { id, name, input, kind, commands, paths }
}

fn kind(name: &str, input: &Value) -> ToolKind {
    match name {
        "Bash" | "bash" | "Shell" | "shell" | "PowerShell" | "Monitor" | "exec_command" | "shell_command"
        | "local_shell" | "run_shell_command" | "run_commands" | "execute_command" | "run_in_terminal" => {
            ToolKind::Shell
        }
        "Read" | "Grep" | "read_file" | "read_files" | "read_many_files" | "view_image" => ToolKind::Read,
        "Write" | "write_file" | "write_to_file" => ToolKind::Write,
        "editor" if input["old_text"].is_null() && input["insert_line"].is_null() => ToolKind::Write,
        "Edit" | "MultiEdit" | "NotebookEdit" | "apply_patch" | "replace" | "editor" | "replace_in_file" => {
            ToolKind::Edit
        }
        _ => ToolKind::Other,
    }
}

/// Cline takes a line, a list of lines, or a program with `args`, each bare or under one of three names.
fn collect_commands(input: &Value, commands: &mut Vec<String>) {
    match input {
        Value::String(line) => commands.push(line.clone()),
        Value::Array(entries) => entries.iter().for_each(|entry| collect_commands(entry, commands)),
        Value::Object(_) => {
            collect_listed_commands(&input["commands"], commands);
            for command in [&input["command"], &input["cmd"]] {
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

/// Models sometimes write the list as a string of JSON, which Cline then unpacks.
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

fn patched_files(input: &Value) -> Vec<String> {
    let patch =
        [input, &input["command"], &input["input"], &input["patch"]].into_iter().find_map(Value::as_str);
    let named_file = |line: &str| {
        PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)).map(|path| path.trim().to_owned())
    };
    patch.unwrap_or_default().lines().filter_map(named_file).collect()
}
