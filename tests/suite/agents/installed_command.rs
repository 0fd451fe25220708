//! The command that `install` puts in an agent's settings, run as the agent would run it.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};
use tenter::protocol::Agent;

use super::{payload, read, read_json};
use crate::support::{Sandbox, TENTER, feed, stdout_of};

/// Installs through a link to the binary, as a package manager would make one.
fn install_through(sandbox: &Sandbox, link: &Path) {
    symlink(TENTER, link).unwrap();
    stdout_of(sandbox.program(link).args(["install", "claude"]).output().unwrap());
}

fn fire(sandbox: &Sandbox, name: &str, mut fields: Value) -> String {
    let settings = read_json(sandbox, ".claude/settings.json");
    let command = settings["hooks"][name][0]["hooks"][0]["command"].as_str().unwrap();
    fields["cwd"] = json!(sandbox.project);
    let event = payload(Agent::Claude, name, fields).to_string();
    let output = feed(sandbox.program("sh").args(["-c", command]), event.as_bytes());
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    stdout_of(output)
}

#[test]
fn it_works_from_an_awkward_path_and_says_once_when_the_binary_has_gone() {
    let sandbox = Sandbox::new();
    let link = sandbox.folder("dev's \"new\" $tools; é").join("tenter");
    install_through(&sandbox, &link);
    sandbox.run(&["remember", "Deploys go through staging first."]);
    let prompt = || json!({"prompt": "Do deploys go through staging first?"});
    assert!(fire(&sandbox, "UserPromptSubmit", prompt()).contains("Deploys go through staging first."));

    fs::remove_file(link).unwrap();
    let start: Value =
        serde_json::from_str(&fire(&sandbox, "SessionStart", json!({"source": "startup"}))).unwrap();
    assert!(start["systemMessage"].as_str().unwrap().contains("no guard"));
    assert_eq!(fire(&sandbox, "SessionStart", json!({"source": "compact"})), "");
    assert_eq!(fire(&sandbox, "UserPromptSubmit", prompt()), "");
    assert_eq!(fire(&sandbox, "PreToolUse", json!({})), "");
}

#[test]
fn installing_from_another_place_moves_the_entries_and_adds_none() {
    let sandbox = Sandbox::new();
    let (old, new) = (sandbox.folder("old").join("tenter"), sandbox.folder("new").join("tenter"));
    let files = || [".claude/settings.json", ".claude.json"].map(|file| read(&sandbox, file));
    install_through(&sandbox, &old);
    let moved = files().map(|text| text.replace("/old/", "/new/"));
    install_through(&sandbox, &new);
    assert_eq!(files(), moved);
}
