//! `tenter import` with no path.

use std::path::Path;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use super::{
    jsonl,
    samples::{self, COMMAND, TIME, TURN},
    texts, texts_in, write,
};
use crate::support::{Sandbox, feed, stdout_of};

#[test]
fn every_format_gives_the_same_turn_and_nothing_of_the_harness() {
    let sandbox = Sandbox::new();
    write_sessions(&sandbox, &sandbox.project);
    assert_eq!(sandbox.json(&["import", "--yes"])["added"], 6);
    let mut sessions = Vec::new();
    for memory in sandbox.export() {
        assert_eq!(
            [&memory["text"], &memory["commands"], &memory["time"]],
            [&json!(TURN), &json!([COMMAND]), &json!(TIME)]
        );
        assert!(!memory.to_string().contains("NOISE"), "{memory}");
        sessions.push(format!("{} {}", memory["agent"], memory["session"]).replace('"', ""));
    }
    sessions.sort();
    assert_eq!(
        sessions,
        [
            "claude claude-1",
            "cline cline-1",
            "codex codex-0",
            "codex codex-1",
            "gemini gemini-0",
            "gemini gemini-1"
        ]
    );
    assert_eq!(sandbox.json(&["import", "--yes"])["added"], 0);
}

#[test]
fn projects_are_listed_and_nothing_is_added_unasked() {
    let sandbox = Sandbox::new();
    write_sessions(&sandbox, &sandbox.project);
    let error = sandbox.fail(&["import"]);
    assert!(
        error.contains(&format!("6  {} (claude, codex, gemini, cline)", sandbox.project.display())),
        "{error}"
    );
    assert!(error.contains("--yes") && texts(&sandbox).is_empty(), "{error}");
    for (answer, count) in [("n\n", 0), ("y\n", 6)] {
        stdout_of(feed(&mut sandbox.command(&["import"]), answer.as_bytes()));
        assert_eq!(texts(&sandbox).len(), count);
    }
}

#[test]
fn each_session_goes_to_its_own_project() {
    let sandbox = Sandbox::new();
    let [one, other] = ["a/api", "b/api"].map(|name| sandbox.folder(name));
    write(&sandbox, "moved/projects/a/1.jsonl", samples::claude_turn(&one, "1", "Which port?", "8080."));
    write(&sandbox, "moved/sessions/rollout-1.jsonl", jsonl(&samples::codex(&other)));
    let moved = sandbox.user.join("moved");
    stdout_of(
        sandbox
            .command(&["import", "--yes"])
            .env("CLAUDE_CONFIG_DIR", &moved)
            .env("CODEX_HOME", &moved)
            .output()
            .unwrap(),
    );
    assert_eq!(texts_in(&sandbox, &one), ["Which port?\n\n8080."]);
    assert_eq!(texts_in(&sandbox, &other), [TURN]);
    assert!(texts(&sandbox).is_empty());
}

#[test]
fn the_project_flag_takes_all_sessions() {
    let sandbox = Sandbox::new();
    write_sessions(&sandbox, Path::new("/gone/elsewhere"));
    assert!(sandbox.run(&["import", "--yes"]).contains("Filed under /gone/elsewhere"));
    for _ in 0..2 {
        sandbox.run(&["import", "--yes", "--project", "."]);
        assert_eq!(texts(&sandbox), [TURN; 6]);
    }
}

fn write_sessions(sandbox: &Sandbox, folder: &Path) {
    write(sandbox, ".claude/projects/shop/claude-1.jsonl", jsonl(&samples::claude(folder)));
    write(sandbox, ".codex/sessions/2026/03/01/rollout-1.jsonl", jsonl(&samples::codex(folder)));
    let frames = samples::old_codex(folder)
        .chunks(4)
        .flat_map(|rows| compress_to_vec(jsonl(rows).as_bytes(), CompressionLevel::Fastest))
        .collect::<Vec<_>>();
    write(sandbox, ".codex/archived_sessions/rollout-0.jsonl.zst", frames);
    let mut subagent = samples::codex(folder);
    subagent[0]["payload"] = json!({"id": "codex-2", "cwd": folder, "source": {"subagent": "review"}});
    write(sandbox, ".codex/sessions/2026/03/01/rollout-2.jsonl", jsonl(&subagent));
    write(sandbox, ".gemini/tmp/shop/.project_root", folder.to_str().unwrap());
    write(sandbox, ".gemini/tmp/shop/chats/session-1.jsonl", jsonl(&samples::gemini()));
    write(sandbox, ".gemini/tmp/shop/chats/session-0.json", format!("{:#}", samples::old_gemini()));
    write(
        sandbox,
        ".cline/data/sessions/cline-1/cline-1.json",
        json!({"workspace_root": folder}).to_string(),
    );
    write(sandbox, ".cline/data/sessions/cline-1/cline-1.messages.json", format!("{:#}", samples::cline()));
}
