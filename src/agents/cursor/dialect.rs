//! Cursor's hooks.

use serde_json::{Map, Value};

use crate::{
    agents::dialect::{
        Channel, Dialect, Fields, Reply, Verdict, abilities, enter_folder, folder, prompt_event,
    },
    protocol::{Abilities, Agent, CommandRun, Event, EventKind, Outcome, Refusal, ToolResult, parse_json},
};

impl Dialect for super::Cursor {
    fn decode(&self, mut fields: Fields, _: Channel<'_>) -> Result<(Event, Abilities), Refusal> {
        let name = fields.event_name("hook_event_name")?;
        let kind = match name.as_str() {
            "sessionStart" => EventKind::SessionStart,
            "beforeSubmitPrompt" => prompt_event(&fields.text("prompt")),
            "preToolUse" => EventKind::ToolCall(fields.tool_call()),
            "postToolUse" | "postToolUseFailure" => EventKind::ToolResult(result(&mut fields)),
            "afterAgentResponse" => EventKind::TurnEnd(fields.text("text")),
            // It would take a hook's follow-up even after the user has stopped the turn.
            "stop" if matches!(fields.peek("status").as_str(), Some("aborted" | "error")) => EventKind::Other,
            "stop" => EventKind::TurnEnd(String::new()),
            "preCompact" => EventKind::Compaction,
            "sessionEnd" => EventKind::SessionEnd,
            _ => EventKind::Other,
        };
        let takes_context = matches!(&*name, "sessionStart" | "beforeSubmitPrompt" | "postToolUse");
        let mut event = fields.event(Agent::Cursor, kind);
        if fields.has("conversation_id") {
            event.session = fields.text("conversation_id");
        }
        // Its hooks run in `~/.cursor`, and `cwd` may be empty.
        if let Some(root) = folder(&fields.peek("workspace_roots")[0]) {
            event.cwd = root.join(fields.text("cwd")).components().collect();
            event.workspace = root;
        }
        enter_folder(&mut event, "cwd");
        enter_folder(&mut event, "working_directory");
        // The model may speak more than once in a turn.
        event.turn.is_resumed = name == "afterAgentResponse";
        // Told to ask, it runs the tool.
        Ok((event, abilities(false, takes_context)))
    }

    fn encode(&self, kind: &EventKind, _: Abilities, outcome: &Outcome) -> Value {
        let mut usual = Reply::new(Some(""), kind, outcome);
        usual.label_feedback(kind, &outcome.control);
        let (mut usual, mut reply) = (usual.flat(), Map::new());
        let mut set =
            |field: &str, value: Option<Value>| value.map(|value| reply.insert(field.to_owned(), value));
        set("additional_context", usual.remove("additionalContext"));
        set("user_message", usual.remove("systemMessage"));
        match (Verdict::of(kind, &outcome.control), usual.remove("reason")) {
            (Verdict::Rewrite(input), _) => set("updated_input", Some(input.clone())),
            (Verdict::Review(reason, _) | Verdict::Refuse(reason), _) => {
                set("permission", Some("deny".into()));
                set("user_message", Some(reason.into()));
                set("agent_message", Some(reason.into()))
            }
            (Verdict::NoObjection, Some(reason)) if matches!(kind, EventKind::Prompt(_)) => {
                set("continue", Some(false.into()));
                set("user_message", Some(reason))
            }
            (Verdict::NoObjection, reason) => set("followup_message", reason),
        };
        reply.into()
    }

    fn tool_call_event(&self) -> (&'static str, &'static str) {
        ("hook_event_name", "preToolUse")
    }

    fn can_stop(&self) -> bool {
        false
    }
}

/// The tool's output is JSON inside a string.
fn result(fields: &mut Fields) -> ToolResult {
    let (call, output) = (fields.tool_call(), fields.take("tool_output"));
    let error = fields.given("error_message");
    let report: Value = output.as_str().and_then(|text| parse_json(text.as_bytes()).ok()).unwrap_or_default();
    let has_run = fields.peek("is_interrupt") != true && fields.peek("failure_type") != "permission_denied";
    let failed = error.as_ref().map(|_| true).or(report["exitCode"].as_i64().map(|code| code != 0));
    let runs = CommandRun::of_call(&call, failed.filter(|_| has_run), || {
        let streams = [&report["output"], &report["stdout"], &report["stderr"]].into_iter().chain(&error);
        streams.filter_map(Value::as_str).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    });
    ToolResult { call, output, error, runs }
}
