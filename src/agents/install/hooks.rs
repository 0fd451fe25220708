//! The `hooks` setting, in the shape that most agents share.

use anyhow::{Context, Result};
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::{
    Part, Setup,
    json::{self, Settings, Syntax},
    timeouts,
};
use crate::{agents::values::elements, protocol::Agent};

/// The events that one agent is wired for, and how its file lists them.
pub struct Hooks {
    pub agent: Agent,
    pub start: &'static str,
    pub guard: &'static str,
    pub memory: &'static [&'static str],
    /// The entry for an event, from the command and its timeout in seconds.
    pub group: fn(&str, &str, u32) -> Value,
    /// A timeout below this is read as seconds, whatever the unit of `group` is.
    pub seconds_below: f64,
    /// Whether the file needs `"version": 1`.
    pub has_version: bool,
    /// The most that the agent reads.
    pub syntax: Syntax,
}

impl Hooks {
    /// Claude Code's ways, which the others vary.
    pub const USUAL: Self = Self {
        agent: Agent::Claude,
        start: "SessionStart",
        guard: "PreToolUse",
        memory: &[],
        group: usual_group,
        seconds_below: 0.0,
        has_version: false,
        syntax: Syntax::Plain,
    };
}

pub struct OwnHook<'a> {
    pub event: &'a str,
    /// The index of its group, and its own in the group.
    pub position: (usize, usize),
    pub handler: &'a Value,
    pub setup: Setup,
}

/// Brings tenter's hooks in line with `setup`. One that stays keeps its place, because an agent may tie the user's
/// trust to that.
pub fn rewire(settings: &Settings<'_>, spec: &Hooks, setup: Option<&Setup>) -> Result<()> {
    let wanted = setup.map(|setup| events(spec, setup.only)).unwrap_or_default();
    if let Some(setup) = setup {
        if spec.has_version {
            settings.add_version();
        }
        let hooks = settings.section_or_create("hooks")?;
        for event in &wanted {
            wire(&hooks, spec, event, setup)?;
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
            if spec.has_version {
                settings.prune_version();
            }
        }
    }
    Ok(())
}

/// The events that a setup needs. The start is always one, so that a missing binary is noticed.
fn events(&Hooks { start, guard, memory, .. }: &Hooks, only: Option<Part>) -> Vec<&'static str> {
    match only {
        Some(Part::Guard) => vec![start, guard],
        Some(Part::Memory) => [&[start], memory].concat(),
        None => [&[start, guard], memory].concat(),
    }
}

fn wire(hooks: &CstObject, spec: &Hooks, event: &str, setup: &Setup) -> Result<()> {
    json::ensure_single(hooks, event)?;
    json::replace_null(hooks, event, json!([]));
    let groups = hooks.array_value_or_create(event).with_context(|| format!("\"{event}\" is not a list"))?;
    let command = setup.hook_command(spec.agent, event == spec.start)?;
    let Some((_, handler)) = own_handlers(hooks, event).into_iter().next() else {
        groups.append(json::input((spec.group)(
            event,
            &command,
            timeouts::at_first(spec, event, &setup.hosted),
        )));
        return Ok(());
    };
    json::update(&handler, "command", command.into());
    // A change may cost the user's trust in the hook, so it is made only for a hook that needs it.
    let given = timeouts::of_handler(spec, &handler.to_serde_value().unwrap_or_default());
    if let (Some(seconds), Some(timeout)) =
        (timeouts::raised(spec, event, given, &setup.hosted), handler.get("timeout"))
    {
        timeout.set_value(json::input(json!(seconds * timeouts::units_a_second(spec))));
    }
    Ok(())
}

fn usual_group(event: &str, command: &str, seconds: u32) -> Value {
    json!({"hooks": [flat_group(event, command, seconds)]})
}

/// For an agent that lists its handlers with no group around them.
pub fn flat_group(_event: &str, command: &str, seconds: u32) -> Value {
    json!({"type": "command", "command": command, "timeout": seconds})
}

pub fn handlers(group: &Value) -> impl Iterator<Item = &Value> {
    elements(&group["hooks"]).chain(group.get("command").map(|_| group))
}

pub fn own_hooks(settings: &Value) -> Vec<OwnHook<'_>> {
    let mut own = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_index, group) in elements(groups).enumerate() {
            for (index, handler) in handlers(group).enumerate() {
                let Some(setup) = handler["command"].as_str().and_then(Setup::of_hook_command) else {
                    continue;
                };
                own.push(OwnHook { event, position: (group_index, index), handler, setup });
            }
        }
    }
    own
}

/// tenter's handlers of an event, each with its group.
fn own_handlers(hooks: &CstObject, event: &str) -> Vec<(CstObject, CstObject)> {
    let is_own = |handler: &CstObject| {
        json::string(handler, "command").is_some_and(|command| Setup::of_hook_command(&command).is_some())
    };
    let own_in = |group: CstObject| {
        let handlers = json::objects(&group, "hooks").into_iter().chain([group.clone()]);
        handlers.filter(is_own).map(move |handler| (group.clone(), handler))
    };
    json::objects(hooks, event).into_iter().flat_map(own_in).collect()
}
