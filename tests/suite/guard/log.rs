//! The log of verdicts.

use std::{fs, thread};

use serde_json::json;

use super::{Guarded, objects};
use crate::support::Sandbox;

#[test]
fn it_holds_only_objections_and_no_secrets() {
    let mut guarded = Guarded::new("");
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    guarded.shell("git status");
    assert_eq!(guarded.sandbox.json(&["verdicts"]), json!([]));
    guarded.shell(&format!("git push -f https://{token}@example.com/shop"));
    guarded.shell("rm -rf ~");
    let verdicts = guarded.sandbox.json(&["verdicts"]);
    assert_eq!([&verdicts[0]["rule"], &verdicts[1]["rule"]], ["delete.outside", "git.force-push"]);
    assert!(guarded.sandbox.files_holding(&token).is_empty());
    assert!(guarded.sandbox.run(&["verdicts", "--limit", "1"]).ends_with("delete.outside  rm -rf ~\n"));
    let other = guarded.sandbox.folder("blog");
    assert_eq!(guarded.sandbox.json(&["verdicts", "--project", other.to_str().unwrap()]), json!([]));
}

#[test]
fn it_stays_bounded_and_whole_under_parallel_writers() {
    let sandbox = &Sandbox::new();
    thread::scope(|scope| {
        for session in ["a", "b", "c"] {
            scope.spawn(move || {
                let mut worker = sandbox.worker();
                let call =
                    sandbox.session(session).shell_call(&format!("git push -f # {}", "word ".repeat(300)));
                (0..250).for_each(|_| assert!(objects(&worker.event(&call))));
            });
        }
    });
    let files = fs::read_dir(sandbox.home.join("guard")).unwrap();
    let text: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!((256 * 1024..600 * 1024).contains(&text.len()), "{}", text.len());
    let listed = sandbox.json(&["verdicts", "--limit", "1000"]);
    assert_eq!(listed.as_array().unwrap().len(), text.matches('\n').count());
}

#[test]
fn a_log_that_cannot_be_written_changes_no_verdict() {
    let mut guarded = Guarded::new("");
    fs::write(guarded.sandbox.home.join("guard"), "").unwrap();
    assert!(guarded.stops("git push -f") && !guarded.stops("git push"));
}
