//! `cargo bench` prints every timing as a ratio to `node -e 0` from the same run. See docs/benchmarks.md.
//!
//! Arguments pick sections: `prompts`, `hooks`, `verdicts`, `peers`, `doors`, `growth`, `index`, or
//! `postgres` and `soak`, which run only if named.
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a benchmark fails by panicking")]

mod chart;
mod corpus;
mod doors;
mod growth;
mod history;
mod hooks;
mod index;
mod lookups;
mod measure;
mod peers;
mod postgres;
mod prompts;
mod report;
mod servers;
mod soak;
mod store;
#[path = "../../tests/suite/support/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support;
mod verdicts;

use std::env;

use report::Report;

type Section = fn(&mut Report);

fn main() {
    let named: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if named == ["soak"] {
        return soak::run();
    }
    let sections: [(&str, Section); _] = [
        ("prompts", prompts::run),
        ("hooks", hooks::run),
        ("verdicts", verdicts::run),
        ("peers", peers::run),
        ("doors", doors::run),
        ("growth", growth::run),
        ("index", index::run),
        ("postgres", postgres::run),
    ];
    assert!(named.iter().all(|name| sections.iter().any(|(known, _)| known == name)), "unknown section");
    let mut report = Report::start();
    for (name, run) in sections {
        if (named.is_empty() && name != "postgres") || named.iter().any(|wanted| wanted == name) {
            run(&mut report);
        }
    }
    report.finish();
}
