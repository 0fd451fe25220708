//! `tenter replay`, and the fixtures that ship.

mod recording;

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::{
    supervisor::wait_for_end,
    support::{Sandbox, eventually, signal, stdout_of},
};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

fn write(sandbox: &Sandbox, lines: &[Value]) -> PathBuf {
    let file = sandbox.project.join("fixture.jsonl");
    fs::write(&file, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    file
}

fn shell_step(command: &str) -> Value {
    json!({"payload": {"hookName": "tool_call", "tool_call": {"name": "run_commands", "input": {"commands": [command]}}}})
}

fn script_hook(script: &str) -> Value {
    let command = format!("command = {}", json!(["sh", "-c", script]));
    json!({"config": ["[[hook]]", command, "events = ['tool_call']", "mode = 'oneshot'", "timeout_ms = 60000"]})
}

/// Replays `fixture.jsonl`, with its scratch folders in the sandbox's `tmp`.
fn replay(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(&["replay", "fixture.jsonl"]);
    command.env("TMPDIR", sandbox.folder("tmp"));
    command
}

/// What a replay that must fail prints.
#[track_caller]
fn failure(sandbox: &Sandbox, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1), "{printed}");
    assert_eq!(fs::read_dir(sandbox.folder("tmp")).unwrap().count(), 0);
    printed
}

#[test]
fn every_fixture_passes_and_checks_each_step() {
    let files: Vec<_> =
        glob::glob(&format!("{}/*.jsonl", glob::Pattern::escape(FIXTURES))).unwrap().flatten().collect();
    let output = Sandbox::new().command(&["replay", "--json"]).args(&files).output().unwrap();
    let verdicts: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(verdicts.len() == files.len() && files.len() >= 5);
    for verdict in verdicts {
        assert_eq!((&verdict["failures"], &verdict["unchecked"]), (&json!([]), &json!(0)), "{verdict}");
    }
}

#[test]
fn the_tour_shows_a_recall_and_touches_neither_the_store_nor_a_gateway() {
    let sandbox = Sandbox::new();
    let gateway = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = sandbox.command(&["replay", &format!("{FIXTURES}/tour.jsonl")]);
    command
        .env("TENTER_URL", format!("http://{}", gateway.local_addr().unwrap()))
        .env("TENTER_TOKEN", "token");
    let story = stdout_of(command.env("TENTER_MEMORY", "off").output().unwrap());

    let (monday, thursday) = story.split_once("Thursday").unwrap();
    assert!(monday.contains("stores 1 memory"), "{story}");
    assert!(thursday.contains("idempotency key") && thursday.contains("asks the user first"), "{story}");
    assert!(!sandbox.home.exists());
    gateway.set_nonblocking(true).unwrap();
    gateway.accept().unwrap_err();
}

#[test]
fn a_wrong_expectation_shows_a_diff_and_blessing_mends_only_that_line() {
    let sandbox = Sandbox::new();
    let mut step = shell_step("ls");
    step["expect"] = json!({"cancel": true});
    let file = sandbox.project.join("fixture.jsonl");
    fs::write(&file, format!("\u{feff}{{ \"note\": \"kept\" }}\r\n\r\n{step}")).unwrap();

    let printed = failure(&sandbox, &mut replay(&sandbox));
    assert!(
        printed.contains("fixture.jsonl: line 3") && printed.contains("-  \"cancel\": true"),
        "{printed}"
    );

    stdout_of(replay(&sandbox).arg("--bless").output().unwrap());
    step["expect"] = json!({});
    assert_eq!(fs::read_to_string(&file).unwrap(), format!("{{ \"note\": \"kept\" }}\r\n\r\n{step}"));
    stdout_of(replay(&sandbox).output().unwrap());
}

