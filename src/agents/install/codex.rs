//! Codex's `config.toml`, which lists its MCP servers.

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{
    Setup,
    servers::{NAME, is_own},
};

const SECTION: &str = "mcp_servers";
const BOM: &str = "\u{feff}";

/// Codex starts a server with an almost empty environment. Without these, it could open another store than
/// the hooks do.
const PASSED_ON: [&str; 8] = [
    "TENTER_HOME",
    "TENTER_MODEL_DIR",
    "TENTER_MEMORY",
    "TENTER_URL",
    "TENTER_TOKEN",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

pub fn rewire(text: &str, setup: Option<&Setup>) -> Result<String> {
    let mut config = parse(text)?;
    let entry = config.get(SECTION).and_then(|servers| servers.get(NAME));
    let own = entry.filter(|server| {
        let arguments = server.get("args").and_then(Item::as_array).into_iter().flatten();
        is_own(
            server.get("command").and_then(Item::as_str),
            arguments.filter_map(|argument| argument.as_str()),
        )
    });
    match (setup, entry, own) {
        (Some(setup), None, _) => add(&mut config, setup)?,
        (Some(setup), _, Some(server)) if server["command"].as_str() != Some(&setup.program) => {
            config[SECTION][NAME]["command"] = value(&setup.program);
        }
        (None, _, Some(_)) => {
            drop(config[SECTION].as_table_like_mut().and_then(|servers| servers.remove(NAME)))
        }
        _ => return Ok(text.to_owned()),
    }
    // toml_edit writes neither a byte order mark nor CRLF.
    let bom = if text.starts_with(BOM) { BOM } else { "" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(config.to_string().lines().fold(bom.to_owned(), |text, line| text + line + line_end))
}

pub fn parse(text: &str) -> Result<DocumentMut> {
    text.trim_start_matches(BOM).parse().map_err(|error| anyhow!("this is not valid TOML: {error}"))
}

fn add(config: &mut DocumentMut, setup: &Setup) -> Result<()> {
    let mut server = Table::new();
    server["command"] = value(&setup.program);
    server["args"] = value(Array::from_iter(["mcp"]));
    server["env_vars"] = value(Array::from_iter(PASSED_ON));
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = config.entry(SECTION).or_insert(headless.into()).as_table_like_mut();
    servers.with_context(|| format!("{SECTION} is not a table"))?.insert(NAME, server.into());
    Ok(())
}
