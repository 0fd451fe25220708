//! The hooks that an agent's settings have now.

use std::time::Duration;

use serde_json::Value;

use super::{
    hooks::{Hooks, handlers, own_hooks},
    json,
    target::{Content, Target},
    timeouts::{hosted_names, of_handler, raised},
};
use crate::{agents::values::elements, base::config::Hook, protocol::Agent};

/// An event for which an agent calls tenter.
pub struct WiredEvent {
    /// The agent's name for it.
    pub name: String,
    pub timeout: Option<Duration>,
    spec: &'static Hooks,
}

impl WiredEvent {
    /// Whether it is the event that hosted hooks know by this name.
    pub fn serves(&self, hosted_name: &str) -> bool {
        hosted_names(self.spec, &self.name).contains(&hosted_name)
    }

    /// Whether installing again would give this hook more time.
    pub fn is_too_short_for(&self, hook: &Hook) -> bool {
        raised(self.spec, &self.name, self.timeout, std::slice::from_ref(hook)).is_some()
    }
}

/// Empty if the agent is not wired, or is wired by a plugin.
pub fn wired_events(agent: Agent) -> Vec<WiredEvent> {
    let Some((spec, settings)) = hook_settings(agent) else { return Vec::new() };
    let own = own_hooks(&settings).into_iter();
    own.map(|hook| WiredEvent { name: hook.event.to_owned(), timeout: of_handler(spec, hook.handler), spec })
        .collect()
}

/// Whether the agent's own settings have a hook with this command.
pub fn runs_command(agent: Agent, command: &str) -> bool {
    let Some((_, settings)) = hook_settings(agent) else { return false };
    let groups = settings["hooks"].as_object().into_iter().flatten().flat_map(|(_, groups)| elements(groups));
    groups.flat_map(handlers).any(|handler| handler["command"] == command)
}

fn hook_settings(agent: Agent) -> Option<(&'static Hooks, Value)> {
    let target = Target::all(agent).ok()?.into_iter().next()?;
    let Content::Json(Some(spec), _) = target.content else { return None };
    Some((spec, json::read(&target.path).ok()?))
}
