//! Whose words become memories, through `tenter hook`.

use serde_json::{Value, json};
use tenter::protocol::Agent::{self, Claude, Codex};

use super::payload;
use crate::support::Sandbox;

/// Sends an event of the sandbox's project, with `mark` beside its fields.
fn send(sandbox: &Sandbox, agent: Agent, name: &str, mut fields: Value, mark: Option<&str>) -> Value {
    fields["cwd"] = json!(sandbox.project);
    if let Some(mark) = mark {
        fields[mark] = json!("1");
    }
    sandbox.hook(agent.name(), &payload(agent, name, fields))
}

#[test]
fn subagents_and_borrowers_are_guarded_and_leave_the_users_turn_alone() {
    for (agent, mark) in [(Codex, Some("agent_id")), (Claude, Some("cursor_version"))] {
        let sandbox = Sandbox::new();
        sandbox.configure(
            "[[rule]]\nid = 'r'\nmatch = { program = 'deploy' }\naction = 'review'\nreason = 'no'",
        );
        send(&sandbox, agent, "UserPromptSubmit", json!({"prompt": "Why is the checkout slow?"}), None);

        send(&sandbox, agent, "UserPromptSubmit", json!({"prompt": "Profile every query."}), mark);
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "deploy"}});
        let reply = send(&sandbox, agent, "PreToolUse", call, mark);
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny", "{agent}");
        send(&sandbox, agent, "Stop", json!({"last_assistant_message": "I profiled forty queries."}), mark);

        send(
            &sandbox,
            agent,
            "Stop",
            json!({"last_assistant_message": "The orders table lacks an index."}),
            None,
        );
        let texts: Vec<Value> = sandbox.export().iter().map(|memory| memory["text"].clone()).collect();
        assert_eq!(texts, ["Why is the checkout slow?\n\nThe orders table lacks an index."], "{agent}");
    }
}
