use std::{
    io::{BufRead, BufReader, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Stdio,
};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Frozen, Sandbox, Worker, signal};

/// Frames for that many turns, with ids from 0. The answer of turn `n` has the id `2n + 1`.
fn turns(sandbox: &Sandbox, count: usize) -> Vec<u8> {
    let session = sandbox.session("s");
    let payloads =
        (0..count).flat_map(|turn| [session.prompt(&format!("question {turn}?")), session.answer("yes")]);
    payloads
        .enumerate()
        .flat_map(|(id, payload)| format!("{}\n", json!({"id": id, "payload": payload})).into_bytes())
        .collect()
}

fn assert_acknowledged_turns_are_kept(sandbox: &Sandbox, replies: &[Value]) {
    let kept = sandbox.run(&["export"]);
    for (turn, pair) in replies.chunks(2).enumerate().filter(|(_, pair)| pair[1]["ok"] == true) {
        assert_eq!(kept.matches(&format!("question {turn}?")).count(), 1, "{pair:?}");
    }
}

#[test]
fn at_the_end_of_input_all_that_is_queued_is_answered() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    worker.write(&turns(&sandbox, 20));
    let (replies, status) = worker.finish();
    assert!(status.success());
    assert!(replies.len() == 40 && replies.iter().all(|reply| reply["ok"] == true));
    assert_acknowledged_turns_are_kept(&sandbox, &replies);
}

#[test]
fn after_a_signal_each_request_is_done_or_refused_by_id() {
    for (stop, grace_ms) in [(Signal::SIGTERM, 200), (Signal::SIGINT, 0)] {
        let sandbox = Sandbox::new();
        sandbox.configure(&format!("[worker]\ngrace_ms = {grace_ms}"));
        let mut worker = sandbox.worker();
        worker.operation("hello", json!({}));
        // Stopped meanwhile, so that it reads them all at once.
        let paused = Frozen::new(worker.pid());
        worker.write(&turns(&sandbox, 15));
        drop(paused);
        let first = worker.read().unwrap();
        signal(worker.pid(), stop);
        let replies: Vec<_> = [first].into_iter().chain(std::iter::from_fn(|| worker.read())).collect();
        assert!(worker.finish().1.success());
        assert_eq!(
            replies.iter().map(|reply| reply["id"].as_u64().unwrap()).collect::<Vec<_>>(),
            Vec::from_iter(0..30)
        );
        assert!(replies.iter().all(|reply| reply["ok"] == true || reply["code"] == "shutting_down"));
        assert_acknowledged_turns_are_kept(&sandbox, &replies);
    }
}

#[test]
fn a_signal_ends_the_wait_for_a_frozen_owner_and_the_turn_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.configure("[worker]\ngrace_ms = 1000");
    let mut worker = Worker::spawn(&mut sandbox.command(&["worker", "--no-own"]));
    worker.operation("list", json!({}));
    let frozen = Frozen::new(sandbox.owner_pid().unwrap());
    worker.write(&turns(&sandbox, 1));
    signal(worker.pid(), Signal::SIGTERM);
    let (replies, status) = worker.finish();
    drop(frozen);
    assert!(status.success());
    assert_eq!(replies[1]["ok"], true);
    assert_acknowledged_turns_are_kept(&sandbox, &replies);
}

#[test]
fn a_closed_stdout_ends_it_quietly() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["worker"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let mut stdin = child.stdin.take().unwrap();
    // Another test's child may hold a copy of the pipe for a moment, so one write is not enough.
    crate::support::eventually("the worker ends", || {
        let _ = stdin.write_all(b"{\"id\":1,\"payload\":{\"hookName\":\"other\"}}\n");
        child.try_wait().unwrap().is_some()
    });
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn a_full_stdout_that_does_not_block_is_waited_for() {
    let sandbox = Sandbox::new();
    let (replies, stdout) = UnixStream::pair().unwrap();
    stdout.set_nonblocking(true).unwrap();
    // The id is echoed, and no socket holds that much.
    let frame = json!({"id": "x".repeat(4 << 20), "payload": {"hookName": "unknown"}});
    let mut worker =
        sandbox.command(&["worker"]).stdin(Stdio::piped()).stdout(OwnedFd::from(stdout)).spawn().unwrap();
    worker.stdin.take().unwrap().write_all(frame.to_string().as_bytes()).unwrap();
    let reply = BufReader::with_capacity(64, replies).lines().next().unwrap().unwrap();
    assert!(serde_json::from_str::<Value>(&reply).is_ok_and(|reply| reply["id"] == frame["id"]));
    assert!(worker.wait().unwrap().success());
}
