//! Cline's editor extension keeps a task as a list of the messages that its model was sent. Tool calls are tags
//! in the model's text or blocks beside it, and the user's words are tags among the tools' results.

use std::path::PathBuf;

use serde_json::{Value, json, value::RawValue};

use crate::{
    agents::{
        dialect::choices::choice,
        places::in_home,
        tool_call,
        transcripts::{Conversation, Speech},
        values::{blocks, string, text_of},
    },
    protocol::{CommandRun, EventKind, ToolResult},
};

pub const FILE: &str = "api_conversation_history.json";

/// The tools that matter here, each with its one field that does.
const TOOLS: [(&str, &str); 7] = [
    ("attempt_completion", "result"),
    ("plan_mode_respond", "response"),
    ("ask_followup_question", "question"),
    ("execute_command", "command"),
    ("write_to_file", "path"),
    ("replace_in_file", "path"),
    ("read_file", "path"),
];

/// Where VS Code and the editors made from it keep the extension's tasks, here or as a remote host.
pub fn task_folders() -> Vec<PathBuf> {
    let local = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"]
        .map(|name| Some(dirs::config_dir()?.join(name)));
    let remote = [".vscode-server/data", ".vscode-remote/data", ".cursor-server/data"].map(in_home);
    let editors = local.into_iter().chain(remote).flatten();
    editors.map(|editor| editor.join("User/globalStorage/saoudrizwan.claude-dev/tasks")).collect()
}

/// `task` is the task's id, which is the millisecond at which it began.
pub fn read(json: &str, task: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
    conversation.set_session(&task.into());
    conversation.set_time(&task.parse::<i64>().ok().into());
    let mut calls = Vec::new();
    for message in serde_json::from_str::<Vec<&RawValue>>(json)? {
        let message: Value = serde_json::from_str(message.get())?;
        if message["role"] == "assistant" {
            conversation.set_time(&message["ts"]);
            calls = read_reply(&message["content"], conversation);
        } else {
            read_request(&message, &calls, conversation);
            calls.clear();
        }
    }
    Ok(())
}

/// Returns the calls that it makes: a tool, and the value of its field.
fn read_reply(content: &Value, conversation: &mut Conversation) -> Vec<(&'static str, String)> {
    let text = text_of(content, "\n");
    let text = text.rsplit_once("</thinking>").map_or(&*text, |(_, spoken)| spoken);
    let native = blocks(content, "tool_use").filter_map(|call| {
        let (tool, field) = TOOLS.into_iter().find(|(tool, _)| call["name"] == *tool)?;
        Some((tool, string(&call["input"][field]).to_owned()))
    });
    let tagged = TOOLS
        .into_iter()
        .filter_map(|(tool, field)| Some((tool, inside(inside(text, tool)?, field)?.to_owned())));
    let calls: Vec<_> = native.chain(tagged).collect();
    conversation.go_on();
    match calls.iter().find(|(tool, _)| ends_turn(tool)) {
        Some((_, answer)) => conversation.say(answer, Speech::Final),
        None if calls.is_empty() && !text.contains("</") => conversation.say(text, Speech::Unsure),
        None => {}
    }
    calls
}

fn read_request(message: &Value, calls: &[(&str, String)], conversation: &mut Conversation) {
    let content = &message["content"];
    let results = blocks(content, "tool_result").map(|result| text_of(&result["content"], "\n"));
    let text = results.chain([text_of(content, "\n")]).collect::<Vec<_>>().join("\n");
    let (text, details) = text.split_once("<environment_details>").unwrap_or((&text, ""));
    let folder =
        details.split_once("# Current Working Directory (").and_then(|(_, rest)| rest.split_once(") Files"));
    conversation.set_folder(folder.map(|(folder, _)| folder));

    let worked = !["The user denied this operation", "The tool execution failed"]
        .iter()
        .any(|sign| text.contains(sign));
    // What a tool has read may hold such tags too.
    let feedback =
        text.split_once("provided the following feedback:\n").and_then(|(_, rest)| inside(rest, "feedback"));
    let is_working = calls.iter().any(|(tool, _)| !ends_turn(tool));
    let is_other_result =
        calls.is_empty() && text.contains("] Result:") && !text.contains("[TASK RESUMPTION]");
    let tags = ["task", "user_message", "feedback"].into_iter().filter(|_| !is_working && !is_other_result);
    if let Some(prompt) = tags.filter_map(|tag| inside(text, tag)).next() {
        return conversation.prompt(prompt, &message["ts"]);
    }
    feedback.inspect(|words| conversation.add_words(words));
    for (tool, value) in calls.iter().filter(|(tool, _)| worked && !ends_turn(tool)) {
        if *tool == "ask_followup_question" {
            inside(text, "answer").inspect(|answer| conversation.add_words(&choice(value, answer)));
            continue;
        }
        let field = if *tool == "execute_command" { "command" } else { "path" };
        let call = tool_call(String::new(), (*tool).to_owned(), json!({ field: value }));
        let output = text.split_once("Output:\n").map_or("", |(_, output)| output);
        let runs = CommandRun::of_call(&call, None, || output.to_owned());
        conversation.push(EventKind::ToolResult(ToolResult { call, runs, ..ToolResult::default() }));
    }
}

fn ends_turn(tool: &str) -> bool {
    matches!(tool, "attempt_completion" | "plan_mode_respond")
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}
