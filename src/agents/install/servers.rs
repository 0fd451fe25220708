//! The `mcpServers` setting, in the shape that most agents share.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Setup,
    json::{self, Settings},
};
use crate::agents::values::elements;

pub const SECTION: &str = "mcpServers";
pub const NAME: &str = "tenter";

/// Makes an agent's entry for the server, from tenter's path.
pub type Server = fn(&str) -> Value;

pub fn rewire(settings: &Settings<'_>, section: &str, server: Server, setup: Option<&Setup>) -> Result<()> {
    let entry = settings.section(section).and_then(|servers| servers.get(NAME));
    let own = entry.as_ref().and_then(|entry| entry.object_value()).filter(|server| {
        let value = server.to_serde_value().unwrap_or_default();
        // The program and its arguments may be one list.
        let words = [&value["command"]].into_iter().chain(elements(&value["command"]));
        let mut words = words.chain(elements(&value["args"])).filter_map(Value::as_str);
        is_own(words.next(), words)
    });
    match (setup, entry, own) {
        (Some(setup), None, _) => {
            drop(settings.section_or_create(section)?.append(NAME, json::input(server(&setup.program))))
        }
        (Some(setup), _, Some(own)) => {
            json::update(&own, "command", server(&setup.program)["command"].take())
        }
        (None, Some(entry), Some(_)) => {
            entry.remove();
            settings.prune_section(section);
        }
        _ => {}
    }
    Ok(())
}

/// A server called tenter that runs in any other way is the user's own work, and stays as it is.
pub fn is_own<'a>(command: Option<&str>, arguments: impl Iterator<Item = &'a str>) -> bool {
    command.is_some_and(|command| Path::new(command).is_absolute()) && arguments.eq(["mcp"])
}

pub fn usual_server(program: &str) -> Value {
    json!({"type": "stdio", "command": program, "args": ["mcp"]})
}
