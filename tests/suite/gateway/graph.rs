//! `GET /graph`: the links that capture knows, as far as a token may read them.

use std::fs;

use serde_json::{Value, json};

use super::rig::{Client, Listening, other_project, token, token_for_another};
use crate::support::Sandbox;

/// Each link as `FROM KIND TO`, by the nodes' labels, and with its count if it has one.
fn links(graph: &Value) -> Vec<String> {
    let label = |id: &Value| {
        let node = graph["nodes"].as_array().unwrap().iter().find(|node| node["id"] == *id);
        node.expect("a link ends in a node")["label"].as_str().unwrap()
    };
    let line = |link: &Value| {
        let count = link.get("count").map(|count| format!(" {count}")).unwrap_or_default();
        format!("{} {} {}{count}", label(&link["from"]), link["kind"].as_str().unwrap(), label(&link["to"]))
    };
    graph["links"].as_array().unwrap_or_else(|| panic!("{graph}")).iter().map(line).collect()
}

#[track_caller]
fn assert_links(graph: &Value, expected: &[&str]) {
    let links = links(graph);
    for link in expected {
        assert!(links.iter().any(|found| found == link), "no {link:?} in {links:#?}");
    }
}

/// The events of a turn that edits these files.
fn turn(sandbox: &Sandbox, session: &str, prompt: &str, files: &[&str]) -> Vec<Value> {
    let session = sandbox.session(session);
    let edit = |file: &&str| {
        let input = json!({"path": sandbox.project.join(file), "new_text": "edited"});
        let id = fastrand::u64(..).to_string();
        session.event("tool_result", json!({"tool_result": {"id": id, "name": "editor", "input": input}}))
    };
    [session.prompt(prompt)]
        .into_iter()
        .chain(files.iter().map(edit))
        .chain([session.answer("Done.")])
        .collect()
}

fn live(host: &Sandbox, events: &[Value]) {
    let mut worker = host.worker();
    events.iter().for_each(|event| _ = worker.event(event));
}

fn id_of(host: &Sandbox, text: &str) -> String {
    let found = host.export().into_iter().find(|memory| memory["text"].as_str().unwrap().starts_with(text));
    found.unwrap()["id"].as_str().unwrap().to_owned()
}

#[test]
fn it_links_turns_files_lessons_rules_and_replacements() {
    let host = Sandbox::new();
    let mut cart = turn(&host, "one", "Cache the cart", &["src/cart.rs", "tests/cart.rs"]);
    let session = host.session("one");
    let runs = [
        session.shell_result("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5433", false),
        session.shell_result("docker compose up -d db", "started", true),
        session.shell_result("npm test", "12 passed", true),
    ];
    cart.splice(1..1, runs);
    live(&host, &cart);
    live(&host, &turn(&host, "two", "Round the total", &["src/cart.rs", "tests/cart.rs", "src/money.rs"]));
    live(
        &host,
        &turn(&host, "three", "Tidy the docs. From now on, always use British spelling.", &["README.md"]),
    );
    host.run(&["remember", "Carts last a day."]);
    host.run(&["remember", "Carts last a week.", "--replaces", &id_of(&host, "Carts last a day")]);
    host.run(&["remember", "Carts last a month.", "--replaces", &id_of(&host, "Carts last a week")]);
    let (gateway, token) = (Listening::gateway(&host), token(&host, &[]));
    let graph = |query: &str| gateway.http(&format!("GET /graph?{query}"), &token, "").1;
    let is_learnt =
        |graph: &Value| links(graph).iter().any(|link| link.ends_with("learnt_in Cache the cart"));
    let is_stated = |graph: &Value| links(graph).iter().any(|link| link.contains("spelling. stated "));
    let chain = [
        "Carts last a day. replaced_by Carts last a week.",
        "Carts last a week. replaced_by Carts last a month.",
    ];

    let file = graph("file=src/cart.rs");
    assert_links(
        &file,
        &[
            "Cache the cart changed src/cart.rs",
            "Round the total changed src/cart.rs",
            "Round the total in_session two",
            "src/cart.rs changes_with tests/cart.rs 2",
            "src/cart.rs changes_with src/money.rs 1",
        ],
    );
    assert!(is_learnt(&file) && !file.to_string().contains("README") && file["more"] == false);
    assert_links(&graph("file=money.rs"), &["src/money.rs changes_with src/cart.rs 1"]);
    // What the limit leaves out is still counted.
    let latest = graph("file=src/cart.rs&limit=1");
    assert_links(&latest, &["src/cart.rs changes_with tests/cart.rs 2"]);
    assert!(latest["more"] == true && !latest.to_string().contains("Cache the cart"));

    assert!(is_learnt(&graph("session=one")) && !graph("session=one").to_string().contains("money"));
    assert!(is_learnt(&graph(&format!("memory={}", id_of(&host, "This failed")))));
    assert!(is_stated(&graph(&format!(
        "memory={}",
        host.json(&["list", "--kind", "rule"])[0]["id"].as_str().unwrap()
    ))));
    let around_turn = graph(&format!("memory={:.8}", id_of(&host, "Cache the cart")));
    assert_links(&around_turn, &["Round the total changed src/cart.rs"]);
    assert_eq!(around_turn["nodes"][0]["label"], "Cache the cart");
    for note in ["Carts last a day", "Carts last a month"] {
        assert_eq!(links(&graph(&format!("memory={}", id_of(&host, note)))).len(), chain.len());
    }
    let all = graph("");
    assert_links(&all, &chain);
    assert!(is_learnt(&all) && is_stated(&all));
    assert_eq!(graph("since=2999-01-01")["nodes"], json!([]));

    host.run(&["forget", "--yes", &id_of(&host, "Round the total")]);
    assert!(!graph("").to_string().contains("money"));
    for (query, status) in
        [("file=a&session=b", 400), ("memory=xyz", 400), ("memory=00000000", 404), ("file=none", 200)]
    {
        assert_eq!(gateway.http(&format!("GET /graph?{query}"), &token, "").0, status, "{query}");
    }
}

