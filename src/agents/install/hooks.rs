//! The `hooks` setting, which has one shape in Claude Code, Codex and Gemini.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstObject};

use super::{
    Part, Setup,
    json::{self, Settings},
};
use crate::protocol::Agent;

const SESSION_START: &str = "SessionStart";

/// Long enough for a user's own hook. tenter's own work has far shorter deadlines.
const TIMEOUT_SECONDS: u32 = 60;

/// The most that Codex allows at the end of a session.
const END_TIMEOUT_SECONDS: u32 = 3;

/// Brings tenter's hooks in line with `setup`. One that stays keeps its place, because Codex ties the user's
/// trust to that.
pub fn rewire(settings: &Settings<'_>, agent: Agent, setup: Option<&Setup>) -> Result<()> {
    let wanted = setup.map(|setup| events(agent, setup.only)).unwrap_or_default();
    if let Some(setup) = setup {
        let hooks = settings.section_or_create("hooks")?;
        for event in &wanted {
            wire(&hooks, agent, event, &setup.hook_command(agent, *event == SESSION_START)?)?;
        }
    }
    let Some(hooks) = settings.section("hooks") else { return Ok(()) };
    for event in hooks.properties().iter().filter_map(|property| property.decoded_name()) {
        for (group, handler) in
            own_handlers(&hooks, &event).into_iter().skip(wanted.contains(&&*event).into())
        {
            handler.remove();
            if group.array_value("hooks").is_some_and(|handlers| handlers.elements().is_empty()) {
                group.remove();
            }
            settings.prune(&hooks, &event);
            settings.prune_section("hooks");
        }
    }
    Ok(())
}

/// The events that a setup needs. The start is always one, so that a missing binary is noticed.
fn events(agent: Agent, only: Option<Part>) -> Vec<&'static str> {
    let (guard, memory): (_, &[_]) = match agent {
        Agent::Gemini => {
            ("BeforeTool", &["BeforeAgent", "AfterTool", "AfterAgent", "PreCompress", "SessionEnd"])
        }
        Agent::Claude => {
            ("PreToolUse", &["UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"])
        }
        _ => ("PreToolUse", &["UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"]),
    };
    match only {
        Some(Part::Guard) => vec![SESSION_START, guard],
        Some(Part::Memory) => [&[SESSION_START], memory].concat(),
        None => [&[SESSION_START, guard], memory].concat(),
    }
}

fn wire(hooks: &CstObject, agent: Agent, event: &str, command: &str) -> Result<()> {
    json::ensure_single(hooks, event)?;
    let groups = hooks.array_value_or_create(event).with_context(|| format!("\"{event}\" is not a list"))?;
    match own_handlers(hooks, event).first() {
        Some((_, handler)) => json::update(handler, "command", command),
        None => drop(groups.append(group(agent, event, command))),
    }
    Ok(())
}

fn group(agent: Agent, event: &str, command: &str) -> CstInputValue {
    let seconds = if event == "SessionEnd" { END_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    let (kind, command) = (("type", "command".into()), ("command", command.into()));
    let handlers = CstInputValue::Array(vec![match agent {
        // Gemini counts in milliseconds, and shows the whole command of a hook that has no name.
        Agent::Gemini => {
            json::object([("name", "tenter".into()), kind, command, ("timeout", (seconds * 1000).into())])
        }
        _ => json::object([kind, command, ("timeout", seconds.into())]),
    }]);
    match event {
        // Without a matcher it fires before every model call.
        "PreCompress" => json::object([("matcher", "manual".into()), ("hooks", handlers)]),
        _ => json::object([("hooks", handlers)]),
    }
}

/// tenter's handlers of an event, each with its group.
fn own_handlers(hooks: &CstObject, event: &str) -> Vec<(CstObject, CstObject)> {
    let is_own = |handler: &CstObject| {
        json::string(handler, "command").is_some_and(|command| Setup::of_hook_command(&command).is_some())
    };
    let own_in = |group: CstObject| {
        json::objects(&group, "hooks").into_iter().filter(is_own).map(move |handler| (group.clone(), handler))
    };
    json::objects(hooks, event).into_iter().flat_map(own_in).collect()
}
