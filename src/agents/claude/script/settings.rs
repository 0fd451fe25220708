//! The hooks in Claude Code's settings, as `[[hook]]` entries.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use toml_edit::{Array, Table, value};

use super::EVENTS;
use crate::{
    agents::{
        adapter,
        install::{Setup, json},
        values::elements,
    },
    base::config::LONGEST_TIMEOUT_MS,
    protocol::Agent,
};

/// The keys of a handler that change when or how it runs, in ways that tenter has not.
const UNSUPPORTED: [&str; 4] = ["if", "async", "asyncRewake", "once"];

/// One hook of Claude Code's.
pub struct Found {
    /// Claude Code's name for it.
    pub event: String,
    pub matcher: String,
    pub command: String,
    /// Its entry, or why it can have none.
    pub entry: Result<Table, String>,
}

pub fn user_file() -> Option<PathBuf> {
    Some(adapter(Agent::Claude).folder()?.join("settings.json"))
}

pub fn repository_files(top: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| top.join(".claude").join(name))
}

/// All but tenter's own.
pub fn read(file: &Path) -> Result<Vec<Found>> {
    let settings = json::read(file)?;
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in elements(groups) {
            let matcher = group["matcher"].as_str().unwrap_or_default();
            for handler in elements(&group["hooks"]) {
                let command = handler["command"].as_str().unwrap_or_default();
                let entry = if settings["disableAllHooks"] == true {
                    Err("`disableAllHooks` turns it off".to_owned())
                } else {
                    entry(event, matcher, handler)
                };
                if Setup::of_hook_command(command).is_none() && !command.contains("tenter hook") {
                    found.push(Found {
                        event: event.clone(),
                        matcher: matcher.into(),
                        command: command.into(),
                        entry,
                    });
                }
            }
        }
    }
    Ok(found)
}

fn entry(event: &str, matcher: &str, handler: &Value) -> Result<Table, String> {
    let (name, ..) = EVENTS.iter().find(|known| known.1 == event).ok_or("tenter has no such event")?;
    let command =
        handler["command"].as_str().filter(|_| handler["type"] == "command").ok_or("it is no command")?;
    if let Some(key) =
        UNSUPPORTED.iter().find(|key| !matches!(handler[key], Value::Null | Value::Bool(false)))
    {
        return Err(format!("tenter has nothing like its `{key}`"));
    }
    let mut table = Table::new();
    table["dialect"] = value("claude");
    table["command"] = match (handler["args"].as_array(), handler["shell"].as_str()) {
        (Some(arguments), _) => {
            value([command].into_iter().chain(arguments.iter().filter_map(Value::as_str)).collect::<Array>())
        }
        (None, Some("powershell")) => return Err("it needs PowerShell".to_owned()),
        (None, _) => value(command),
    };
    table["events"] = value(Array::from_iter([*name]));
    if !matcher.is_empty() {
        table["matcher"] = value(matcher);
    }
    if let Some(seconds) = handler["timeout"].as_f64() {
        table["timeout_ms"] = value((seconds * 1000.0).clamp(1.0, LONGEST_TIMEOUT_MS as f64) as i64);
    }
    Ok(table)
}
