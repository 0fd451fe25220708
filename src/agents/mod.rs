//! Each agent's dialect: payloads to events, outcomes to replies, installation and transcripts.

mod adapters;
mod heard;
mod prompt;
mod tools;
pub mod transcripts;

pub use self::{
    adapters::{Channel, decode, encode},
    heard::{last_heard, mark_heard},
    prompt::user_prompt,
    tools::tool_call,
};
