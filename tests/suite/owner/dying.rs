//! Owners that die by themselves.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use super::texts;
use crate::support::{Sandbox, TENTER, Worker, stdout_of};

fn log(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.home.join("tenter.log")).unwrap()
}

#[test]
fn an_owner_that_keeps_crashing_is_logged_told_once_and_seldom_started() {
    let sandbox = Sandbox::new();
    let installed = sandbox.root.join("installed");
    stdout_of(sandbox.program("cp").arg(TENTER).arg(&installed).output().unwrap());
    let mut worker = Worker::spawn(sandbox.program(&installed).args(["worker", "--no-own"]));
    worker.operation("hello", json!({}));
    // The worker starts its owners from this path.
    fs::remove_file(&installed).unwrap();
    fs::write(&installed, "#!/bin/sh\necho out of luck >&2\nexit 1\n").unwrap();
    fs::set_permissions(&installed, fs::Permissions::from_mode(0o755)).unwrap();
    let session = sandbox.session("s");
    let mut told = String::new();
    for turn in 0..20 {
        for payload in [session.prompt(&format!("question {turn}")), session.answer("answer")] {
            told += &worker.request(json!({ "payload": payload })).to_string();
        }
    }
    let crashes = log(&sandbox).lines().filter(|line| line.contains("out of luck")).count();
    assert!((2..8).contains(&crashes), "{}", log(&sandbox));
    assert_eq!(told.matches("out of luck").count(), 1);
    assert!(sandbox.run(&["status"]).contains("times in a row: out of luck"));
    // A person's command tries at once.
    assert_eq!(texts(&sandbox).len(), 20);
}

#[cfg(target_os = "linux")]
#[test]
fn memory_works_within_400_mb_of_addresses() {
    use crate::support::{eventually, feed};

    let sandbox = Sandbox::new();
    let limited = |arguments: &[&str], input: &str| {
        let mut shell = sandbox.program("sh");
        shell.args(["-c", "ulimit -v 400000; exec \"$0\" \"$@\"", TENTER]).args(arguments);
        stdout_of(feed(&mut shell, input.as_bytes()))
    };
    limited(&["remember", "The staging database listens on port 6543."], "");
    eventually("the model has embedded the note", || {
        let status: serde_json::Value = serde_json::from_str(&limited(&["status", "--json"], "")).unwrap();
        assert_eq!(status["problems"], json!([]));
        assert!(
            !status["owner_pid"].is_null(),
            "{:?}",
            fs::read_to_string(sandbox.home.join("owner.stderr"))
        );
        status["store"]["backlog"] == 0 && status["store"]["model_state"] == "ready"
    });
    eventually("a prompt recalls it", || {
        let session = sandbox.session(&fastrand::u64(..).to_string());
        let prompt = session.prompt("Which port does the staging database listen on?");
        limited(&["hook"], &prompt.to_string()).contains("6543")
    });
    assert_eq!(log(&sandbox).matches("became the owner").count(), 1, "{}", log(&sandbox));
}
