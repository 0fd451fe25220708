//! The agents that tenter serves. Each has a folder with its [`Adapter`]; the other modules are what they share.

mod adapter;
mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod dialect;
mod gemini;
mod heard;
pub mod install;
mod opencode;
mod origin;
mod places;
mod qwen;
pub mod transcripts;
mod values;

use self::adapter::Adapter;
pub use self::{
    adapter::{Facts, SessionFolder},
    claude::{notes, script},
    dialect::{
        Channel, can_stop,
        choices::{approved_plan, choices},
        decode, encode, is_remote, patch, tool_call, user_prompt,
    },
    heard::{last_heard, mark_heard},
    origin::Origin,
    places::{is_agents_shell, is_present},
};
use crate::protocol::Agent;

fn adapter(agent: Agent) -> &'static dyn Adapter {
    match agent {
        Agent::Claude => &claude::Claude,
        Agent::Codex => &codex::Codex,
        Agent::Gemini => &gemini::Gemini,
        Agent::Cline => &cline::Cline,
        Agent::Copilot => &copilot::Copilot,
        Agent::Opencode => &opencode::Opencode,
        Agent::Qwen => &qwen::Qwen,
        Agent::Cursor => &cursor::Cursor,
    }
}

pub fn facts(agent: Agent) -> Facts {
    adapter(agent).facts()
}

fn all_facts() -> impl Iterator<Item = Facts> {
    Agent::ALL.into_iter().map(facts)
}
