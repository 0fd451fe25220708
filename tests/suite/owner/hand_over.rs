use std::{
    fs::{self, File},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, SystemTime},
};

use nix::sys::signal::Signal;
use serde_json::json;

use super::texts;
use crate::support::{Sandbox, TENTER, Worker, eventually, process_state, signal, stdout_of};

#[test]
fn the_first_worker_owns_and_another_takes_over_however_it_goes() {
    let sandbox = Sandbox::new();
    let mut workers = Vec::new();
    for _ in 0..4 {
        let mut worker = sandbox.worker();
        worker.operation("list", json!({}));
        workers.push(worker);
    }
    for (note, ending) in [Signal::SIGTERM, Signal::SIGKILL, Signal::SIGTSTP].into_iter().enumerate() {
        let pid = workers[note].pid();
        assert_eq!(sandbox.owner_pid(), Some(pid));
        signal(pid, ending);
        eventually("the owner is gone or suspended", || matches!(process_state(pid), None | Some('Z' | 'T')));
        // A successor may have been left to embed the last note.
        if ending == Signal::SIGTERM {
            sandbox.run(&["stop"]);
        }
        workers[note + 1].operation("remember", json!({"text": format!("note {note}")}));
    }
    assert_eq!(sandbox.owner_pid(), Some(workers[3].pid()));
    signal(workers[2].pid(), Signal::SIGCONT);
    assert_eq!(workers[2].operation("list", json!({}))["memories"].as_array().unwrap().len(), 3);
    assert_eq!(sandbox.owner_pid(), Some(workers[3].pid()));
}

#[test]
fn stop_makes_a_worker_yield_and_go_on() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    worker.operation("remember", json!({"text": "one"}));
    assert_eq!(sandbox.json(&["stop"])["stopped_pid"], worker.pid());
    assert_eq!(sandbox.owner_pid(), None);
    sandbox.run(&["remember", "two"]);
    worker.operation("remember", json!({"text": "three"}));
    assert_ne!(sandbox.owner_pid(), Some(worker.pid()));
    assert_eq!(texts(&sandbox), ["one", "three", "two"]);
}

#[test]
fn eight_sessions_lose_and_double_nothing_while_the_owner_is_killed_again_and_again() {
    const SESSIONS: usize = 8;
    const KILLS: usize = 8;
    let sandbox = Sandbox::new();
    let (kills, turns) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let run_session = |name: usize| {
        let session = sandbox.session(&name.to_string());
        let mut worker = Worker::spawn(&mut sandbox.command(&["worker", "--no-own"]));
        let mut acknowledged = Vec::new();
        while kills.load(Ordering::Relaxed) < KILLS {
            let turn = turns.fetch_add(1, Ordering::Relaxed);
            let (prompt, answer) = (format!("question {turn}"), format!("answer {turn}"));
            for payload in [session.prompt(&prompt), session.answer(&answer)] {
                if name < 6 {
                    worker.event(&payload)
                } else {
                    sandbox.hook("cline", &payload)
                };
            }
            acknowledged.push(format!("{prompt}\n\n{answer}"));
            thread::sleep(Duration::from_millis(10));
        }
        acknowledged
    };
    let mut acknowledged = thread::scope(|scope| {
        let sessions: Vec<_> = (0..SESSIONS).map(|name| scope.spawn(move || run_session(name))).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..KILLS {
            let enough = turns.load(Ordering::Relaxed) + rng.usize(5..20);
            eventually("more turns", || turns.load(Ordering::Relaxed) >= enough);
            eventually("an owner", || {
                sandbox.owner_pid().inspect(|&pid| signal(pid, Signal::SIGKILL)).is_some()
            });
            kills.fetch_add(1, Ordering::Relaxed);
        }
        sessions.into_iter().flat_map(|session| session.join().unwrap()).collect::<Vec<_>>()
    });
    acknowledged.sort();
    assert_eq!(texts(&sandbox), acknowledged);
}

#[test]
fn a_newer_binary_replaces_the_owner_once() {
    let sandbox = Sandbox::new();
    let newer = sandbox.root.join("newer");
    // Copied by a child: a file that this process has open for writing can't be run while other tests fork.
    stdout_of(sandbox.program("cp").arg(TENTER).arg(&newer).output().unwrap());
    File::open(&newer).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    let mut old_worker = sandbox.worker();
    old_worker.operation("remember", json!({"text": "old"}));
    let mut owners = Vec::new();
    for round in 0..3 {
        stdout_of(sandbox.program(&newer).args(["remember", &format!("new {round}")]).output().unwrap());
        old_worker.operation("list", json!({}));
        sandbox.run(&["list"]);
        owners.push(sandbox.owner_pid().unwrap());
    }
    assert!(owners[0] != old_worker.pid() && owners.iter().all(|&pid| pid == owners[0]), "{owners:?}");
    assert_eq!(texts(&sandbox).len(), 4);
}

#[test]
fn a_worker_that_exits_leaves_its_backlog_to_a_successor() {
    let sandbox = Sandbox::new();
    let lines: String = (0..15)
        .map(|line| format!("{}\n", json!({"text": format!("{line} ripe pears, ").repeat(30)})))
        .collect();
    fs::write(sandbox.project.join("lines.jsonl"), lines).unwrap();
    let mut worker = sandbox.worker();
    worker.operation("hello", json!({}));
    sandbox.run(&["import", "lines.jsonl"]);
    worker.finish();
    eventually("the successor leaves", || sandbox.owner_pid().is_none());
    let store = &sandbox.json(&["status"])["store"];
    assert_eq!(json!([store["total_memories"], store["backlog"]]), json!([15, 0]));
}

#[test]
fn an_mcp_server_starts_an_owner_after_its_binary_was_replaced() {
    let sandbox = Sandbox::new();
    let installed = sandbox.root.join("installed");
    let install = || stdout_of(sandbox.program("cp").arg(TENTER).arg(&installed).output().unwrap());
    install();
    let mut server = Worker::spawn(sandbox.program(&installed).arg("mcp"));
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    server.request(json!({"jsonrpc": "2.0", "method": "initialize", "params": params}));
    server.write(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
    fs::remove_file(&installed).unwrap();
    install();
    let params = json!({"name": "remember", "arguments": {"text": "after the upgrade"}});
    server.request(json!({"jsonrpc": "2.0", "method": "tools/call", "params": params}));
    assert_eq!(texts(&sandbox), ["after the upgrade"]);
}
