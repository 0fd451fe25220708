//! The other ways in, with 1,000 memories: hosted hooks, the supervisor, the socket, MCP and the gateway.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    thread,
    time::Duration,
};

use serde_json::json;
use tenter::supervisor::Supervisor;

use crate::{
    corpus, hooks,
    measure::{self, Samples, median, time},
    report::{Report, python, readable},
    servers::{Gateway, Mcp},
    store,
    support::Sandbox,
};

const RUNS: usize = 201;
const CLIENTS: usize = 32;
const WRITERS: usize = 200;
/// One hook for both modes: it answers a frame with a frame, and a bare payload with a bare control.
const HOOK: &str = r#"
import json, sys
for line in sys.stdin:
    frame = json.loads(line)
    commands = frame.get("payload", frame)["tool_call"]["commands"]
    control = {"cancel": True, "reason": "Push a tag."} if "npm publish" in commands else {}
    print(json.dumps({"id": frame["id"], "ok": True, "result": control} if "id" in frame else control), flush=True)
"#;

pub fn run(report: &mut Report) {
    let sandbox = store::with_memories(1000);
    report.table("Other doors, with 1,000 memories", &["path", "median", "target"]);
    socket(report, &sandbox);
    mcp(report, &sandbox);
    supervisor(report, &sandbox);
    gateway(report, &sandbox);
    hosted_hook(report, &sandbox);
}

fn socket(report: &Report, sandbox: &Sandbox) {
    let path = sandbox.json(&["status"])["socket"].take();
    let elapsed = median(RUNS, |run| {
        let query = json!({"method": "match", "text": corpus::prompt(run), "stores": ["acme/shop"], "threshold": 0, "limit": 5});
        time(|| {
            let mut stream = UnixStream::connect(path.as_str().unwrap()).unwrap();
            stream.write_all(format!("{query}\n").as_bytes()).unwrap();
            assert!(BufReader::new(stream).lines().next().unwrap().unwrap().contains("label"));
        })
    });
    report.timing("socket: connect and `match`", elapsed, "");
}

fn mcp(report: &Report, sandbox: &Sandbox) {
    report.timing("MCP: spawn and `initialize`", median(21, |_| time(|| Mcp::start(sandbox))), "");
}

fn supervisor(report: &Report, sandbox: &Sandbox) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let supervisor = Supervisor::builder(sandbox.command(&["worker"])).build();
    let elapsed = median(2001, |run| {
        let payload = hooks::tool_call(sandbox, run);
        time(|| runtime.block_on(supervisor.event(&payload)).unwrap())
    });
    runtime.block_on(supervisor.shutdown());
    report.timing("supervisor library: tool call round trip", elapsed, "");
}

fn gateway(report: &Report, sandbox: &Sandbox) {
    let (gateway, client) = (Gateway::start(sandbox), Sandbox::new());
    let remote_prompt = |session: &str, run| {
        let mut hook = gateway.command_of(&client, &["hook"]);
        let (elapsed, reply) =
            measure::process(&mut hook, &client.session(session).prompt(&corpus::prompt(run)));
        (elapsed, reply.contains("context"))
    };
    let (mut local, mut remote) = (Vec::new(), Vec::new());
    for run in (0..RUNS).map(|run| 2 * run) {
        local.push(
            hooks::hook(sandbox, &sandbox.session(&format!("local {run}")).prompt(&corpus::prompt(run))).0,
        );
        remote.push(remote_prompt(&format!("remote {run}"), run).0);
    }
    let [local, remote] = [local, remote].map(|times| Samples::from_iter(times).median());
    report.timing(
        "what the gateway adds to a prompt hook on loopback",
        remote.saturating_sub(local),
        "< 2 ms",
    );

    let search = |run| gateway.get("/search", &[("q", &corpus::prompt(run))]);
    let (elapsed, errors) = measure::timed(|| {
        thread::scope(|scope| {
            let clients =
                [(); CLIENTS].map(|()| scope.spawn(|| (0..50).filter(|&run| search(run).is_err()).count()));
            clients.into_iter().map(|client| client.join().unwrap()).sum::<usize>()
        })
    });
    let outcome = format!("{errors} errors, {} a search", readable(elapsed / (CLIENTS as u32 * 50)));
    report.row(&[&format!("gateway: {CLIENTS} clients at once, 50 searches each"), &outcome, "no error"]);

    let write_and_search = |number| {
        gateway.remember(&json!({"text": corpus::memory(100_000 + number)})).unwrap();
        measure::timed(|| search(number).unwrap()).0
    };
    let searches = thread::scope(|scope| {
        let clients: Vec<_> =
            (0..WRITERS).map(|number| scope.spawn(move || write_and_search(number))).collect();
        Samples::from_iter(clients.into_iter().map(|client| client.join().unwrap()))
    });
    report.timing(
        &format!("gateway: a search, while {WRITERS} clients each write and search"),
        searches.median(),
        "",
    );
}

fn hosted_hook(report: &Report, sandbox: &Sandbox) {
    let command = json!([python(), "-c", HOOK]);
    let call = || sandbox.session("hosted").shell_call("npm publish");
    let with = |mode: &str, runs| -> Duration {
        sandbox.configure(&format!(
            "[[hook]]\ncommand = {command}\nevents = [\"tool_call\"]\nmode = \"{mode}\""
        ));
        median(runs, |_| {
            let (elapsed, reply) = hooks::hook(sandbox, &call());
            assert!(reply.contains("Push a tag"), "{reply}");
            elapsed
        })
    };
    let without = median(RUNS, |_| hooks::hook(sandbox, &call()).0);
    let warm = with("persistent", RUNS);
    report.timing("what a warm Python hook adds to `tenter hook`", warm.saturating_sub(without), "< 1 ms");
    let one_shot = with("oneshot", 21);
    report.timing("the same hook, run one-shot", one_shot.saturating_sub(without), "");

    let script = "cat >/dev/null; echo 'Push a tag' >&2; exit 2";
    sandbox.configure(&format!(
        "[[hook]]\ndialect = 'claude'\ncommand = {}\nevents = ['tool_call']",
        json!(script)
    ));
    let alone = median(RUNS, |_| {
        measure::process(
            sandbox.program("/bin/sh").args(["-c", "cat >/dev/null; echo 'Push a tag'"]),
            &call(),
        )
        .0
    });
    let hosted = median(RUNS, |_| {
        let (elapsed, reply) = hooks::hook(sandbox, &call());
        assert!(reply.contains("Push a tag"), "{reply}");
        elapsed
    });
    report.timing(
        "what hosting adds to a script of Claude Code's",
        hosted.saturating_sub(without + alone),
        "< 2 ms",
    );
}
