//! A person who had a store of their own before they set a gateway.

use serde_json::json;

use super::rig::{Client, Listening, other_project, stored, texts, token, token_for_another};
use crate::support::{Sandbox, stdout_of};

/// With a pinned note, a hidden one and a turn here, a note in another project, and a global one.
fn newcomer(gateway: &Listening, token: &str) -> Client {
    let sandbox = Sandbox::embedded();
    sandbox.run(&["remember", "--pin", "Carts expire after a day."]);
    sandbox.run(&["remember", "--global", "Answer briefly."]);
    other_project(&sandbox, "Salaries are paid on the 25th.");
    let mut worker = sandbox.worker();
    let wrong = worker.operation("remember", json!({"text": "Carts never expire."}));
    worker.operation("forget", json!({"ids": [wrong["id"]]}));
    worker.event(&sandbox.session("one").prompt("Why is the cart slow?"));
    worker.event(&sandbox.session("one").answer("It had no index."));
    Client { sandbox, url: gateway.url.clone(), token: token.to_owned() }
}

fn is_told_by_a_prompt(client: &Client) -> bool {
    let prompt = json!({
        "hook_event_name": "UserPromptSubmit", "session_id": fastrand::u64(..).to_string(),
        "cwd": client.sandbox.project, "prompt": "thanks",
    });
    let mut hook = client.command(&["hook", "--agent", "claude"]);
    stdout_of(crate::support::feed(&mut hook, prompt.to_string().as_bytes())).contains("tenter join")
}

#[test]
fn a_newcomer_is_told_once_and_brings_this_projects_notes_along() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let client = newcomer(&gateway, &token_for_another(&host, &["--name", "new"]));
    assert!(is_told_by_a_prompt(&client) && !is_told_by_a_prompt(&client));
    assert!(client.command(&["list"]).output().unwrap().stderr.is_empty());
    assert!(client.run(&["status"]).contains("tenter join"));
    assert_eq!(stored(&host), [""; 0]);

    assert!(client.fail(&["join", "--all"]).contains("covers all projects"));
    assert!(client.run(&["join"]).starts_with("Imported 1 memory."));
    let [note] = &host.export()[..] else { panic!("not one memory") };
    assert_eq!((&note["holder"], &note["pinned"]), (&json!("new"), &json!(true)));
    assert!(!client.run(&["status"]).contains("tenter join"));

    assert!(client.run(&["join", "--history"]).contains("1 was already known"));
    assert_eq!(stored(&host), ["Carts expire after a day.", "Why is the cart slow?\n\nIt had no index."]);
    assert_eq!(client.sandbox.export().len(), 3);
}

#[test]
fn all_projects_come_along_but_for_those_whose_memory_is_off() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let client = newcomer(&gateway, &token(&host, &["--all"]));
    assert!(
        String::from_utf8(client.command(&["list"]).output().unwrap().stderr)
            .unwrap()
            .contains("tenter join")
    );
    client.sandbox.configure("[[project]]\npath = '~/payroll'\nmemory = 'off'");
    assert!(client.run(&["join", "--all"]).contains("1 was left out"));
    let all = gateway.http("GET /list", &client.token, "").1;
    assert_eq!(texts(&all), ["Answer briefly.", "Carts expire after a day."]);
    assert!(client.run(&["list"]).contains("Carts expire"));
}

#[test]
fn nobody_is_told_who_left_nothing_behind() {
    let host = Sandbox::embedded();
    host.run(&["remember", "Of the host."]);
    let gateway = Listening::gateway(&host);
    let fresh = Client::new(&gateway.url, &token(&host, &[]));
    assert!(!is_told_by_a_prompt(&fresh) && fresh.fail(&["join"]).contains("no memories of its own"));
    assert!(host.fail(&["join"]).contains("TENTER_URL"));
    assert!(!is_told_by_a_prompt(&Client { sandbox: host, ..fresh }));
}
