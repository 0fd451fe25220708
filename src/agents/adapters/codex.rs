//! Codex. It ignores a whole reply, and runs the tool, if one field is unknown to it.

use serde_json::Value;

use super::{
    abilities, claude,
    fields::{Fields, folder},
    reply::{Reply, Verdict},
};
use crate::protocol::{Abilities, Agent, CommandRun, Event, EventKind, Outcome, Refusal, ToolResult};

pub fn decode(mut fields: Fields) -> Result<(Event, Abilities), Refusal> {
    let name = fields.event_name("hook_event_name")?;
    let kind = match name.as_str() {
        "PostToolUse" => EventKind::ToolResult(result(&mut fields)),
        "Interrupt" => EventKind::TurnEnd(String::new()),
        name => claude::shared_kind(name, &mut fields),
    };
    let takes_context = claude::takes_context(&name, &kind);
    let mut event = fields.event(Agent::Codex, kind);
    if let Some(workspace) = folder(fields.peek("workspace_cwd")) {
        event.workspace = workspace;
    }
    // Told to ask, Codex runs the tool.
    Ok((event, abilities(false, takes_context)))
}

pub fn encode(kind: &EventKind, outcome: &Outcome) -> Value {
    let mut reply = Reply::new(claude::context_event(kind), kind, outcome);
    if let EventKind::ToolCall(call) = kind {
        match Verdict::of(call, &outcome.control) {
            Verdict::NoObjection => {}
            // Codex takes a rewrite only beside "allow", and still asks for its usual approval.
            Verdict::Rewrite(input) => {
                reply.set_specific("permissionDecision", "allow");
                reply.set_specific("updatedInput", input.clone());
            }
            Verdict::Review(reason, _) | Verdict::Refuse(reason) => reply.set_permission("deny", reason),
        }
    }
    reply.finish()
}

fn result(fields: &mut Fields) -> ToolResult {
    let (call, output) = (fields.tool_call(), fields.take("tool_response"));
    let text = output.as_str().unwrap_or_default();
    // Only some of Codex's shell tools tell how the command ended.
    let exit_code = text.strip_prefix("Exit code: ").and_then(|rest| rest.lines().next());
    let runs = CommandRun::of_call(&call, exit_code.map(|code| code != "0"), || text.to_owned());
    ToolResult { call, output, error: None, runs }
}
