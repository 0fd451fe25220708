//! Rules and verdicts for tool calls, decided in the process that got the event.

use crate::{
    config::{Config, Home},
    protocol::{Event, Outcome, ToolCall},
};

/// Judges tool calls. A worker keeps one, so it may cache what is slow to set up.
#[derive(Debug)]
pub struct Guard {}

impl Guard {
    pub fn new(_home: Home) -> Self {
        Self {}
    }

    /// The verdict on `call`, which is the event's own or a hosted hook's rewrite of it. Where the host can't
    /// ask (`can_ask` is false), a review is returned as a cancel.
    pub fn judge(&self, _config: &Config, _event: &Event, _call: &ToolCall, _can_ask: bool) -> Outcome {
        Outcome::default() // UNBUILT
    }
}

/// What is wrong with the rules that apply in `folder`, such as an example that does not hold. For `doctor`.
pub fn problems(_config: &Config, _folder: &std::path::Path) -> Vec<String> {
    Vec::new() // UNBUILT
}
