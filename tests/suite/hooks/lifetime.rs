use nix::sys::signal::Signal;

use super::*;
use crate::{
    supervisor::wait_for_end,
    support::{events::Session, signal},
};

fn owner_pid(sandbox: &Sandbox) -> u32 {
    sandbox.json(&["status"])["owner_pid"].as_u64().unwrap() as u32
}

#[test]
fn one_child_serves_a_project_and_another_serves_the_next() {
    let sandbox = hosting(PATIENT);
    let first = child_pid(&sandbox);
    assert_eq!(seen(&sandbox.worker().event(&ordering(&sandbox, json!({}))))["pid"], first);

    let other = sandbox.folder("other");
    let elsewhere = seen(&sandbox.hook("cline", &Session::new("two", &other).shell_call("echo '{}'")));
    assert_ne!(elsewhere["pid"], first);
    assert_eq!(elsewhere["cwd"], json!(other));
}

#[test]
fn a_child_ends_when_its_config_changes_and_when_it_is_idle() {
    let sandbox = hosting(PATIENT);
    let first = child_pid(&sandbox);
    sandbox.configure(&entry(&["python3", HOOK], &format!("{PATIENT}\nidle_seconds = 1")));
    wait_for_end(first);
    wait_for_end(child_pid(&sandbox));
}

#[test]
fn children_and_their_children_end_with_the_owner_however_it_ends() {
    let endings: [fn(&Sandbox); 2] =
        [|sandbox| drop(sandbox.run(&["stop"])), |sandbox| signal(owner_pid(sandbox), Signal::SIGKILL)];
    for end in endings {
        let sandbox = hosting(PATIENT);
        let family = obey(&sandbox, json!({"fork": true}));
        end(&sandbox);
        wait_for_end(family["pid"].as_u64().unwrap());
        wait_for_end(family["grandchild"].as_u64().unwrap());
    }
}

#[test]
fn an_event_is_not_sent_again_when_the_owner_dies_with_it() {
    let sandbox = hosting(&format!("{PATIENT}\non_failure = 'review'"));
    let control = std::thread::scope(|scope| {
        let caller = scope.spawn(|| sandbox.hook("cline", &ordering(&sandbox, json!({"hang": true}))));
        eventually("the hook has the event", || deliveries(&sandbox).len() == 1);
        signal(owner_pid(&sandbox), Signal::SIGKILL);
        caller.join().unwrap()
    });
    assert_eq!(control["review"], true);
    assert_eq!(deliveries(&sandbox).len(), 1);
}

#[test]
fn with_a_frozen_owner_the_caller_runs_the_hook_and_ends_it() {
    let sandbox = hosting(PATIENT);
    let owner = owner_pid(&sandbox);
    signal(owner, Signal::SIGSTOP);
    let control = sandbox.hook("cline", &ordering(&sandbox, json!({})));
    signal(owner, Signal::SIGCONT);
    wait_for_end(seen(&control)["pid"].as_u64().unwrap());
}