#[test]
fn answers_that_differ_between_the_paths_are_never_blessed() {
    let sandbox = Sandbox::new();
    let file =
        write(&sandbox, &[script_hook(r#"echo "{\"cancel\":true,\"reason\":\"$$\"}""#), shell_step("ls")]);
    assert!(failure(&sandbox, replay(&sandbox).arg("--bless")).contains("+++ one-shot path"));
    assert!(!fs::read_to_string(file).unwrap().contains("expect"));
}

#[test]
fn scratch_paths_and_a_hooks_notes_are_the_same_in_every_run() {
    let sandbox = Sandbox::new();
    let config = format!(
        "[[hook]]\ncommand = ['python3', '-c', '''{}''']\nevents = ['tool_call']\ntimeout_ms = 60000",
        r#"
import json, os
event = json.loads(input())
print(json.dumps({"id": 1, "op": "remember", "params": {"text": "A call was made."}}))
input()
print(json.dumps({"id": event["id"], "ok": True, "result": {"cancel": True, "reason": os.getcwd()}}))
"#
    );
    let file = write(&sandbox, &[json!({ "config": config }), shell_step("ls"), json!({"op": "list"})]);
    stdout_of(replay(&sandbox).arg("--bless").output().unwrap());
    let blessed = fs::read_to_string(file).unwrap();
    assert!(
        blessed.contains(r#""reason":"{{project}}""#) && blessed.contains(r#""author":"agent""#),
        "{blessed}"
    );
}

#[test]
fn a_broken_fixture_is_refused_with_its_line_and_the_cause() {
    let sandbox = Sandbox::new();
    let step = shell_step("ls");
    for (text, words) in [
        (String::new(), "has no line with a `payload`"),
        (format!("{step}\n{{\"payload\":"), "line 2: this is not valid JSON"),
        (
            format!("{{\"confg\":\"\"}}\n{step}"),
            "line 1: this is no step, note or set-up: unknown field `confg`",
        ),
        (r#"{"op":"list","expected":{}}"#.to_owned(), "line 1: unknown field `expected`"),
        (
            format!("{step}\n{{\"config\":\"[[hook]]\"}}"),
            "line 2: {{tenter}}/config.toml, line 1: missing field",
        ),
        (format!("{{\"files\":{{\"../../x\":\"\"}}}}\n{step}"), "line 1: the file ../../x is outside"),
        (format!("{{\"config\":{{\"from\":\"gone.toml\"}}}}\n{step}"), "line 1: gone.toml can't be read"),
        (
            r#"{"payload":{"hookName":"agent_start","taskId":7}}"#.to_owned(),
            "does not fit schemas/request.json",
        ),
    ] {
        fs::write(sandbox.project.join("fixture.jsonl"), text).unwrap();
        let printed = failure(&sandbox, &mut replay(&sandbox));
        assert!(printed.contains(words), "{printed}");
    }
}

#[test]
fn a_fixture_or_a_text_past_a_limit_is_refused_and_never_blessed() {
    let sandbox = Sandbox::new();
    let fixture = write(&sandbox, &[json!({"config": {"from": "huge"}}), shell_step("ls")]);
    for file in [sandbox.project.join("huge"), fixture.clone()] {
        fs::File::create(&file).unwrap().set_len(300 << 20).unwrap();
        let printed = failure(&sandbox, replay(&sandbox).arg("--bless"));
        assert!(printed.contains("limit of 32 MiB"), "{printed}");
        assert_eq!(fs::metadata(file).unwrap().len(), 300 << 20);
    }
    fs::write(fixture, "{}\n".repeat(100_001)).unwrap();
    assert!(failure(&sandbox, &mut replay(&sandbox)).contains("more than 100000 lines"));
}

#[test]
fn an_interrupted_replay_leaves_nothing_running() {
    for ending in [Signal::SIGINT, Signal::SIGKILL] {
        let sandbox = Sandbox::new();
        let log = sandbox.project.join("pids.log");
        // Its input comes only once its watchdog runs.
        let script = format!("read event; echo $$ $PPID > '{}'; exec sleep 600", log.display());
        write(&sandbox, &[script_hook(&script), shell_step("ls")]);
        let mut replaying = replay(&sandbox).stdout(Stdio::null()).spawn().unwrap();
        let pids = || fs::read_to_string(&log).unwrap_or_default();
        eventually("the hook runs", || pids().ends_with('\n'));
        signal(replaying.id(), ending);

        assert!(!replaying.wait().unwrap().success());
        pids().split_whitespace().for_each(|pid| wait_for_end(pid.parse().unwrap()));
        assert!(ending == Signal::SIGKILL || fs::read_dir(sandbox.folder("tmp")).unwrap().count() == 0);
    }
}
