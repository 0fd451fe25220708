//! What an agent waits for in a day's sessions, by the length of the prompt.

use std::{collections::BTreeMap, time::Duration};

use serde_json::json;

use crate::{
    history::History,
    hooks::hook,
    lookups,
    measure::{self, Samples},
    report::Report,
    store,
    support::Sandbox,
};

const CHORES: [&str; 6] = ["commit and push", "yes", "run the tests", "go on", "yes, fix it", "thanks"];
const LONGEST_PROMPT: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    Chore,
    /// Of up to this many words.
    Prompt(usize),
    Start,
    Edit,
}

pub fn run(report: &mut Report) {
    let history = History::load();
    for (others, target) in [(0, None), (300_000, Some(0.35))] {
        let sandbox = store::with_history(&history, others);
        let count = &sandbox.json(&["status"])["store"]["memories"];
        let title = format!("Sessions of {} turns, with {count} memories", history.name);
        report.table(&title, &["moment", "count", "median", "95th percentile", "target"]);
        for (moment, times) in play(&sandbox, &history) {
            let (name, own_target) = moment.describe();
            let (count, samples) = (times.len().to_string(), Samples::from_iter(times));
            let [median, tail] = [50, 95].map(|percent| report.cell(samples.percentile(percent)));
            let target = target.filter(|_| matches!(moment, Moment::Prompt(_))).unwrap_or(own_target);
            report.row(&[name, &count, &median, &tail, &format!("≤ {target} N")]);
            if others == 0 && matches!(moment, Moment::Prompt(30 | LONGEST_PROMPT)) {
                report.chart(&format!("tenter: {name}"), samples.median());
            }
        }
        let resident = measure::resident_megabytes(sandbox.owner_pid().unwrap());
        println!("\nThe owner then has {resident:.0} MB.");
        lookups::run(report, &sandbox, &history);
    }
}

/// Each turn is stored and embedded before the next begins, as it is while a person reads and types.
fn play(sandbox: &Sandbox, history: &History) -> BTreeMap<Moment, Vec<Duration>> {
    let mut times = BTreeMap::<_, Vec<_>>::new();
    let (mut briefed, mut injected) = (0, 0);
    for (number, turns) in history.asked.chunk_by(|one, other| one.session == other.session).enumerate() {
        let session = sandbox.session(&turns[0].session);
        let claude = |name: &str| json!({"hook_event_name": name, "session_id": turns[0].session, "cwd": sandbox.project});
        let mut start = claude("SessionStart");
        start["source"] = json!("startup");
        let (elapsed, reply) = measure::process(&mut sandbox.command(&["hook", "--agent", "claude"]), &start);
        briefed += usize::from(reply.contains("additionalContext"));
        times.entry(Moment::Start).or_default().push(elapsed);
        let mut send = |moment: Moment, payload| {
            let (elapsed, reply) = hook(sandbox, &payload);
            times.entry(moment).or_default().push(elapsed);
            reply
        };
        for turn in turns {
            let words = turn.prompt.split_whitespace().count();
            let Some(most) = [10, 30, 100, LONGEST_PROMPT].into_iter().find(|&most| words <= most) else {
                continue;
            };
            injected +=
                usize::from(send(Moment::Prompt(most), session.prompt(&turn.prompt)).contains("context"));
            if let Some(file) = turn.files.first() {
                let input = json!({"path": sandbox.project.join(file), "old_text": "a", "new_text": "b"});
                let edit = json!({"id": turn.time.to_string(), "name": "editor", "input": input, "output": {"success": true}});
                send(Moment::Edit, session.event("tool_result", json!({"tool_result": edit})));
            }
            hook(sandbox, &session.answer(&turn.answer));
            store::wait_for_rest(sandbox);
        }
        send(Moment::Chore, session.prompt(CHORES[number % CHORES.len()]));
        hook(sandbox, &session.answer("Done."));
        store::wait_for_rest(sandbox);
    }
    assert!(briefed > 0 && injected > 0, "{briefed} briefings and {injected} injections");
    times
}

impl Moment {
    /// With its target, as a share of N.
    fn describe(self) -> (&'static str, f64) {
        match self {
            Self::Chore => ("a chore or follow-up", 0.12),
            Self::Prompt(10) => ("a prompt of up to 10 words", 0.2),
            Self::Prompt(30) => ("a prompt of 11 to 30 words", 0.2),
            Self::Prompt(100) => ("a prompt of 31 to 100 words", 0.26),
            Self::Prompt(_) => ("a prompt of 101 to 2,000 words", 0.26),
            Self::Start => ("a session's start, with its briefing", 0.2),
            Self::Edit => ("an edit's result, with the file's notes", 0.2),
        }
    }
}
