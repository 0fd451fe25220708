//! The vector index alone: the search by signs against the exact scan.

use tenter::internal::compare;

use crate::{
    corpus,
    history::History,
    report::{Report, readable},
    store,
    support::Sandbox,
};

pub fn run(report: &mut Report) {
    let columns = ["vectors", "exact scan", "by signs", "share of the exact top ten"];
    report.table("The vector index", &columns);
    let show = |kind: &str, sandbox: Sandbox, queries: &[String]| {
        sandbox.run(&["stop"]);
        let queries: Vec<_> = queries.iter().map(String::as_str).collect();
        let found = compare(&sandbox.home.join("search"), &sandbox.models, &queries).unwrap();
        let (vectors, share) =
            (format!("{} {kind}", found.passages), format!("{:.1}%", found.recall * 100.0));
        report.row(&[&vectors, &readable(found.scan), &readable(found.signs), &share]);
    };
    let queries: Vec<_> = (0..200).map(corpus::prompt).collect();
    show("generated", store::with_memories(300_000), &queries);
    if let Some(sandbox) = store::with_real_memories() {
        let prompts: Vec<_> = History::load().asked.into_iter().map(|turn| turn.prompt).collect();
        show("real", sandbox, &prompts);
    }
}