#[test]
fn it_tells_a_token_nothing_of_what_that_cannot_read() {
    let host = Sandbox::new();
    live(
        &host,
        &turn(&host, "quux-talks", "Draft the quux offer", &["src/cart.rs", "src/money.rs", "quux.md"]),
    );
    let (_, elsewhere) = other_project(&host, "Payroll knows of quux.");
    host.run(&["remember", "Offers are public."]);
    host.run(&["remember", "--global", "Not that for quux.", "--replaces", &id_of(&host, "Offers")]);
    let gateway = Listening::gateway(&host);
    let ci = Client::new(&gateway.url, &token_for_another(&host, &["--name", "ci"]));
    for event in turn(&ci.sandbox, "nightly", "Format the code", &["src/cart.rs", "src/money.rs"]) {
        ci.hook(&event);
    }
    let graph = |query: &str| gateway.http(&format!("GET /graph?{query}"), &ci.token, "");

    let (own, note) =
        (format!("memory={}", id_of(&host, "Format")), format!("memory={}", id_of(&host, "Offers")));
    for query in
        ["", "file=cart.rs", "file=cart.rs&limit=1", "file=quux.md", "session=quux-talks", &own, &note]
    {
        let (status, graph) = graph(query);
        assert!(
            status == 200 && graph["more"] == false && !graph.to_string().contains("quux"),
            "{query}: {graph}"
        );
    }
    assert_links(&graph("file=cart.rs").1, &["src/cart.rs changes_with src/money.rs 1"]);
    assert_eq!(graph("file=quux.md"), graph("file=unknown.md"));
    for id in [&id_of(&host, "Draft"), elsewhere["id"].as_str().unwrap()] {
        assert_eq!(graph(&format!("memory={id}")).0, 404);
    }
    assert_eq!(graph("project=payroll").0, 403);
    assert_eq!(gateway.http("GET /graph", "wrong", "").0, 401);

    host.configure(&format!("[[project]]\npath = {:?}\nshare_turns = true", host.project));
    assert_links(&graph("file=cart.rs").1, &["src/cart.rs changes_with src/money.rs 2"]);
}

#[test]
fn it_stays_small_and_leaves_out_what_is_hidden() {
    let host = Sandbox::new();
    let row = |number: usize| {
        let changed: Vec<_> =
            (0..60).map(|file| format!("src/{number}/{file}.rs")).chain(["zone.rs".into()]).collect();
        let (id, time) = (format!("{number:032x}"), jiff::Timestamp::from_second(number as i64).unwrap());
        let turn = json!({
            "id": id, "kind": "turn", "text": format!("Sweep {number}"), "time": time, "project": "shop",
            "session": "sweeps", "changed": changed, "hidden": number > 120,
        });
        format!("{turn}\n")
    };
    fs::write(host.project.join("turns.jsonl"), (1..=330).map(row).collect::<String>()).unwrap();
    host.run(&["import", "turns.jsonl"]);
    let gateway = Listening::gateway(&host);
    let graph = gateway.http("GET /graph?file=zone.rs&limit=999999", &token(&host, &["--all"]), "").1;
    let links = links(&graph);
    assert_eq!(links.iter().filter(|link| link.ends_with("changed zone.rs")).count(), 100);
    assert_eq!((links.len(), &graph["more"]), (100 * 21, &json!(true)));
    assert_eq!(graph["nodes"][0]["label"], "Sweep 120");
}
