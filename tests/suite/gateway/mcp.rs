//! `POST /mcp`. `tests/interop` has the official client.

use serde_json::{Value, json};

use super::rig::{Listening, other_project, request, status, stored, token, token_for_another};
use crate::support::Sandbox;

fn post(gateway: &Listening, query: &str, token: &str, method: &str, params: Value) -> String {
    let headers = format!(
        "Host: memory.example.com\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\n"
    );
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    gateway.raw(request(&format!("POST /mcp{query}"), &headers, &message.to_string()).as_bytes())
}

/// What the model reads, with an error as `Err`.
fn call(
    gateway: &Listening,
    query: &str,
    token: &str,
    tool: &str,
    arguments: Value,
) -> Result<String, String> {
    let response = post(gateway, query, token, "tools/call", json!({"name": tool, "arguments": arguments}));
    let reply: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
    let text = reply["result"]["content"][0]["text"].as_str().unwrap().to_owned();
    if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
}

#[test]
fn any_gateway_serves_any_call_as_an_agent_of_the_tokens_holder() {
    let host = Sandbox::new();
    let (one, other) = (Listening::gateway(&host), Listening::gateway(&host));
    let bot = token_for_another(&host, &["--name", "bot"]);
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "any", "version": "1"}});
    let greeting = post(&one, "", &bot, "initialize", hello);
    assert!(greeting.contains(r#""name":"tenter""#) && !greeting.contains("mcp-session-id"), "{greeting}");

    let note = json!({"text": "Staging is at postgres://app:hunter2hunter2@db/shop"});
    call(&other, "", &bot, "remember", note).unwrap();
    let kept = &host.export()[0];
    assert_eq!((&kept["author"], &kept["holder"]), (&json!("agent"), &json!("bot")));
    let found = call(&one, "", &bot, "recall", json!({"query": "staging"})).unwrap();
    assert!(found.contains("Staging is at") && !found.contains("hunter2"), "{found}");
    call(&other, "", &bot, "forget", json!({"id": kept["id"]})).unwrap();
    assert_eq!(host.export()[0]["hidden"], true);
}

#[test]
fn the_token_and_the_url_choose_the_project() {
    let host = Sandbox::new();
    let (_, theirs) = other_project(&host, "Salaries are paid on the 25th.");
    host.run(&["remember", "--global", "Salaries are never discussed."]);
    let gateway = Listening::gateway(&host);
    let [own, all, reader] = [&[][..], &["--all"], &["--read-only"]].map(|rights| token(&host, rights));
    let recall = |query, token| call(&gateway, query, token, "recall", json!({"query": "salaries"}));

    assert_eq!(recall("", &own).unwrap(), "No memory matches.");
    assert!(call(&gateway, "", &own, "show", json!({"id": theirs["id"]})).is_err());
    assert!(recall("?project=payroll", &own).unwrap_err().contains("covers only"));
    assert!(recall("", &all).unwrap_err().contains("?project="));
    assert!(recall("?project=nothing", &all).unwrap_err().contains("no project"));
    let found = recall("?project=payroll", &all).unwrap();
    assert!(found.contains("25th") && found.contains("never discussed"), "{found}");
    assert!(call(&gateway, "", &reader, "remember", json!({"text": "x"})).unwrap_err().contains("read-only"));
    assert_eq!(stored(&host), [""; 0]);

    assert_eq!(status(&post(&gateway, "", "wrong", "tools/list", json!({}))), 401);
    assert_eq!(gateway.http("GET /mcp", &own, "").0, 405);
}
