//! A disk whose syncs take long, as on a Mac.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::Value;

use super::texts;
use crate::support::{Sandbox, feed, signal, stdout_of};

/// Preloaded, it keeps every sync from ending.
const ENDLESS_SYNC: &str = "#include <unistd.h>\nint fsync(int file) { for (;;) pause(); }";

#[test]
fn the_first_hooks_do_not_wait_for_the_store_to_be_created_and_their_turn_is_kept() {
    let sandbox = Sandbox::new();
    let library = sandbox.root.join("slow.so");
    let mut compiler = sandbox.program("cc");
    stdout_of(feed(compiler.args(["-shared", "-x", "c", "-", "-o"]).arg(&library), ENDLESS_SYNC.as_bytes()));

    let session = sandbox.session("first");
    let replies = [session.prompt("Which port?"), session.answer("Port 8080.")].map(|payload| {
        let mut hook = sandbox.command(&["hook"]);
        stdout_of(feed(hook.env("LD_PRELOAD", &library), payload.to_string().as_bytes()))
    });
    let owner = fs::read_to_string(sandbox.home.join("owner.lock")).unwrap();
    signal(owner.trim().parse().unwrap(), Signal::SIGKILL);

    assert!(!sandbox.home.join("store").exists(), "the syncs were not held up");
    let log = fs::read_to_string(sandbox.home.join("tenter.log")).unwrap();
    assert!(!log.contains("did not answer in time"), "{log}");
    assert!(
        replies.iter().all(|reply| serde_json::from_str::<Value>(reply).unwrap().get("cancel").is_none())
    );
    assert_eq!(texts(&sandbox), ["Which port?\n\nPort 8080."]);
}
