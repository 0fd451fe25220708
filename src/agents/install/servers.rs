//! The `mcpServers` setting of Claude Code, Gemini and Cline.

use std::path::Path;

use anyhow::Result;
use jsonc_parser::cst::CstInputValue;

use super::{
    Setup,
    json::{self, Settings},
};
use crate::protocol::Agent;

pub const SECTION: &str = "mcpServers";
pub const NAME: &str = "tenter";

pub fn rewire(settings: &Settings<'_>, agent: Agent, setup: Option<&Setup>) -> Result<()> {
    let entry = settings.section(SECTION).and_then(|servers| servers.get(NAME));
    let own = entry.as_ref().and_then(|entry| entry.object_value()).filter(|server| {
        let value = server.to_serde_value().unwrap_or_default();
        let arguments =
            value["args"].as_array().into_iter().flatten().filter_map(|argument| argument.as_str());
        is_own(value["command"].as_str(), arguments)
    });
    match (setup, entry, own) {
        (Some(setup), None, _) => {
            drop(settings.section_or_create(SECTION)?.append(NAME, server(agent, setup)))
        }
        (Some(setup), _, Some(server)) => json::update(&server, "command", &setup.program),
        (None, Some(entry), Some(_)) => {
            entry.remove();
            settings.prune_section(SECTION);
        }
        _ => {}
    }
    Ok(())
}

/// A server called tenter that runs in any other way is the user's own work, and stays as it is.
pub fn is_own<'a>(command: Option<&str>, arguments: impl Iterator<Item = &'a str>) -> bool {
    command.is_some_and(|command| Path::new(command).is_absolute()) && arguments.eq(["mcp"])
}

fn server(agent: Agent, setup: &Setup) -> CstInputValue {
    let (command, arguments) = (("command", (&setup.program).into()), ("args", vec!["mcp"].into()));
    match agent {
        // Gemini withholds any variable with TOKEN in its name, unless the entry asks for it.
        Agent::Gemini => json::object([
            command,
            arguments,
            ("env", json::object([("TENTER_TOKEN", "$TENTER_TOKEN".into())])),
        ]),
        _ => json::object([("type", "stdio".into()), command, arguments]),
    }
}
