//! Codex writes most things twice: as an event for its own screen, and as an item for the model. The events
//! hold no harness text, but older versions wrote few or none of them.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    agents::{
        dialect::choices::asks_the_user,
        tool_call,
        transcripts::{Conversation, Reader, Speech},
        user_prompt,
        values::{string, text_of},
    },
    protocol::{CommandRun, EventKind, ToolCall, ToolKind, ToolResult},
};

#[derive(Default)]
pub struct Rows {
    /// The first `session_meta`. Later ones are copied from the session that this one was forked from.
    meta: Option<Value>,
    calls: HashMap<String, ToolCall>,
    /// Whether this version tells where a turn starts and ends.
    marks_turns: bool,
    /// Whether the model has yet to answer the last prompt.
    is_working: bool,
    /// Whether the turn that was started last has had its prompt, and has not ended.
    is_in_turn: bool,
    /// A user's item and its time. It is a prompt if the model replies before an event tells of one.
    unconfirmed: Option<(String, Value)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    r#type: Value,
    #[serde(alias = "created_at")]
    timestamp: Value,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

/// The bulk of a file, which is not worth building.
const UNUSED: [&str; 5] =
    ["token_count", "reasoning", "agent_reasoning", "ghost_snapshot", "mcp_tool_call_end"];

impl Reader for Rows {
    fn read(&mut self, json: &str, conversation: &mut Conversation) -> serde_json::Result<()> {
        let row: Row<'_> = serde_json::from_str(json)?;
        let is_subagent =
            |meta: &Value| meta["source"].get("subagent").is_some() || meta["parent_thread_id"].is_string();
        let matters = row.payload.is_none()
            || ["session_meta", "event_msg", "response_item"].iter().any(|kind| row.r#type == *kind);
        // The first versions wrote items with nothing around them.
        let payload = row.payload.map_or(json, RawValue::get);
        if !matters || self.meta.as_ref().is_some_and(is_subagent) {
            return Ok(());
        }
        let kind = serde_json::from_str::<Row<'_>>(payload)?.r#type;
        if UNUSED.iter().any(|unused| kind == *unused) {
            return Ok(());
        }
        let payload: Value = serde_json::from_str(payload)?;
        if row.r#type == "session_meta" || (kind.is_null() && payload.get("instructions").is_some()) {
            self.read_meta(payload, conversation);
        } else if row.r#type == "event_msg" {
            self.read_event(&payload, &row.timestamp, conversation);
        } else {
            self.read_item(&payload, &row.timestamp, conversation);
        }
        Ok(())
    }
}

impl Rows {
    fn read_meta(&mut self, meta: Value, conversation: &mut Conversation) {
        if self.meta.is_none() {
            conversation.set_session(&meta["id"]);
            conversation.set_time(&meta["timestamp"]);
            conversation.set_folder(meta["cwd"].as_str());
            conversation.set_branch(&meta["git"]["branch"]);
            conversation.set_remote(&meta["git"]["repository_url"]);
            self.meta = Some(meta);
        }
    }

