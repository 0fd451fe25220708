use serde_json::{Value, json};
use tenter::protocol::MAX_FRAME_BYTES;

use crate::support::{Sandbox, feed, stdout_of};

const UNKNOWN_EVENT: &str = r#"{"hookName":"coffee_break","newField":[1]}"#;

/// Pipes the bytes through a worker, and returns its lines.
fn lines_for(input: &[u8]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let output = feed(sandbox.command(&["worker"]).env("TENTER_MEMORY", "off"), input);
    stdout_of(output).lines().map(str::to_owned).collect()
}

fn replies_to(input: &[u8]) -> Vec<Value> {
    lines_for(input).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn event(id: &str) -> String {
    format!(r#"{{"id":{id},"payload":{UNKNOWN_EVENT},"extra":true}}"#)
}

#[test]
fn ids_come_back_as_they_came_and_in_order() {
    let ids = [r#""a""#, "7", "1.50", "-3", "123456789012345678901234567890", r#""\u00e9""#];
    let lines = lines_for(ids.map(event).join("\n").as_bytes());
    let result = r#"{"exitCode":0,"stdout":"","stderr":"","parsedJson":{}}"#;
    assert_eq!(lines, ids.map(|id| format!(r#"{{"id":{id},"ok":true,"result":{result}}}"#)));
}

#[test]
fn untidy_input_is_ordinary() {
    let cut_emoji =
        r#"{"id":3,"payload":{"hookName":"prompt_submit","userPromptSubmit":{"prompt":"\ud83d x \ude00"}}}"#;
    let input = format!("\u{feff}{}\r\n\r\n  \n{}\n{cut_emoji}\n{}", event("1"), event("2"), event("4"));
    let outcomes: Vec<_> =
        replies_to(input.as_bytes()).iter().map(|reply| json!([reply["id"], reply["ok"]])).collect();
    assert_eq!(json!(outcomes), json!([[1, true], [2, true], [3, true], [4, true]]));
}

#[test]
fn a_bad_line_is_refused_with_its_id_and_the_worker_goes_on() {
    let padding = "x".repeat(MAX_FRAME_BYTES);
    let cases = [
        ("not json".to_owned(), json!(null), "invalid_json"),
        ("[1,2]".to_owned(), json!(null), "invalid_frame"),
        (r#"{"id":"cut","payload":{"hookName":"#.to_owned(), json!("cut"), "invalid_json"),
        (r#"{"payload":{"id":"inner" oops},"id":"last"}"#.to_owned(), json!("last"), "invalid_json"),
        (r#"{"id":5}"#.to_owned(), json!(5), "invalid_frame"),
        (r#"{"id":{},"op":"list"}"#.to_owned(), json!(null), "invalid_frame"),
        (r#"{"id":6,"op":"dance"}"#.to_owned(), json!(6), "unknown_operation"),
        (r#"{"id":7,"op":"recall","params":{"query":7}}"#.to_owned(), json!(7), "invalid_params"),
        (r#"{"id":8,"op":"list","params":{"cwd":"relative"}}"#.to_owned(), json!(8), "invalid_params"),
        (r#"{"id":9,"op":"stop"}"#.to_owned(), json!(9), "unknown_operation"),
        (format!(r#"{{"id":"deep","payload":{}}}"#, "[".repeat(500_000)), json!("deep"), "invalid_json"),
        (format!(r#"{{"id":"wide","payload":[{}0]}}"#, "0,".repeat(1 << 20)), json!("wide"), "too_large"),
        (format!(r#"{{"id":"text","op":"\"{}"}}"#, "0,".repeat(1 << 20)), json!("text"), "unknown_operation"),
        (format!(r#"{{"id":"big","payload":"{padding}"}}"#), json!("big"), "too_large"),
        (format!(r#"{{"payload":"{padding}", "id": 12}}"#), json!(12), "too_large"),
    ];
    let input: String = cases.iter().map(|(line, ..)| format!("{line}\n")).collect();
    let replies = replies_to(format!("{input}{}", event("0")).as_bytes());
    assert_eq!(replies.len(), cases.len() + 1);
    for ((_, id, code), reply) in cases.iter().zip(&replies) {
        assert_eq!(json!([reply["id"], reply["ok"], reply["code"]]), json!([id, false, code]), "{reply}");
        assert!(reply["error"].as_str().unwrap().len() > 10);
    }
    assert_eq!(replies[cases.len()]["ok"], true);
}

#[test]
fn hello_is_answered_once() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    let welcome = worker.operation("hello", json!({"protocol": 1}));
    assert_eq!(welcome, json!({"protocol": 1, "version": env!("CARGO_PKG_VERSION"), "pid": worker.pid()}));
    assert_eq!(worker.request(json!({"op": "hello"}))["code"], "duplicate_hello");
    assert!(worker.finish().1.success());
}

#[test]
fn another_protocol_ends_the_channel() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    let reply = worker.request(json!({"op": "hello", "params": {"protocol": 99}}));
    assert_eq!(reply["code"], "wrong_protocol");
    assert!(reply["error"].as_str().unwrap().contains("reinstall"));
    assert_eq!(worker.read(), None);
    assert_eq!(worker.finish().1.code(), Some(2));
}

#[test]
fn a_bare_payload_gets_bare_control() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "Invoices are rendered with Typst"]);
    let prompt = sandbox.session("s").prompt("how are invoices rendered?").to_string();
    let control: Value =
        serde_json::from_str(&stdout_of(feed(&mut sandbox.command(&["worker"]), prompt.as_bytes()))).unwrap();
    assert!(control["context"].as_str().unwrap().contains("Typst"));
}
