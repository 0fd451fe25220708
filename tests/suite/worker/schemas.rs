use std::{env, fs, path::PathBuf};

use jsonschema::Validator;
use serde_json::json;

use crate::support::Sandbox;

fn schema_file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("schemas").join(name)
}

fn validator(name: &str) -> Validator {
    jsonschema::validator_for(&serde_json::from_slice(&fs::read(schema_file(name)).unwrap()).unwrap())
        .unwrap()
}

#[test]
fn the_schemas_match_the_types() {
    for (name, schema) in tenter::protocol::schemas() {
        let current = format!("{:#}\n", schema.as_value());
        if env::var_os("BLESS").is_some() {
            fs::write(schema_file(name), &current).unwrap();
        }
        let stored = fs::read_to_string(schema_file(name)).unwrap();
        assert!(stored == current, "schemas/{name} is stale; run `BLESS=1 cargo test schemas`");
    }
}

#[test]
fn real_requests_and_replies_fit_the_schemas() {
    let (requests, replies) = (validator("request.json"), validator("reply.json"));
    let sandbox = Sandbox::new();
    let (session, mut worker) = (sandbox.session("s"), sandbox.worker());
    let id = "0123456789abcdef0123456789abcdef";
    for mut frame in [
        json!({"op": "hello", "params": {"protocol": 1}}),
        json!({"op": "remember", "params": {"text": "Invoices are rendered with Typst", "id": id}}),
        json!({"payload": session.prompt("how are invoices rendered?")}),
        json!({"payload": session.shell_call("git push --force")}),
        json!({"payload": session.shell_result("ls", "", true)}),
        json!({"payload": session.answer("With Typst.")}),
        json!({"op": "recall", "params": {"query": "invoices", "explain": true, "cwd": sandbox.project}}),
        json!({"op": "list", "params": {"limit": 1}}),
        json!({"op": "pin", "params": {"id": id, "pinned": true}}),
        json!({"op": "forget", "params": {"ids": [id]}}),
        json!({"op": "show", "params": {"id": "ffffffff"}}),
    ] {
        let reply = worker.request(frame.clone());
        frame["id"] = reply["id"].clone();
        assert!(requests.is_valid(&frame), "{frame}");
        assert!(replies.is_valid(&reply), "{reply}");
    }
    assert!(!requests.is_valid(&json!({"id": 1, "op": "recall", "params": {}})));
    let with_null = json!({"exitCode": 0, "stdout": "", "stderr": "", "parsedJson": {"context": null}});
    assert!(!replies.is_valid(&json!({"id": 1, "ok": true, "result": with_null})));
}