    fn read_event(&mut self, event: &Value, time: &Value, conversation: &mut Conversation) {
        let event = if event["type"] == "item_completed" { &event["item"] } else { event };
        let text = || text_of(event.get("message").or(event.get("content")).unwrap_or(event), "\n");
        let id = event["call_id"].as_str().or(event["id"].as_str()).unwrap_or_default();
        match string(&event["type"]) {
            "user_message" | "UserMessage" if self.is_in_turn => conversation.interject(&text()),
            "HookPrompt" => conversation.settle(),
            "user_message" | "UserMessage" => self.prompt(&text(), time, conversation),
            "agent_message" | "AgentMessage" | "Plan" => self.say(&text(), event, time, conversation),
            "task_started" | "turn_started" => self.start_turn(event, conversation),
            "task_complete" | "turn_complete" | "turn_aborted" => {
                self.say(string(&event["last_agent_message"]), event, time, conversation);
                (self.is_working, self.is_in_turn) = (false, false);
                conversation.settle();
            }
            "exec_command_end" | "CommandExecution" if event["source"] != "user_shell" => {
                self.calls.remove(id);
                let call = call_of(id, "shell", json!({"command": event["command"]}));
                let failed = event["exit_code"].as_i64().map(|code| code != 0);
                conversation.push(result(call, failed, string(&event["aggregated_output"])));
            }
            "patch_apply_end" | "FileChange" => {
                self.calls.remove(id);
                let paths = event["changes"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
                let call = ToolCall { id: id.to_owned(), kind: ToolKind::Edit, paths, ..ToolCall::default() };
                let failed = event["status"] == "failed" || event["status"] == "declined";
                conversation.push(result(call, Some(failed), ""));
            }
            _ => {}
        }
    }

    fn read_item(&mut self, item: &Value, time: &Value, conversation: &mut Conversation) {
        let text = || text_of(item.get("content").unwrap_or(&item["message"]), "\n");
        let id = string(&item["call_id"]);
        match (item["role"].as_str(), string(&item["type"])) {
            (Some("user"), _) if text().starts_with("<hook_prompt") => conversation.settle(),
            (Some("user"), _) if !self.marks_turns => {
                let text = text();
                let folder = text
                    .strip_prefix("<environment_context>")
                    .and_then(|rest| rest.split_once("<cwd>")?.1.split_once("</cwd>"));
                conversation.set_folder(folder.map(|(folder, _)| folder));
                if !self.is_working && user_prompt(&text).is_some_and(|typed| !typed.starts_with('<')) {
                    self.unconfirmed = Some((text, time.clone()));
                }
            }
            (Some("assistant"), _) => self.say(&text(), item, time, conversation),
            (_, "function_call" | "custom_tool_call" | "local_shell_call") => {
                self.confirm_prompt(conversation);
                self.is_working = true;
                conversation.go_on();
                let arguments =
                    item["arguments"].as_str().and_then(|arguments| serde_json::from_str(arguments).ok());
                let input = arguments.unwrap_or_else(|| item.get("input").unwrap_or(&item["action"]).clone());
                self.calls
                    .insert(id.to_owned(), call_of(id, item["name"].as_str().unwrap_or("shell"), input));
            }
            (_, "function_call_output" | "custom_tool_call_output") => {
                if let Some(call) = self.calls.remove(id) {
                    let report = text_of(&item["output"], "\n");
                    let (output, exit_code) =
                        if asks_the_user(&call.name) { (report, None) } else { read_report(&report) };
                    conversation.set_time(time);
                    conversation.push(result(call, exit_code.map(|code| code != 0), &output));
                }
            }
            _ => {}
        }
    }

    /// A fork may start with a copy of its parent's turns. Ids grow with time, so theirs are older than its own.
    fn start_turn(&mut self, event: &Value, conversation: &mut Conversation) {
        if conversation.is_settled() {
            conversation.end_turn();
        }
        (self.marks_turns, self.is_in_turn) = (true, false);
        self.unconfirmed = None;
        if let Some(meta) = self.meta.as_ref().filter(|meta| meta["forked_from_id"].is_string()) {
            let is_copied = event["turn_id"]
                .as_str()
                .zip(meta["id"].as_str())
                .is_some_and(|(turn, own)| turn.len() == own.len() && turn < own);
            conversation.set_session(&meta[if is_copied { "forked_from_id" } else { "id" }]);
        }
    }

    fn prompt(&mut self, text: &str, time: &Value, conversation: &mut Conversation) {
        self.unconfirmed = None;
        self.is_working = true;
        self.is_in_turn = self.marks_turns && user_prompt(text).is_some();
        conversation.prompt(text, time);
    }

    fn confirm_prompt(&mut self, conversation: &mut Conversation) {
        if let Some((text, time)) = self.unconfirmed.take() {
            self.prompt(&text, &time, conversation);
        }
    }

    /// Each message takes the place of the last, which is often the same one again.
    fn say(&mut self, text: &str, message: &Value, time: &Value, conversation: &mut Conversation) {
        self.confirm_prompt(conversation);
        conversation.set_time(time);
        if !text.trim().is_empty() {
            let speech = match message["phase"].as_str() {
                Some("final_answer") => Speech::Final,
                Some("commentary") => Speech::Interim,
                _ if self.marks_turns => Speech::Unsure,
                _ => Speech::Final,
            };
            self.is_working = speech == Speech::Interim;
            conversation.go_on();
            conversation.say(text, speech);
        }
    }
}

/// Hooks get the script of `["bash", "-lc", script]` alone.
fn call_of(id: &str, name: &str, mut input: Value) -> ToolCall {
    if let Some([_, flag, script]) = input["command"].as_array().map(Vec::as_slice)
        && (flag == "-lc" || flag == "-c")
    {
        input = json!({"command": script});
    }
    tool_call(id.to_owned(), name.to_owned(), input)
}

fn result(call: ToolCall, failed: Option<bool>, output: &str) -> EventKind {
    let runs = CommandRun::of_call(&call, failed, || output.to_owned());
    let error = (failed == Some(true) && runs.is_empty()).then(|| output.into());
    EventKind::ToolResult(ToolResult { call, output: output.into(), error, runs })
}

/// A tool's output and exit code, from any of the reports that Codex has written for the model.
fn read_report(report: &str) -> (String, Option<i64>) {
    if let Ok(report) = serde_json::from_str::<Value>(report) {
        return (text_of(&report["output"], ""), report["metadata"]["exit_code"].as_i64());
    }
    let (header, output) = report.split_once("\nOutput:\n").unwrap_or(("", report));
    let code = header
        .lines()
        .find_map(|line| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code ")));
    (output.to_owned(), code.and_then(|code| code.parse().ok()))
}
