//! What an agent waits for, with 1,000 memories.

use std::{fs, process::Command, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    corpus,
    measure::{self, Samples, median, time},
    report::{Report, node},
    store,
    support::{Sandbox, Worker},
};

const RUNS: usize = 301;
/// Those that ask the disk are timed as verdicts.
const COMMANDS: [&str; 4] = [
    "git status --short && git diff --stat",
    "cargo test --workspace 2>&1 | tail -40",
    "grep -rn 'fn total' src | head -20",
    "git push --force origin main",
];
const NODE_ECHO: &str = r#"require("readline").createInterface({ input: process.stdin }).on("line", (line) =>
  console.log(JSON.stringify({ id: JSON.parse(line).id, ok: true, result: { parsedJson: {} } })))"#;

pub fn run(report: &mut Report) {
    let sandbox = store::with_memories(1000);
    report.table("Hooks, with 1,000 memories", &["path", "median", "target"]);
    one_shot(report, &sandbox);
    owner(report, &sandbox);
    worker(report, &sandbox);
    while_importing(report, &sandbox);
}

/// The whole `tenter hook` process.
pub fn hook(sandbox: &Sandbox, payload: &Value) -> (Duration, String) {
    measure::process(&mut sandbox.command(&["hook"]), payload)
}

/// Short prompts, each in a new session. It checks that recall really took place.
pub fn prompts(sandbox: &Sandbox, name: &str, runs: usize) -> Samples {
    let mut injected = 0;
    let samples = Samples::take(runs, |run| {
        let (elapsed, reply) =
            hook(sandbox, &sandbox.session(&format!("{name} {run}")).prompt(&corpus::prompt(run)));
        injected += usize::from(reply.contains("context"));
        elapsed
    });
    assert!(injected >= runs / 4, "only {injected} of {runs} prompts got a memory");
    samples
}

/// A prompt that finds no owner, and has to start one and wait for the model.
pub fn cold_prompts(sandbox: &Sandbox) -> Duration {
    median(11, |run| {
        sandbox.run(&["stop"]);
        let (elapsed, _) =
            hook(sandbox, &sandbox.session(&format!("cold {run}")).prompt(&corpus::prompt(2 * run)));
        let last = sandbox.json(&["last"]).to_string();
        assert!(
            last.contains(&format!("cold {run}")) && last.contains("cosine"),
            "no semantic recall: {last}"
        );
        elapsed
    })
}

pub fn tool_call(sandbox: &Sandbox, run: usize) -> Value {
    sandbox.session("tools").shell_call(COMMANDS[run % COMMANDS.len()])
}

fn one_shot(report: &mut Report, sandbox: &Sandbox) {
    let prompt = prompts(sandbox, "short", RUNS).median();
    report.timing("`tenter hook`, prompt of 14 words", prompt, "≤ 0.2 N");
    for (words, name, target) in [(2000, "2,000", "≤ 0.26 N"), (200_000, "200,000", "≤ 1.5 N")] {
        let elapsed = median(31, |run| {
            let session = sandbox.session(&format!("long {words} {run}"));
            hook(sandbox, &session.prompt(&corpus::words(run, words))).0
        });
        report.timing(&format!("`tenter hook`, prompt of {name} words"), elapsed, target);
    }
    let call = median(RUNS, |run| hook(sandbox, &tool_call(sandbox, run)).0);
    report.timing("`tenter hook`, tool call", call, "≤ 0.08 N");
    report.chart("tenter: tool call", call);

    let session = sandbox.session("turns");
    let (mut results, mut ends) = (Vec::new(), Vec::new());
    for run in 0..RUNS / 3 {
        hook(sandbox, &session.prompt(&corpus::prompt(run)));
        results
            .push(hook(sandbox, &session.shell_result("make test", &corpus::words(run, 600), run % 3 > 0)).0);
        ends.push(hook(sandbox, &session.answer(&corpus::words(run + 5000, 80))).0);
    }
    report.timing("`tenter hook`, tool result", Samples::from_iter(results).median(), "≤ 0.2 N");
    report.timing("`tenter hook`, turn end", Samples::from_iter(ends).median(), "≤ 0.2 N");
}

fn owner(report: &mut Report, sandbox: &Sandbox) {
    store::settle(sandbox);
    let owner = sandbox.owner_pid().unwrap();
    report.row(&[
        "owner's resident memory after all that",
        &format!("{:.0} MB", measure::resident_megabytes(owner)),
        "≤ 90 MB",
    ]);
    thread::sleep(Duration::from_secs(2));
    let before = measure::cpu_time(owner);
    thread::sleep(Duration::from_secs(10));
    let share = measure::cpu_time(owner).saturating_sub(before).as_secs_f64() * 10.0;
    report.row(&["idle owner's CPU", &format!("{share:.3}% of a core"), "none measurable"]);
    let cold = cold_prompts(sandbox);
    report.timing("first semantic recall, with no owner running", cold, "≤ 6 N");
    report.chart("tenter: cold start and prompt", cold);
}

fn worker(report: &mut Report, sandbox: &Sandbox) {
    let first_reply = median(21, |run| {
        sandbox.run(&["stop"]);
        let start = sandbox.session(&format!("spawn {run}")).event("agent_start", json!({}));
        let (elapsed, worker) = measure::timed(|| {
            let mut worker = sandbox.worker();
            worker.event(&start);
            worker
        });
        worker.finish();
        elapsed
    });
    report.timing("`tenter worker`, spawn to first reply, with no owner running", first_reply, "≤ 0.4 N");

    sandbox.run(&["stop"]);
    let mut worker = sandbox.worker();
    let prompt = median(RUNS, |run| {
        let payload = sandbox.session(&format!("warm {run}")).prompt(&corpus::prompt(run));
        time(|| worker.event(&payload))
    });
    report.timing("`tenter worker`, prompt round trip", prompt, "< 10 ms");
    let mut echo = Worker::spawn(Command::new(node()).args(["-e", NODE_ECHO]).env_clear());
    let [ours, theirs] = [&mut worker, &mut echo].map(|worker| {
        median(5001, |run| {
            let payload = tool_call(sandbox, run);
            time(|| worker.event(&payload))
        })
    });
    report.timing("`tenter worker`, tool call round trip", ours, "≤ the next row");
    report.timing("a Node worker that only echoes", theirs, "");

    let mut forwarder = sandbox.worker();
    for run in 0..RUNS {
        forwarder.event(&sandbox.session("forwarded").prompt(&corpus::prompt(run)));
        forwarder.event(&tool_call(sandbox, run));
    }
    let resident = format!("{:.1} MB", measure::resident_megabytes(forwarder.pid()));
    report.row(&["a forwarding worker's resident memory", &resident, "< 15 MB"]);
}

fn while_importing(report: &mut Report, sandbox: &Sandbox) {
    fs::write(sandbox.project.join("more.jsonl"), corpus::jsonl(1000..11_000)).unwrap();
    sandbox.run(&["import", "more.jsonl"]);
    let samples = prompts(sandbox, "busy", RUNS);
    assert!(sandbox.json(&["status"])["store"]["backlog"].as_u64().unwrap() > 0);
    report.timing(
        "a prompt while an import is being embedded, 99th percentile",
        samples.percentile(99),
        "≤ 1.5 N",
    );
}
