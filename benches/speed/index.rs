//! The vector index alone: instant-distance's graphs against the exact scan.

use tenter::internal::{SEGMENT_ROWS, compare};

use crate::{
    corpus,
    history::History,
    report::{Report, readable},
    store,
    support::Sandbox,
};

pub fn run(report: &mut Report) {
    let columns = ["vectors", "segment", "exact scan", "graphs", "share of the exact top ten"];
    report.table("The vector index", &columns);
    let show = |kind: &str, sandbox: Sandbox, segment: usize, queries: &[String]| {
        sandbox.run(&["stop"]);
        let queries: Vec<_> = queries.iter().map(String::as_str).collect();
        let found = compare(&sandbox.home.join("search"), &sandbox.models, segment, &queries).unwrap();
        let (vectors, share) =
            (format!("{} {kind}", found.passages), format!("{:.1}%", found.recall * 100.0));
        report.row(&[&vectors, &segment.to_string(), &readable(found.scan), &readable(found.graphs), &share]);
    };
    let queries: Vec<_> = (0..200).map(corpus::prompt).collect();
    for (memories, segment) in [(10_000, 10_000), (300_000, SEGMENT_ROWS)] {
        show("generated", store::with_memories(memories), segment, &queries);
    }
    if let Some(sandbox) = store::with_real_memories() {
        let prompts: Vec<_> = History::load().asked.into_iter().map(|turn| turn.prompt).collect();
        show("real", sandbox, SEGMENT_ROWS, &prompts);
    }
}
