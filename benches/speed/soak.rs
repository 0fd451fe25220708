//! 100,000 mixed events from eight sessions at a time, with a hosted hook, while owners are killed at random.
//!
//! The kills stop half-way, so that the second half shows whether one owner's use of resources levels off.

use std::{
    collections::HashSet,
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::{
    corpus, hooks, measure,
    report::python,
    support::{Sandbox, Worker, signal},
};

const EVENTS: usize = 100_000;
const SESSIONS: usize = 8;
const TURNS_A_SESSION: usize = 25;

pub fn run() {
    let sandbox = Sandbox::new();
    let hook = json!([python(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hooks/no_publish.py")]);
    sandbox.configure(&format!("[[hook]]\ncommand = {hook}\nevents = [\"tool_call\"]"));
    let (events, start) = (AtomicUsize::new(0), Instant::now());
    let (kills, acknowledged) = thread::scope(|scope| {
        let (sandbox, events) = (&sandbox, &events);
        let agents: Vec<_> =
            (0..SESSIONS).map(|agent| scope.spawn(move || act(sandbox, agent, events))).collect();
        let kills = watch(sandbox, events, || agents.iter().all(|agent| agent.is_finished()));
        (kills, agents.into_iter().flat_map(|agent| agent.join().unwrap()).collect::<HashSet<_>>())
    });
    let turns = sandbox.export().into_iter().filter(|memory| memory["kind"] == "turn");
    let stored: Vec<_> = turns.map(|turn| turn["text"].as_str().unwrap().to_owned()).collect();
    let distinct: HashSet<_> = stored.iter().cloned().collect();
    let (lost, extra) = (
        acknowledged.difference(&distinct).count(),
        stored.len() - distinct.intersection(&acknowledged).count(),
    );
    println!(
        "\n{} events in {:.0?}, {kills} kills, {} turns acknowledged: {lost} lost, {extra} doubled or mixed up",
        events.load(Relaxed),
        start.elapsed(),
        acknowledged.len()
    );
    assert_eq!((lost, extra), (0, 0));
}

/// Plays one session after another, and returns the text of each acknowledged turn. Two agents use one-shot hooks.
fn act(sandbox: &Sandbox, agent: usize, events: &AtomicUsize) -> Vec<String> {
    let mut rng = Rng::with_seed(agent as u64);
    let mut worker = Worker::spawn(&mut sandbox.command(&["worker", "--no-own"]));
    let mut acknowledged = Vec::new();
    while events.load(Relaxed) < EVENTS {
        let turn = acknowledged.len();
        let session = sandbox.session(&format!("{agent}-{}", turn / TURNS_A_SESSION));
        let prompt = format!("{agent} {turn} {}", corpus::words(rng.usize(..), 10));
        let answer = corpus::words(rng.usize(..), 25);
        let mut payloads = vec![session.event("agent_start", json!({})), session.prompt(&prompt)];
        for _ in 0..rng.usize(..8) {
            let command = *rng.choice(&["make test", "ls src", "git reset --hard", "npm publish"]).unwrap();
            payloads.push(session.shell_call(command));
            payloads.push(session.shell_result(
                command,
                &corpus::words(rng.usize(..), 100),
                rng.usize(..5) > 0,
            ));
        }
        payloads.push(session.answer(&answer));
        if (turn + 1).is_multiple_of(TURNS_A_SESSION) {
            payloads.push(session.event("session_shutdown", json!({})));
        } else if rng.usize(..20) == 0 {
            payloads.push(session.event("pre_compact", json!({})));
        }
        for payload in &payloads {
            if agent < 2 { drop(hooks::hook(sandbox, payload)) } else { drop(worker.event(payload)) }
        }
        events.fetch_add(payloads.len(), Relaxed);
        acknowledged.push(format!("{prompt}\n\n{answer}"));
    }
    acknowledged
}

/// Kills owners, prints the owner's gauges every 10,000 events, and returns the number of kills.
fn watch(sandbox: &Sandbox, events: &AtomicUsize, is_over: impl Fn() -> bool) -> usize {
    println!(
        "| events | kills | owner's memory | descriptors | threads | logs | all files |\n|{}",
        "---|".repeat(7)
    );
    let mut rng = Rng::with_seed(0);
    let (mut kills, mut next_kill, mut next_row) = (0, 1000, 10_000);
    while !is_over() || next_row <= EVENTS {
        thread::sleep(Duration::from_millis(100));
        let sent = events.load(Relaxed);
        if is_over() && sent < EVENTS {
            break;
        }
        let is_due = sent >= next_row || (next_kill..EVENTS / 2).contains(&sent);
        let Some(owner) = is_due.then(|| sandbox.owner_pid()).flatten() else { continue };
        if sent < next_row {
            signal(owner, Signal::SIGKILL);
            (kills, next_kill) = (kills + 1, sent + rng.usize(100..2000));
            continue;
        }
        println!(
            "| {next_row} | {kills} | {:.0} MB | {} | {} | {} KB | {} MB |",
            measure::resident_megabytes(owner),
            fs::read_dir(format!("/proc/{owner}/fd")).unwrap().count(),
            measure::process_gauge(owner, "Threads"),
            bytes_in(&sandbox.home, 1) / 1000,
            bytes_in(&sandbox.home, usize::MAX) / 1_000_000,
        );
        next_row += 10_000;
    }
    kills
}

fn bytes_in(folder: &Path, depth: usize) -> u64 {
    let entries = walkdir::WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    entries
        .flat_map(|entry| fs::metadata(entry.path()))
        .filter(|file| file.is_file())
        .map(|file| file.len())
        .sum()
}
