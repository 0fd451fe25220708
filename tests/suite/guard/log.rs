//! The log of verdicts.

use std::{fs, thread};

use serde_json::json;
use tenter::internal::Home;

use super::{Guarded, objects};
use crate::support::{Sandbox, events::Session};

#[test]
fn it_holds_only_objections_and_no_secrets() {
    let mut guarded = Guarded::logging();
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
fn it_keeps_the_lines_around_the_match_and_the_advice() {
    let mut guarded = Guarded::logging();
    let steps = "echo one more step\n".repeat(100);
    guarded.shell(&format!("{steps}git push --force origin main\n{steps}"));
    let verdict = guarded.sandbox.json(&["verdicts"])[0].take();
    let subject = verdict["subject"].as_str().unwrap();
    assert!(
        subject.contains("step\ngit push --force origin main\necho") && subject.len() < 1100,
        "{subject}"
    );
    assert!(verdict["instead"].as_str().unwrap().contains("--force-with-lease"));
    assert!(guarded.sandbox.run(&["verdicts"]).ends_with("git push --force origin main\n"));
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

#[test]
fn it_names_no_command_or_path_of_a_private_place() {
    let mut guarded = Guarded::logging();
    guarded.sandbox.configure("[[project]]\npath = '~/clients'\nmemory = 'off'");
    assert!(guarded.stops("rm -rf ~/clients/merger"));
    guarded.sandbox.run(&["pause"]);
    assert!(guarded.stops("git push -f origin merger"));
    guarded.shell("echo 'merger");
    let client = guarded.sandbox.folder("clients/merger");
    assert!(objects(&guarded.worker.event(&Session::new("merger", &client).shell_call("git clean -fd"))));
    assert_eq!(guarded.sandbox.json(&["verdicts", "--all"]).as_array().unwrap().len(), 4);
    assert_eq!(guarded.sandbox.json(&["verdicts"]).as_array().unwrap().len(), 3);
    assert_eq!(guarded.sandbox.files_holding("merger"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn erasing_leaves_no_trace_and_loses_no_entry_that_is_written_meanwhile() {
    let mut guarded = Guarded::logging();
    let state = guarded.sandbox.home.clone();
    let home = Home { config_file: state.join("config.toml"), models: state.clone(), state, database: None };
    let erase = || tenter::internal::erase(&home, |entry| entry.subject.contains("merger")).unwrap();
    // Enough to reach the older file too.
    (0..250).for_each(|_| assert!(guarded.stops(&format!("git push -f # {}", "merger ".repeat(200)))));
    thread::scope(|scope| {
        let writer = scope.spawn(|| (0..50).for_each(|_| assert!(guarded.stops("git clean -fd"))));
        erase();
        while !writer.is_finished() {
            erase();
        }
    });
    assert!(guarded.sandbox.files_holding("merger").is_empty());
    assert_eq!(guarded.sandbox.json(&["verdicts", "--limit", "999"]).as_array().unwrap().len(), 50);
}
