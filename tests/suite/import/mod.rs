mod access;
mod discovery;
mod export;
mod jsonl;
mod kept_out;
mod notes;
mod projects;
pub mod samples;
mod transcripts;
mod turns;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::{Sandbox, stdout_of};

/// Writes a file below the scratch user's home.
fn write(sandbox: &Sandbox, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let file = sandbox.user.join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, content).unwrap();
    file
}

fn jsonl(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// Imports one file, and returns the report.
#[track_caller]
fn import(sandbox: &Sandbox, content: impl AsRef<[u8]>) -> Value {
    sandbox.json(&["import", write(sandbox, "input.jsonl", content).to_str().unwrap()])
}

#[track_caller]
fn run_in(sandbox: &Sandbox, folder: &Path, arguments: &[&str]) -> String {
    stdout_of(sandbox.command(arguments).current_dir(folder).output().unwrap())
}

fn parse(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The texts of a folder's memories, oldest first.
#[track_caller]
fn texts_in(sandbox: &Sandbox, folder: &Path) -> Vec<String> {
    let memories = parse(&run_in(sandbox, folder, &["export"]));
    memories.iter().map(|memory| memory["text"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn texts(sandbox: &Sandbox) -> Vec<String> {
    texts_in(sandbox, &sandbox.project)
}
