//! Asking for memories by words, file and time, through each door.

use serde_json::{Map, json};

use crate::{
    history::History,
    measure::{median, time},
    report::Report,
    servers::{Gateway, Mcp},
    support::Sandbox,
};

const RUNS: usize = 31;

pub fn run(report: &Report, sandbox: &Sandbox, history: &History) {
    report.table("Looking memories up", &["by", "command line", "MCP", "gateway"]);
    let (mut mcp, gateway) = (Mcp::start(sandbox), Gateway::start(sandbox));
    let files: Vec<_> = history.stored.iter().filter_map(|turn| turn.files.first()).collect();
    let file = |run: usize| files[run * files.len() / RUNS].as_str();
    let words = |run: usize| history.asked[run * history.asked.len() / RUNS].prompt.as_str();
    for by in ["words", "words and file", "words and time", "file", "time"] {
        let fields = |run| {
            let all = [("words", "query", words(run)), ("file", "file", file(run)), ("time", "since", "30d")];
            all.into_iter().filter(|(name, ..)| by.contains(name)).map(|(_, field, value)| (field, value))
        };
        let has_words = by.contains("words");
        let command = median(RUNS, |run| {
            let flags = fields(run).rev().flat_map(|(field, value)| match field {
                "query" => ["--", value],
                "file" => ["--file", value],
                _ => ["--since", value],
            });
            let arguments: Vec<_> =
                [if has_words { "recall" } else { "list" }].into_iter().chain(flags).collect();
            time(|| sandbox.run(&arguments))
        });
        let tool = median(RUNS, |run| {
            let arguments: Map<_, _> =
                fields(run).map(|(field, value)| (field.to_owned(), json!(value))).collect();
            time(|| mcp.recall(arguments.into()))
        });
        let route = median(RUNS, |run| {
            let query = fields(run).map(|(field, value)| (if field == "query" { "q" } else { field }, value));
            let query: Vec<_> =
                query.map(|(field, value)| (field, &value[..value.floor_char_boundary(2000)])).collect();
            time(|| gateway.get(if has_words { "/search" } else { "/list" }, &query).unwrap())
        });
        report.row(&[by, &report.cell(command), &report.cell(tool), &report.cell(route)]);
    }
    let graph = median(RUNS, |run| time(|| gateway.get("/graph", &[("file", file(run))]).unwrap()));
    report.row(&["a file's links", "", "", &report.cell(graph)]);
    report.row(&["`last`", &report.cell(median(RUNS, |_| time(|| sandbox.run(&["last"])))), "", ""]);
}
