//! How long an agent waits for tenter, which must be longer than the user's own hooks take.

use std::time::Duration;

use serde_json::{Value, json};

use super::hooks::Hooks;
use crate::{
    agents::{Channel, decode},
    base::config::{Hook, LONGEST_TIMEOUT_MS},
};

/// Long enough for most hooks. tenter's own work has far shorter deadlines.
const USUAL_SECONDS: u32 = 60;

/// The most that every agent allows at the end of a session.
const END_SECONDS: u32 = 3;

/// For tenter's own work around a hook.
const MARGIN_SECONDS: u32 = 5;

/// The seconds that a new entry gets. A turn's end is where tests are run, so it has room for any hook to come.
pub fn at_first(spec: &Hooks, event: &str, hosted: &[Hook]) -> u32 {
    match hosted_names(spec, event)[..] {
        ["session_shutdown"] => END_SECONDS,
        ["agent_end"] => (LONGEST_TIMEOUT_MS / 1000) as u32 + MARGIN_SECONDS,
        _ => raised(spec, event, Some(Duration::from_secs(USUAL_SECONDS.into())), hosted)
            .unwrap_or(USUAL_SECONDS),
    }
}

/// The seconds that an entry needs, if a hook asks for more than it is `given`. A hook without a
/// `timeout_ms` asks for its default only at a turn's end.
pub fn raised(spec: &Hooks, event: &str, given: Option<Duration>, hosted: &[Hook]) -> Option<u32> {
    let hosted = hosted.iter().filter(|hook| hook.agents.is_empty() || hook.agents.contains(&spec.agent));
    let names = hosted_names(spec, event);
    let asked = hosted.flat_map(|hook| {
        let asks = |name: &&&str| hook.takes(name) && (hook.timeout_ms.is_some() || **name == "agent_end");
        names.iter().filter(asks).map(|name| hook.timeout(name)).max()
    });
    let longest = asked.max().filter(|_| names != ["session_shutdown"])?;
    (longest > given?).then(|| longest.as_secs() as u32 + MARGIN_SECONDS)
}

pub fn of_handler(spec: &Hooks, handler: &Value) -> Option<Duration> {
    let timeout = handler["timeout"].as_f64()?;
    let units = if timeout < spec.seconds_below { 1 } else { units_a_second(spec) };
    Duration::try_from_secs_f64(timeout / f64::from(units)).ok()
}

pub fn units_a_second(spec: &Hooks) -> u32 {
    (spec.group)("", "", 1)["hooks"][0]["timeout"].as_u64().unwrap_or(1) as u32
}

/// What hosted hooks call an event of the agent's, as its own dialect reads a payload of that name.
pub fn hosted_names(spec: &Hooks, event: &str) -> Vec<&'static str> {
    let channel = Channel::Hook(spec.agent);
    let payload = json!({ channel.tool_call_event().0: event, "prompt": "any", "trigger": "manual" });
    match decode(channel, payload).ok().and_then(|(event, _)| event.kind.hook_name()) {
        Some("tool_result") => vec!["tool_result", "tool_error"],
        name => Vec::from_iter(name),
    }
}
