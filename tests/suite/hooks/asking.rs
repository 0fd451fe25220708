use super::*;

fn question(op: &str, params: Value) -> Value {
    json!({"ask": {"op": op, "params": params}})
}

fn answer(sandbox: &Sandbox, op: &str, params: Value) -> Value {
    obey(sandbox, question(op, params))["answer"].take()
}

#[test]
fn a_child_remembers_and_recalls_as_an_agent() {
    let sandbox = hosting(PATIENT);
    let note = answer(&sandbox, "remember", json!({"text": "The linter is called ruff."}));
    assert_eq!(note["result"]["author"], "agent", "{note}");

    let recalled = answer(&sandbox, "recall", json!({"query": "ruff linter"}));
    assert_eq!(recalled["result"]["memories"][0]["id"], note["result"]["id"]);
    assert_eq!(sandbox.export().len(), 1);
}

#[test]
fn a_child_is_held_to_its_project() {
    let sandbox = hosting(PATIENT);
    let other = sandbox.folder("other");
    let foreign =
        sandbox.json(&["--project", other.to_str().unwrap(), "remember", "The vault is in Zurich."]);

    let scope = json!({"project": null, "reach": "everything", "author": "person"});
    let order =
        json!({"ask": {"op": "recall", "params": {"query": "vault Zurich", "cwd": other}, "scope": scope}});
    assert_eq!(obey(&sandbox, order)["answer"]["result"]["memories"], json!([]));
    assert_eq!(answer(&sandbox, "show", json!({"id": foreign["id"], "cwd": other}))["code"], "not_found");
    assert_eq!(answer(&sandbox, "projects", json!({}))["code"], "unknown_operation");
}

#[test]
fn a_child_obeys_the_memory_setting_of_each_session() {
    let sandbox = hosting(PATIENT);
    assert_eq!(answer(&sandbox, "remember", json!({"text": "kept"}))["ok"], true);

    let call = ordering(&sandbox, question("remember", json!({"text": "private"}))).to_string();
    let reply = stdout_of(feed(sandbox.command(&["hook"]).env("TENTER_MEMORY", "off"), call.as_bytes()));
    assert_eq!(seen(&serde_json::from_str(&reply).unwrap())["answer"]["code"], "memory_off");

    assert_eq!(answer(&sandbox, "remember", json!({"text": "also kept"}))["ok"], true);
    assert_eq!(sandbox.export().len(), 2);
}
