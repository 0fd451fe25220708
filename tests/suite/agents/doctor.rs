//! `tenter doctor`.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};
use tenter::protocol::Agent;

use super::{payload, read, run_without_path, write};
use crate::support::{Sandbox, TENTER, stdout_of};

/// Checks that this alone fails, with these words in its detail or its remedy.
#[track_caller]
fn expect_failure(sandbox: &Sandbox, name: &str, words: &str) {
    let output = sandbox.command(&["doctor", "--json"]).env_remove("PATH").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["ok"]), (Some(1), &json!(false)), "{report}");
    let failures: Vec<_> =
        report["checks"].as_array().unwrap().iter().filter(|one| one["status"] == "fail").collect();
    assert!(failures.iter().all(|one| one["name"] == name && one["remedy"].is_string()), "{report}");
    assert!(failures.iter().any(|one| one.to_string().contains(words)), "{report}");
}

fn wired(agent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", agent]);
    sandbox
}

#[test]
fn an_agent_goes_from_not_wired_to_wired_to_heard() {
    let sandbox = Sandbox::new();
    sandbox.folder(".claude");
    expect_failure(&sandbox, "claude", "tenter install claude");
    sandbox.folder(".gemini");
    sandbox.run(&["install", "claude"]);
    let said = run_without_path(&sandbox, &["doctor"]);
    assert!(said.contains("never heard from") && said.contains("note  gemini    not wired"), "{said}");
    sandbox.hook("claude", &payload(Agent::Claude, "PreToolUse", json!({})));
    assert!(run_without_path(&sandbox, &["doctor"]).contains("last heard from 2"));
}

#[test]
fn the_report_keeps_its_columns_and_says_what_the_owner_is() {
    let sandbox = wired("opencode");
    let said = run_without_path(&sandbox, &["doctor"]);
    assert!(Agent::ALL.iter().all(|agent| said.contains(agent.name())), "{said}");
    assert!(said.lines().all(|line| line[14..].starts_with("  ") && !line[16..].starts_with(' ')), "{said}");
    for text in [said, sandbox.run(&["--help"]), sandbox.run(&["stop"]), sandbox.run(&["status"])] {
        assert!(text.contains("the background process that holds the store"), "{text}");
    }
}

#[test]
fn hooks_that_would_not_run_are_failures() {
    type Damage = fn(&str) -> String;
    let cases: [(&str, &str, Damage, &str); 6] = [
        ("claude", ".claude/settings.json", |_| "{}".into(), "removed"),
        ("claude", ".claude/settings.json", |_| "{".into(), "not valid JSON"),
        (
            "claude",
            ".claude/settings.json",
            |text| text.replace("PreToolUse", "Setup"),
            "tenter install claude",
        ),
        (
            "claude",
            ".claude/settings.json",
            |text| text.replacen('{', r#"{"disableAllHooks":true,"#, 1),
            "off",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            |text| text.replacen('{', r#"{"hooksConfig":{"enabled":false},"#, 1),
            "off",
        ),
        ("codex", ".codex/hooks.json", str::to_owned, "/hooks"),
    ];
    for (agent, file, damage, words) in cases {
        let sandbox = wired(agent);
        write(&sandbox, file, &damage(&read(&sandbox, file)));
        expect_failure(&sandbox, agent, words);
    }
}

#[test]
fn a_folder_that_gemini_distrusts_is_a_failure() {
    let sandbox = wired("gemini");
    write(
        &sandbox,
        ".gemini/trustedFolders.json",
        &json!({sandbox.user.to_str().unwrap(): "DO_NOT_TRUST"}).to_string(),
    );
    expect_failure(&sandbox, "gemini", "not trusted");
}

#[test]
fn a_binary_that_has_gone_is_a_failure() {
    let sandbox = Sandbox::new();
    let link = sandbox.folder("bin").join("tenter");
    symlink(TENTER, &link).unwrap();
    stdout_of(sandbox.program(&link).args(["install", "cline"]).output().unwrap());
    fs::remove_file(link).unwrap();
    expect_failure(&sandbox, "cline", "is gone");
}

#[test]
fn a_broken_config_or_hook_is_named() {
    let sandbox = wired("claude");
    sandbox.configure("\n[worker]\ngrace = 1\n");
    expect_failure(&sandbox, "config", "line 3");
    sandbox.configure("[[hook]]\ncommand = ['/no/such/hook']\nevents = ['tool_call']\n");
    expect_failure(&sandbox, "hooks", "/no/such/hook");
}

#[test]
fn a_model_that_cannot_be_used_is_a_failure() {
    let sandbox = wired("claude");
    sandbox.configure("model = 'no-such-model'\n");
    expect_failure(&sandbox, "model", "no-such-model");
}

#[test]
fn a_gateway_that_is_down_is_a_failure() {
    let sandbox = Sandbox::new();
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut doctor = sandbox.command(&["doctor"]);
    doctor.env_remove("PATH").env("TENTER_URL", format!("http://{closed_port}")).env("TENTER_TOKEN", "any");
    let output = doctor.output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(!output.status.success() && said.contains("FAIL  gateway") && !said.contains("model"), "{said}");
}
