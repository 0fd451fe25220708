//! From an embedded store to a database, and back.

use std::fs;

use serde_json::{Value, json};

use crate::{
    gateway::rig::{Client, Listening, other_project, set_remote, stored, texts, token_for_another},
    support::{Sandbox, eventually, stdout_of},
};

/// An embedded store with every kind of memory, author and flag, and a client that has written to it.
fn used_store() -> (Sandbox, Client) {
    let old = Sandbox::embedded();
    set_remote(&old, &old.project, "acme/shop");
    let first = old.json(&["remember", "--pin", "Models are served with vLLM."]);
    old.run(&["remember", "--replaces", first["id"].as_str().unwrap(), "Models are served with SGLang."]);
    old.run(&["remember", "--global", "--pin", "Answer briefly."]);
    other_project(&old, "Salaries are paid on the 25th.");
    fs::write(
        old.project.join("lines.jsonl"),
        "{\"text\": \"A kept line.\"}\n{\"text\": \"A forgotten line.\"}",
    )
    .unwrap();
    old.run(&["import", "lines.jsonl"]);
    let doomed = old.export().into_iter().find(|memory| memory["text"] == "A forgotten line.").unwrap();
    old.run(&["forget", doomed["id"].as_str().unwrap()]);

    let (mut worker, session) = (old.worker(), old.session("one"));
    let hidden = worker.operation("remember", json!({"text": "An agent's mistake."}));
    worker.operation("forget", json!({"ids": [hidden["id"]]}));
    worker.event(&session.prompt("Always use pnpm in this repository. Run the tests."));
    worker.event(&session.shell_result("pytest", "ModuleNotFoundError: No module named 'shop'", false));
    worker.event(&session.shell_result("PYTHONPATH=src pytest", "3 passed", true));
    worker.event(&session.answer("They pass."));
    worker.finish();

    let mut gateway = Listening::gateway(&old);
    let ci = Client::new(&gateway.url, &token_for_another(&old, &["--name", "ci"]));
    let session = ci.sandbox.session("nightly");
    for event in [
        session.prompt("Why is the build slow?"),
        session.answer("It has no cache."),
        session.prompt("And the linker?"),
    ] {
        ci.hook(&event);
    }
    gateway.end();
    (old, ci)
}

fn migrate(old: &Sandbox, new: &Sandbox) -> Value {
    let output = old.command(&["migrate", "--json"]).env("TENTER_DATABASE_URL", &new.database().url).output();
    serde_json::from_str(&stdout_of(output.unwrap())).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_store_goes_to_a_database_and_comes_back_the_same() {
    let ((old, mut ci), new, back) = (used_store(), Sandbox::on_postgres(), Sandbox::embedded());
    let before = old.run(&["export", "--all"]);
    for part in
        ["lesson", "rule", "imported", "replaced_by", "hidden", "pinned", "holder", "global", "forgotten"]
    {
        assert!(before.contains(&format!("\"{part}\"")), "the store has no {part}");
    }
    let memories = before.lines().count() - 1;
    assert_eq!(migrate(&old, &new), json!({"added": memories, "known": 0, "forgotten": 0, "tokens": 1}));
    assert_eq!(migrate(&old, &new), json!({"added": 0, "known": memories, "forgotten": 0, "tokens": 0}));
    assert_eq!(old.run(&["export", "--all"]), before);
    let moved = new.run(&["export", "--all"]);
    assert_eq!(moved, before);

    fs::write(back.project.join("all.jsonl"), moved).unwrap();
    back.run(&["import", "all.jsonl"]);
    assert_eq!(back.run(&["export", "--all"]), before);

    // The client's token, its open turn, and what the store knew of the imported lines have all moved.
    let gateway = Listening::gateway(&new);
    ci.url.clone_from(&gateway.url);
    ci.hook(&ci.sandbox.session("nightly").answer("It is the slow one."));
    assert_eq!(
        texts(&gateway.http("GET /list?limit=1", &ci.token, "").1),
        ["And the linker?\n\nIt is the slow one."]
    );
    let again = gateway
        .http("POST /import", &ci.token, &fs::read_to_string(old.project.join("lines.jsonl")).unwrap())
        .1;
    assert_eq!([&again["added"], &again["known"], &again["forgotten"]], [0, 1, 1]);
    eventually("all is embedded", || gateway.http("GET /stats", &ci.token, "").1["backlog"] == 0);
    ci.recalls("Why is the build so slow?", "no cache");
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_second_move_revives_nothing_and_a_database_in_use_keeps_its_projects() {
    let ((old, ci), new) = (used_store(), Sandbox::on_postgres());
    new.run(&["remember", "Of the blog.", "--project", new.folder("blog").to_str().unwrap()]);
    set_remote(&new, &new.project, "acme/shop");
    new.run(&["remember", "Of the new shop."]);
    migrate(&old, &new);
    assert_eq!(stored(&new), [stored(&old), vec!["Of the new shop.".to_owned()]].concat());
    assert_eq!(new.json(&["projects"]).as_array().unwrap().len(), 4);

    new.run(&["forget", "--all", "--yes"]);
    new.run(&["token", "revoke", &ci.token]);
    old.run(&["remember", "A late note."]);
    let again = migrate(&old, &new);
    assert_eq!([&again["added"], &again["tokens"]], [1, 0]);
    assert_eq!(stored(&new), ["A late note."]);
    assert_eq!(new.json(&["token", "list"]), json!([]));

    assert!(old.fail(&["migrate"]).contains("TENTER_DATABASE_URL"));
    assert!(new.fail(&["migrate"]).contains("no store to move"));
}
