use serde_json::json;

use crate::support::{Sandbox, Worker};

#[test]
fn a_turn_comes_back_when_a_later_session_asks_in_other_words() {
    let sandbox = Sandbox::new();
    let (first, mut worker) = (sandbox.session("first"), sandbox.worker());
    worker.event(&first.prompt("How do we ship a release to production?"));
    worker.event(&first.answer("Tag the commit, let staging soak for an hour, then run ./promote.sh."));
    assert!(worker.finish().1.success());

    let (second, mut worker) = (sandbox.session("second"), sandbox.worker());
    let control = worker.event(&second.prompt("what are the steps for deploying a new version?"));
    assert!(control["context"].as_str().is_some_and(|context| context.contains("promote.sh")), "{control}");
    assert_eq!(worker.event(&second.prompt("what is the tallest mountain in Peru?")), json!({}));
}

#[test]
fn the_same_frame_gets_the_same_answer() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    worker.operation("remember", json!({"text": "Invoices are rendered with Typst"}));
    let frame = json!({"id": "once", "payload": sandbox.session("s").prompt("how are invoices rendered?")});
    worker.write(format!("{frame}\n{frame}\n").as_bytes());
    let (first, second) = (worker.read().unwrap(), worker.read().unwrap());
    assert!(first.to_string().contains("Typst"));
    assert_eq!(first, second);
}

#[test]
fn operations_are_held_to_the_project_of_their_folder() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    let other = sandbox.folder("other");
    let note = worker.operation("remember", json!({"text": "The queue is RabbitMQ", "cwd": other}));
    assert_eq!(
        worker.operation("recall", json!({"query": "queue", "cwd": other}))["memories"][0]["id"],
        note["id"]
    );
    assert_eq!(worker.operation("recall", json!({"query": "queue"}))["memories"], json!([]));
    let everything = json!({"project": null, "reach": "everything", "author": "person"});
    let reply = worker.request(json!({"op": "show", "params": {"id": note["id"]}, "scope": everything}));
    assert_eq!(reply["code"], "not_found");
}

#[test]
fn with_memory_off_nothing_is_recorded_and_no_owner_starts() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("s");
    let mut worker = Worker::spawn(sandbox.command(&["worker"]).env("TENTER_MEMORY", "off"));
    worker.event(&session.prompt("the merger with Contoso"));
    worker.event(&session.answer("is confidential"));
    assert_eq!(
        worker.request(json!({"op": "remember", "params": {"text": "Contoso"}}))["code"],
        "memory_off"
    );
    assert_eq!(worker.event(&session.shell_call("git push --force origin main"))["review"], true);
    assert_eq!(sandbox.json(&["status"])["owner_pid"], json!(null));
    assert_eq!(sandbox.files_holding("Contoso"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn the_log_holds_no_prompt_text() {
    let sandbox = Sandbox::new();
    let mut worker = sandbox.worker();
    worker.event(&sandbox.session("s").prompt("zebra crossing"));
    worker.write(b"{\"id\":1,\"payload\":zebra}\n");
    worker.finish();
    let log = std::fs::read_to_string(sandbox.home.join("tenter.log")).unwrap();
    assert!(log.contains("became the owner") && !log.contains("zebra"), "{log}");
}
