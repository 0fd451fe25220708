//! Qwen Code's hooks: Claude Code's events and replies, with Gemini's tools.

use serde_json::Value;

use crate::{
    agents::{
        claude::dialect as claude,
        dialect::{Channel, Dialect, Fields, Reply, Verdict, abilities, enter_folder},
        gemini::Gemini,
    },
    protocol::{Abilities, Agent, CommandRun, Event, EventKind, Outcome, Refusal, ToolCall, ToolResult},
};

impl Dialect for super::Qwen {
    fn decode(&self, mut fields: Fields, _: Channel<'_>) -> Result<(Event, Abilities), Refusal> {
        let name = fields.event_name("hook_event_name")?;
        let kind = match name.as_str() {
            "PostToolUse" | "PostToolUseFailure" => EventKind::ToolResult(result(&mut fields)),
            "StopFailure" => EventKind::TurnEnd(String::new()),
            // The empty prompt that it sends after each tool is no event to tenter.
            name => claude::shared_kind(name, &mut fields),
        };
        let takes_context = name != "PreToolUse" && claude::context_event(&kind) == Some(&name);
        let mut event = fields.event(Agent::Qwen, kind);
        enter_folder(&mut event, "directory");
        Ok((event, abilities(true, takes_context)))
    }

    fn encode(&self, kind: &EventKind, _: Abilities, outcome: &Outcome) -> Value {
        let mut reply = Reply::new(claude::context_event(kind), kind, outcome);
        reply.label_feedback(kind, &outcome.control);
        match Verdict::of(kind, &outcome.control) {
            Verdict::NoObjection => {}
            // It would ignore the new input, and run the original.
            Verdict::Rewrite(input) | Verdict::Review(_, Some(input)) => {
                reply.refuse_rewrite(outcome.control.reason.as_deref(), input)
            }
            Verdict::Review(reason, None) => reply.set_permission("ask", reason),
            Verdict::Refuse(reason) => reply.set_permission("deny", reason),
        }
        reply.finish()
    }

    fn as_claude_calls(&self, call: &ToolCall, payload: &Value) -> Vec<(String, Value)> {
        Gemini.as_claude_calls(call, payload)
    }
}

fn result(fields: &mut Fields) -> ToolResult {
    let (call, output) = (fields.tool_call(), fields.take("tool_response"));
    let error = fields.given("error");
    let report = error.as_ref().unwrap_or(&output["llmContent"]).as_str().unwrap_or_default();
    let (text, failed) = shell_report(report).unwrap_or((report, error.as_ref().map(|_| true)));
    let failed = failed.filter(|_| fields.peek("is_interrupt") != true);
    let runs = CommandRun::of_call(&call, failed, || text.to_owned());
    ToolResult { call, output, error, runs }
}

/// A command's output, and whether it failed. `None` for one that was cancelled or is still running.
fn shell_report(report: &str) -> Option<(&str, Option<bool>)> {
    let (rest, ending) = report.split_once("\nOutput: ")?.1.rsplit_once("\nExit Code: ")?;
    Some((rest.rsplit_once("\nError: ")?.0, Some(ending.lines().next() != Some("0"))))
}
