//! Codex's `config.toml`, which lists its MCP servers and the hooks that the user trusts.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};
use toml_edit::{Array, Document, DocumentMut, Item, Table, value};

use crate::{
    agents::install::{
        Fault, Setup, file,
        hooks::{OwnHook, own_hooks},
        json,
        servers::{NAME, is_own},
    },
    base::text::words_of_name,
};

const SECTION: &str = "mcp_servers";
const BOM: &str = "\u{feff}";

/// Parsed TOML can take a hundred times the room of its text.
const LARGEST_BYTES: usize = 4 << 20;

/// Codex starts a server with an almost empty environment. Without these, it could open another store than
/// the hooks do, or fail to reach a gateway or the model.
const PASSED_ON: [&str; 21] = [
    "TENTER_HOME",
    "TENTER_MODEL_DIR",
    "TENTER_MEMORY",
    "TENTER_URL",
    "TENTER_TOKEN",
    "TENTER_DATABASE_URL",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HF_ENDPOINT",
    "ORT_DYLIB_PATH",
];

pub fn rewire(text: &str, setup: Option<&Setup>) -> Result<String> {
    let mut config = parse(text)?;
    let entry = config.get(SECTION).and_then(|servers| servers.get(NAME));
    let own =
        entry.filter(|server| is_own(server.get("command").and_then(Item::as_str), strings(server, "args")));
    let rewired = match (setup, entry, own) {
        (Some(setup), None, _) => {
            add(&mut config, setup)?;
            own_tables_last(&config.to_string())?
        }
        (Some(setup), _, Some(server)) if is_outdated(server, setup) => {
            update(&mut config[SECTION][NAME], setup);
            own_tables_last(&config.to_string())?
        }
        (None, _, Some(_)) => {
            let mut rest = parse(&take_own_tables(&config.to_string())?.0)?;
            // It may have been written inline.
            rest.get_mut(SECTION).and_then(Item::as_table_like_mut).and_then(|servers| servers.remove(NAME));
            rest.to_string()
        }
        _ => return Ok(text.to_owned()),
    };
    // toml_edit writes neither a byte order mark nor CRLF.
    let bom = if text.starts_with(BOM) { BOM } else { "" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(rewired.lines().fold(bom.to_owned(), |text, line| text + line + line_end))
}

/// Codex keeps, under each hook's position in its file, a hash of the definition that the user accepted.
pub fn fault(file: &Path) -> Result<Option<Fault>> {
    let config_file = file.with_file_name("config.toml");
    let config = parse(&file::read(&config_file)?.unwrap_or_default())?;
    let find = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
    if find(&["features", "hooks"]).and_then(Item::as_bool) == Some(false) {
        let remedy = format!("remove `hooks = false` from the features in {}", config_file.display());
        return Ok(Some(Fault::new("all its hooks are turned off", remedy)));
    }
    // Codex resolves the links in a `CODEX_HOME` that is set.
    let resolved =
        file.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default().join("hooks.json");
    let is_trusted = |hook: &OwnHook<'_>| {
        let event = words_of_name(hook.event).join("_");
        let handler = &hook.handler;
        let definition = json!({"event_name": event, "hooks": [
            {"async": false, "command": handler["command"], "timeout": handler["timeout"], "type": "command"},
        ]});
        let hash = format!("sha256:{}", hex::encode(Sha256::digest(definition.to_string())));
        [file, &resolved].iter().any(|file| {
            let key = format!("{}:{event}:{}:{}", file.display(), hook.position.0, hook.position.1);
            let state = |field| find(&["hooks", "state", &key, field]);
            state("trusted_hash").and_then(Item::as_str) == Some(&hash)
                && state("enabled").and_then(Item::as_bool) != Some(false)
        })
    };
    let remedy = "start codex, type /hooks, and trust tenter's hooks";
    let all_trusted = own_hooks(&json::read(file)?).iter().all(is_trusted);
    Ok((!all_trusted).then(|| Fault::new("it skips hooks that are not trusted", remedy)))
}

fn parse(text: &str) -> Result<DocumentMut> {
    ensure!(text.len() <= LARGEST_BYTES, "it is larger than the limit of {} MiB", LARGEST_BYTES >> 20);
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

fn strings<'a>(server: &'a Item, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    server.get(key).and_then(Item::as_array).into_iter().flatten().filter_map(|entry| entry.as_str())
}

fn missing_variables(server: &Item) -> Vec<&'static str> {
    PASSED_ON.into_iter().filter(|name| strings(server, "env_vars").all(|listed| listed != *name)).collect()
}

fn is_outdated(server: &Item, setup: &Setup) -> bool {
    server["command"].as_str() != Some(&setup.program) || !missing_variables(server).is_empty()
}

/// The variables that the user has added stay.
fn update(server: &mut Item, setup: &Setup) {
    let mut variables = server.get("env_vars").and_then(Item::as_array).cloned().unwrap_or_default();
    variables.extend(missing_variables(server));
    server["command"] = value(&setup.program);
    server["env_vars"] = value(variables);
}

/// Other tools put comments around their own tables, and later delete all that lies between. toml_edit would put
/// tenter's table beside theirs, and so inside those comments.
fn own_tables_last(text: &str) -> Result<String> {
    let (rest, own) = take_own_tables(text)?;
    let gap = if rest.is_empty() || own.is_empty() { "" } else { "\n" };
    Ok(format!("{rest}{gap}{own}"))
}

/// The text without tenter's tables, and those. A comment above one stays, as it may end another tool's block.
fn take_own_tables(text: &str) -> Result<(String, String)> {
    let config = Document::parse(text)?;
    let mut tables = Vec::from_iter(config.get(SECTION).and_then(|servers| servers.get(NAME)?.as_table()));
    let mut spans = Vec::new();
    while let Some(table) = tables.pop() {
        tables.extend(table.iter().filter_map(|(_, item)| item.as_table()));
        let Some(header) = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()) else {
            continue;
        };
        let values = table.get_values().into_iter().filter_map(|(_, value)| value.span());
        let end = values.fold(header.end, |end, value| end.max(value.end));
        spans.push((header.start, text[end..].find('\n').map_or(text.len(), |rest| end + rest + 1)));
    }
    spans.sort_unstable();
    let (mut rest, mut own, mut done) = (String::new(), Vec::new(), 0);
    for (start, end) in spans {
        rest.push_str(text[done..start].trim_end_matches([' ', '\t']));
        // The blank line above a table goes with it.
        if rest.ends_with("\n\n") {
            rest.pop();
        }
        own.push(&text[start..end]);
        done = end;
    }
    Ok((rest + &text[done..], own.join("\n")))
}
