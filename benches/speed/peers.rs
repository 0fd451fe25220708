//! Other tools on the same jobs. `benches/install-peers` installs them.

use std::{env, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    corpus, hooks,
    measure::{median, process},
    report::{Report, node},
    support::{Sandbox, stdout_of},
};

pub fn run(report: &mut Report) {
    let cache =
        env::var_os("XDG_CACHE_HOME").map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
    let peers = cache.join("tenter-peers");
    if !peers.exists() {
        return println!("\nThe peers were not measured: run benches/install-peers first.");
    }
    let sandbox = Sandbox::new();
    report.table("Peers", &["tool", "median", "job"]);
    let mut show = |name: &str, time, job: &str| {
        report.timing(name, time, job);
        report.chart(&format!("{name}: {job}"), time);
    };

    let guard = median(21, |run| {
        let command = hooks::tool_call(&sandbox, run)["tool_call"]["input"]["commands"][0].take();
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": sandbox.project,
            "tool_name": "Bash", "tool_input": {"command": command},
        });
        let script = peers.join("node_modules/.bin/cc-safety-net");
        process(sandbox.program(node()).arg(script).args(["hook", "--coding-cli"]), &payload).0
    });
    show("cc-safety-net 2.4.5", guard, "tool call");

    let platform = if env::consts::ARCH == "x86_64" { "x64" } else { "arm64" };
    let mut cline =
        sandbox.program(peers.join(format!("node_modules/@cline/cli-linux-{platform}/bin/cline")));
    cline.arg("hook").envs([
        ("CLINE_NO_AUTO_UPDATE", "1"),
        ("DO_NOT_TRACK", "1"),
        ("OTEL_TELEMETRY_ENABLED", "0"),
    ]);
    show(
        "cline hook 3.0.76",
        median(7, |run| process(&mut cline, &hooks::tool_call(&sandbox, run)).0),
        "tool call",
    );

    let notes = sandbox.folder("notes");
    for index in 0..1000 {
        fs::write(notes.join(format!("{index}.md")), corpus::memory(index)).unwrap();
    }
    let mempalace = || {
        let mut command = sandbox.program(peers.join("python/bin/mempalace"));
        command
            .env("HOME", peers.join("home"))
            .envs([("ANONYMIZED_TELEMETRY", "False"), ("ORT_DISABLE_TELEMETRY", "1")]);
        command.arg("--palace").arg(sandbox.root.join("palace"));
        command
    };
    stdout_of(mempalace().arg("mine").arg(notes).output().unwrap());
    let search = median(5, |run| {
        let (elapsed, found) = process(mempalace().args(["search", &corpus::prompt(run)]), &Value::Null);
        assert!(found.contains("cosine"), "{found}");
        elapsed
    });
    show("MemPalace 3.11.0", search, "cold search");
}
