//! Copilot's hooks: Claude Code's names for events and tools, with inputs, results and replies of its own.

use serde_json::{Value, json};

use super::transcript;
use crate::{
    agents::{
        claude::dialect as claude,
        dialect::{Channel, Dialect, Fields, Reply, Verdict, abilities, patch, tool_call},
    },
    protocol::{Abilities, Agent, CommandRun, Event, EventKind, Outcome, Refusal, ToolCall, ToolResult},
};

impl Dialect for super::Copilot {
    fn decode(&self, mut fields: Fields, _: Channel<'_>) -> Result<(Event, Abilities), Refusal> {
        let kind = match fields.event_name("hook_event_name")?.as_str() {
            "PreToolUse" => EventKind::ToolCall(call(&mut fields)),
            "PostToolUse" | "PostToolUseFailure" => EventKind::ToolResult(result(&mut fields)),
            "Stop" if !fields.has("agent_id") => {
                let file = fields.peek("transcript_path").as_str();
                let answer = file.and_then(|file| transcript::await_answer(file.as_ref(), fields.time()));
                EventKind::TurnEnd(answer.unwrap_or_default())
            }
            name => claude::shared_kind(name, &mut fields),
        };
        let takes_context = kind != EventKind::Compaction && claude::context_event(&kind).is_some();
        let parent = fields.text("parent_agent_id");
        let mut event = fields.event(Agent::Copilot, kind);
        // A subagent has a session of its own, but works for its parent's turn.
        if !parent.is_empty() {
            (event.session, event.subagent) = (parent, true);
        }
        Ok((event, abilities(true, takes_context)))
    }

    fn encode(&self, kind: &EventKind, _: Abilities, outcome: &Outcome) -> Value {
        let mut reply = Reply::new(claude::context_event(kind), kind, outcome);
        reply.label_feedback(kind, &outcome.control);
        match Verdict::of(kind, &outcome.control) {
            Verdict::NoObjection => {}
            Verdict::Rewrite(input) => reply.set("modifiedArgs", input.clone()),
            Verdict::Review(reason, None) => reply.set_permission("ask", reason),
            Verdict::Review(reason, Some(input)) => reply.refuse_rewrite(Some(reason), input),
            Verdict::Refuse(reason) => reply.set_permission("deny", reason),
        }
        let mut reply = reply.flat();
        reply.retain(|field, _| field != "continue" && field != "stopReason");
        // It shows the user only progress, and that can't share an object with anything else.
        match reply.get("systemMessage").filter(|_| reply.len() == 1) {
            Some(notice) => json!({"type": "progress", "message": notice}),
            None => reply.into(),
        }
    }

    fn can_stop(&self) -> bool {
        false
    }
}

/// Copilot gives its calls no id, so their time tells them apart. It calls a patch an `Edit`.
fn call(fields: &mut Fields) -> ToolCall {
    let id = fields.peek("timestamp").as_str().unwrap_or_default().to_owned();
    let (name, input) = (fields.text("tool_name"), fields.take("tool_input"));
    let is_patch = name == "Edit" && patch::text(&input).contains("*** Begin Patch");
    tool_call(id, if is_patch { "apply_patch".to_owned() } else { name }, input)
}

/// A command that fails is still a success of the tool.
fn result(fields: &mut Fields) -> ToolResult {
    let (call, output) = (call(fields), fields.take("tool_result"));
    let error = fields.given("error");
    let text = error.as_ref().unwrap_or(&output["text_result_for_llm"]).as_str().unwrap_or_default();
    let (text, failed) = shell_report(text);
    let runs = CommandRun::of_call(&call, error.as_ref().map(|_| true).or(failed), || text.to_owned());
    ToolResult { call, output, error, runs }
}

/// The report of a finished command ends as in `<shellId: 0 completed with exit code 3>`.
fn shell_report(report: &str) -> (&str, Option<bool>) {
    let (output, last_line) = report.rsplit_once('\n').unwrap_or(("", report));
    let note = last_line.strip_prefix('<').and_then(|line| line.strip_suffix('>'));
    match note.and_then(|note| note.rsplit_once("exit code ")) {
        Some((_, code)) => (output, Some(code != "0")),
        None => (report, None),
    }
}
