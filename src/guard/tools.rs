//! What tools other than a shell do, beyond the paths that their agent's adapter lists.

use std::rc::Rc;

use super::{
    input,
    scene::Scene,
    shell::{Command, Host, SQL},
};
use crate::{
    agents::{is_remote, patch},
    base::{
        config::Effect,
        text::{is_one_of, words_of_name},
    },
    protocol::{ToolCall, ToolKind},
};

const DATABASE_WORDS: &str = "sql|db|database|postgres|postgresql|pg|psql|mysql|mariadb|sqlite|mssql|duckdb|clickhouse|\
    bigquery|snowflake|supabase|neon|d1|mongo|mongodb|redis|query|migration";

/// The files that the call deletes or replaces.
pub fn changed(call: &ToolCall) -> Vec<(Effect, String)> {
    let strings = |field| input::strings(&call.input, field);
    if call.name == "apply_patch" {
        return strings(None).flat_map(patched).collect();
    }
    if call.kind != ToolKind::Other || is_remote(&call.input) {
        return Vec::new();
    }
    let words = words_of_name(&call.name);
    let says = |list| words.iter().any(|word| is_one_of(word, list));
    let under = |effect, fields: &'static [&'static str]| {
        fields.iter().flat_map(move |field| strings(Some(field))).map(move |file| (effect, file.to_owned()))
    };
    if !says("file|files|directory|folder|path|filesystem") {
        Vec::new()
    } else if says("delete|remove") {
        under(Effect::Delete, &["path", "paths", "file_path", "filePath", "target_file"]).collect()
    } else if says("move|rename") {
        under(Effect::Move, &["source"]).chain(under(Effect::Overwrite, &["destination"])).collect()
    } else {
        Vec::new()
    }
}

/// The files that a patch in Codex's format deletes or replaces.
pub fn patched(text: &str) -> Vec<(Effect, String)> {
    let file = |change: patch::Change<'_>| match change.action {
        patch::Action::Add => Some((Effect::Overwrite, change.path.to_owned())),
        patch::Action::Delete => Some((Effect::Delete, change.path.to_owned())),
        patch::Action::Update | patch::Action::MoveAway => None,
    };
    patch::read(text).into_iter().filter_map(file).collect()
}

/// The statements of a database's tool, as the command that would run them.
pub fn statements(call: &ToolCall, scene: &Scene) -> Option<Command> {
    if call.kind != ToolKind::Other {
        return None;
    }
    let words = words_of_name(&call.name);
    let says = |list| words.iter().any(|word| is_one_of(word, list));
    let strings = |field| input::strings(&call.input, Some(field));
    let fields: &[&str] = match says(DATABASE_WORDS) {
        _ if says("search|docs|explain|format|validate|lint") => &[],
        true => &["sql", "query", "queries", "statement", "statements", "sqlStatements", "command"],
        false => &["sql", "statement", "statements"],
    };
    let mut input: Vec<String> =
        fields.iter().flat_map(|field| strings(field)).map(|text| format!("{text}\n;")).collect();
    // Such as `drop_table`.
    if let [.., verb, noun] = &words[..]
        && is_one_of(verb, "drop|truncate")
        && is_one_of(noun, "table|collection|database|schema")
    {
        input.push("drop table".to_owned());
    }
    let databases = ["database", "db", "dbname"].into_iter().flat_map(strings);
    (!input.is_empty()).then(|| Command {
        program: SQL.to_owned(),
        args: databases.map(|name| format!("--database={name}")).collect(),
        env: Vec::new(),
        input: Rc::from(input),
        folder: scene.folder.clone(),
        stranded: None,
        host: Host::Local,
    })
}
