//! Cline: the SDK's persistent client, Cline 3's file hooks, and any host that sends the same payloads.

use serde_json::{Value, json};

use crate::{
    agents::{
        dialect::{Channel, Dialect, Fields, abilities, folder, own_folder, prompt_event, tool_call},
        values::elements,
    },
    protocol::{
        Abilities, Agent, CommandRun, Event, EventKind, Outcome, Refusal, ToolCall, ToolResult, TurnFacts,
    },
};

impl Dialect for super::Cline {
    fn decode(&self, mut fields: Fields, channel: Channel<'_>) -> Result<(Event, Abilities), Refusal> {
        let kind = match fields.event_name("hookName")?.as_str() {
            "agent_start" | "agent_resume" => EventKind::SessionStart,
            "prompt_submit" => prompt_event(&fields.part("userPromptSubmit").text("prompt")),
            "tool_call" => EventKind::ToolCall(call(&mut fields.part("tool_call"))),
            "tool_result" => EventKind::ToolResult(result(fields.part("tool_result"))),
            "agent_end" => turn_end(fields.part("turn")),
            "agent_error" | "agent_abort" => EventKind::TurnEnd(String::new()),
            "pre_compact" => EventKind::Compaction,
            "session_shutdown" => EventKind::SessionEnd,
            _ => EventKind::Other,
        };
        let abilities = host_abilities(channel, fields.has("workspaceInfo"), &kind);
        let cwd = folder(fields.peek("cwd"));
        let workspace = folder(&fields.peek("workspaceRoots")[0])
            .or_else(|| folder(&fields.peek("workspaceInfo")["rootPath"]))
            .or_else(|| cwd.clone())
            .unwrap_or_else(own_folder);
        let event = Event {
            agent: Agent::Cline,
            session: session(&mut fields),
            cwd: cwd.unwrap_or_else(|| workspace.clone()),
            workspace,
            time: fields.time(),
            subagent: fields.has("parent_agent_id"),
            kind,
            turn: TurnFacts::default(),
        };
        Ok((event, abilities))
    }

    fn encode(&self, _: &EventKind, abilities: Abilities, outcome: &Outcome) -> Value {
        let control = &outcome.control;
        let mut reply = json!(control);
        // Cline 3, the one host of `tenter hook` that can't ask, has its own name for why a call is cancelled.
        if let Some(reason) = control.reason.as_deref().filter(|_| control.cancel && !abilities.review) {
            reply["errorMessage"] = reason.into();
        }
        reply
    }

    fn tool_call_event(&self) -> (&'static str, &'static str) {
        ("hookName", "tool_call")
    }

    fn as_claude_calls(&self, call: &ToolCall, _: &Value) -> Vec<(String, Value)> {
        let each = |list: &str| elements(&call.input[list]);
        match &*call.name {
            "search_codebase" => {
                each("queries").map(|query| ("Grep".into(), json!({"pattern": query}))).collect()
            }
            "fetch_web_content" => {
                each("requests").map(|request| ("WebFetch".into(), request.clone())).collect()
            }
            name if name.contains("__") => vec![(format!("mcp__{name}"), call.input.clone())],
            _ => Vec::new(),
        }
    }
}

/// Only Cline 3 sends `workspaceInfo`. No version of Cline reads the reply to a session's start. The
/// persistent client breaks on context for a tool call, also when it falls back to one process an event.
fn host_abilities(channel: Channel<'_>, is_cline_3: bool, kind: &EventKind) -> Abilities {
    let (review, tool_context) = match channel {
        Channel::Worker(Some(hello)) => (hello.review, hello.tool_context),
        _ => (None, None),
    };
    let takes_context = match kind {
        EventKind::Prompt(_) => true,
        EventKind::SessionStart => tool_context == Some(true),
        EventKind::ToolCall(_) => tool_context.unwrap_or(is_cline_3),
        EventKind::ToolResult(_) => tool_context.unwrap_or(is_cline_3 || matches!(channel, Channel::Hook(_))),
        _ => false,
    };
    abilities(review.unwrap_or(!is_cline_3), takes_context)
}

/// Cline names a transcript after the root session, whose id it makes from the time, as in
/// `1798881339990_9fs37`. A root that a host named itself may span many conversations.
fn session(fields: &mut Fields) -> String {
    let root = fields.part("sessionContext").text("rootSessionId");
    let made_by_cline = root.split_once('_').is_some_and(|(time, _)| time.parse::<u64>().is_ok());
    if made_by_cline || !fields.has("taskId") { root } else { fields.text("taskId") }
}

/// The persistent client sends `agent_end` after every model turn, also after those that call tools.
fn turn_end(mut turn: Fields) -> EventKind {
    if turn.peek("toolCalls").as_array().is_some_and(|calls| !calls.is_empty()) {
        return EventKind::Other;
    }
    let text = turn.text(if turn.has("text") { "text" } else { "outputText" });
    // A run that ends with `submit_and_exit` has that tool's receipt as its output, with the answer in it.
    let submitted = text.strip_prefix("Submission recorded (").and_then(|rest| rest.split_once("): "));
    EventKind::TurnEnd(submitted.map(|(_, answer)| answer.to_owned()).unwrap_or(text))
}

fn call(fields: &mut Fields) -> ToolCall {
    tool_call(fields.text("id"), fields.text("name"), fields.take("input"))
}

fn result(mut fields: Fields) -> ToolResult {
    let (call, output) = (call(&mut fields), fields.take("output"));
    let error = fields.given("error");
    let runs = match output.as_array() {
        Some(reports) if error.is_none() => call.commands.iter().zip(reports).map(run).collect(),
        _ => CommandRun::of_call(&call, Some(error.is_some()), || {
            output_with_error(&output, error.as_ref().unwrap_or(&Value::Null))
        }),
    };
    ToolResult { call, output, error, runs }
}

/// `run_commands` succeeds as a tool whatever its commands do, and reports on each.
fn run((command, report): (&String, &Value)) -> CommandRun {
    CommandRun {
        command: command.clone(),
        output: output_with_error(&report["result"], &report["error"]),
        failed: report["success"].as_bool().map(|success| !success),
    }
}

fn output_with_error(output: &Value, error: &Value) -> String {
    let error = error.as_str().or(error["message"].as_str()).unwrap_or_default();
    match output.as_str().unwrap_or_default() {
        "" => error.to_owned(),
        output if output.contains(error) => output.to_owned(),
        output => format!("{output}\n{error}"),
    }
}
