//! How cost grows with memories and with projects.

use std::{fs, time::Duration};

use nix::sys::signal::Signal;
use serde_json::json;

use crate::{
    corpus, hooks,
    measure::{self, median, time},
    report::Report,
    store,
    support::{Sandbox, signal},
};

const PATHS: [&str; 11] = [
    "`tenter hook`, prompt",
    "owner's resident memory",
    "first semantic recall, with no owner running",
    "take-over after `kill -9`, up to a recall",
    "`recall`",
    "`list`",
    "`status`",
    "`remember`",
    "`forget`, one memory",
    "`export`",
    "`import`, 1,000 more",
];

pub fn run(report: &mut Report) {
    let mut columns = Vec::new();
    for memories in [1000, 10_000, 300_000] {
        let (prompt, column) = measure_all(report, &store::with_memories(memories));
        if memories == 300_000 {
            report.chart("tenter: prompt, 300,000 memories", prompt);
        }
        columns.push(column);
    }
    columns.push(measure_all(report, &store::with_projects(500)).1);
    report.table("Growth", &["path", "1,000 memories", "10,000", "300,000", "1,000, among 500 projects"]);
    for (row, path) in PATHS.iter().enumerate() {
        report.row(
            &[*path].into_iter().chain(columns.iter().map(|column| column[row].as_str())).collect::<Vec<_>>(),
        );
    }
    report.table("Transcripts", &["path", "time", "target"]);
    report.timing("`import` of 100 MB, up to a recall by keyword", transcripts(), "≤ 10 s");
}

/// The prompt's time, and a cell for each of `PATHS`.
fn measure_all(report: &Report, sandbox: &Sandbox) -> (Duration, [String; PATHS.len()]) {
    let command = |runs, arguments: &[&str]| report.cell(median(runs, |_| time(|| sandbox.run(arguments))));
    let prompt = hooks::prompts(sandbox, "growth", 301).median();
    let mut notes = Vec::new();
    let cells = [
        report.cell(prompt),
        format!("{:.0} MB", measure::resident_megabytes(sandbox.owner_pid().unwrap())),
        report.cell(hooks::cold_prompts(sandbox)),
        report.cell(take_over(sandbox)),
        report.cell(median(101, |run| time(|| sandbox.run(&["recall", &corpus::prompt(run)])))),
        command(21, &["list"]),
        command(21, &["status"]),
        report
            .cell(median(5, |run| time(|| notes.push(sandbox.json(&["remember", &corpus::words(run, 30)]))))),
        report.cell(median(5, |run| time(|| sandbox.run(&["forget", notes[run]["id"].as_str().unwrap()])))),
        command(3, &["export"]),
        {
            fs::write(sandbox.project.join("more.jsonl"), corpus::jsonl(500_000..501_000)).unwrap();
            command(1, &["import", "more.jsonl"])
        },
    ];
    (prompt, cells)
}

fn take_over(sandbox: &Sandbox) -> Duration {
    let recall = |run| json!({"query": corpus::prompt(run)});
    let mut heirs = Vec::new();
    let elapsed = median(7, |run| {
        let mut heir = sandbox.worker();
        heir.operation("recall", recall(run));
        signal(sandbox.owner_pid().unwrap(), Signal::SIGKILL);
        let elapsed = time(|| heir.operation("recall", recall(run)));
        heirs.push(heir);
        elapsed
    });
    drop(heirs);
    store::settle(sandbox);
    elapsed
}

fn transcripts() -> Duration {
    let sandbox = Sandbox::new();
    let folder = sandbox.folder("transcripts");
    for session in 0..50 {
        fs::write(folder.join(format!("session-{session}.jsonl")), corpus::transcript(session, 2_000_000))
            .unwrap();
    }
    let last_prompt = corpus::words(49 * 10_000, 30);
    time(|| {
        sandbox.run(&["import", "--project", ".", "--yes", folder.to_str().unwrap()]);
        crate::support::eventually("it is found", || {
            sandbox.run(&["recall", "--json", &last_prompt]).contains(&last_prompt)
        });
    })
}
