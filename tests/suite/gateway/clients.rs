use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use serde_json::{Value, json};

use super::rig::{Client, Listening, request, set_remote, stored, texts, token};
use crate::support::{Sandbox, Worker, eventually, stdout_of};

const NOTE: &str = "The staging database listens on port 6543, behind pgbouncer.";
const QUESTION: &str = "Which port does the staging database listen on?";

#[test]
fn a_hook_in_a_second_home_recalls_with_no_store_or_model_of_its_own() {
    let host = Sandbox::new();
    host.run(&["remember", NOTE]);
    // `remember` left an owner running, which the gateway then uses.
    let gateway = Listening::gateway(&host);
    let client = Client::new(&gateway.url, &token(&host, &[]));
    client.recalls(QUESTION, "6543");

    let mut worker = Worker::spawn(&mut client.command(&["worker"]));
    let found = worker.operation("recall", json!({"query": QUESTION, "cwd": client.sandbox.project}));
    assert!(texts(&found).contains(&NOTE));
    let status = client.status();
    assert_eq!((&status["gateway"], &status["owner_pid"]), (&json!(gateway.url), &Value::Null));
    assert!(!client.sandbox.models.exists());
    assert!(client.sandbox.files_holding("pgbouncer").is_empty());
}

#[test]
fn a_turn_arrives_redacted_with_its_branch_and_relative_paths() {
    let host = Sandbox::new();
    set_remote(&host, &host.project, "acme/shop");
    let gateway = Listening::gateway(&host);
    let client = Client::new(&gateway.url, &token(&host, &[]));
    let folder = &client.sandbox.project;
    set_remote(&client.sandbox, folder, "acme/shop");
    client.sandbox.git(folder, "checkout -qb retries");
    let session = client.sandbox.session("one");
    let edit =
        json!({"id": "1", "name": "editor", "input": {"path": folder.join("src/pay.rs")}, "output": "ok"});
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    client.hook(&session.prompt(&format!("Retry failed payments, and push with {secret}")));
    client.hook(&session.event("tool_result", json!({"tool_result": edit})));
    client.hook(&session.answer("Payments are now retried three times."));
    client.run(&["list"]);

    let turn = &host.export()[0];
    assert_eq!((&turn["branch"], &turn["files"]), (&json!("retries"), &json!(["src/pay.rs"])), "{turn}");
    assert!(!turn.to_string().contains(&secret));
}

#[test]
fn hosts_share_a_project_by_its_remote_and_never_by_its_path() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let all = token(&host, &["--all"]);
    let (one, other) = (Client::new(&gateway.url, &all), Client::new(&gateway.url, &all));
    let workspace = host.folder("workspace");
    let in_workspace = |client: &Client, arguments: &[&str]| {
        stdout_of(client.command(arguments).current_dir(&workspace).output().unwrap())
    };
    in_workspace(&one, &["remember", "only by path"]);
    assert!(in_workspace(&one, &["list"]).contains("only by path"));
    assert!(!in_workspace(&other, &["list"]).contains("only by path"));
    assert!(!host.run(&["list", "--project", workspace.to_str().unwrap()]).contains("only by path"));

    for client in [&one, &other] {
        set_remote(&client.sandbox, &client.sandbox.project, "acme/shop");
    }
    one.run(&["remember", "by remote"]);
    assert!(other.run(&["list"]).contains("by remote"));
}

#[test]
fn the_guard_and_hosted_hooks_run_on_the_client() {
    let unused = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(&format!("http://{}", unused.local_addr().unwrap()), "any");
    let hook = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hooks/no_publish.py");
    client.sandbox.configure(&format!("[[hook]]\ncommand = ['python3', '{hook}']\nevents = ['tool_call']\n"));
    let session = client.sandbox.session("one");
    let mut worker = Worker::spawn(&mut client.command(&["worker"]));
    assert_eq!(worker.event(&session.shell_call("git push --force origin main"))["review"], true);
    eventually("the hosted hook objects", || {
        worker.event(&session.shell_call("npm publish"))["cancel"] == true
    });
    assert_eq!(client.sandbox.json(&["status"])["owner_pid"], Value::Null);
    unused.set_nonblocking(true).unwrap();
    assert!(unused.accept().is_err(), "a tool call reached for the gateway");
}

#[test]
fn import_and_export_go_through_the_gateway() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let client = Client::new(&gateway.url, &token(&host, &[]));
    fs::write(client.sandbox.project.join("notes.jsonl"), format!("{}\n", json!({"text": NOTE}))).unwrap();
    client.run(&["import", "notes.jsonl", "--wait"]);
    assert_eq!(stored(&host), [NOTE]);
    assert!(client.run(&["export"]).contains(NOTE));
}

#[test]
fn the_token_follows_no_redirect_and_no_proxy_for_loopback() {
    let [redirecting, elsewhere] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let elsewhere_url = format!("http://{}", elsewhere.local_addr().unwrap());
    let client = Client::new(&format!("http://{}", redirecting.local_addr().unwrap()), "secret");
    let redirect =
        format!("HTTP/1.1 307 Moved\r\nLocation: {elsewhere_url}/request\r\nContent-Length: 0\r\n\r\n");
    let server = thread::spawn(move || {
        let (mut stream, _) = redirecting.accept().unwrap();
        stream.write_all(redirect.as_bytes()).unwrap();
        stream
    });
    let mut command = client.command(&["list"]);
    let output =
        command.envs(["ALL_PROXY", "HTTP_PROXY", "http_proxy"].map(|name| (name, &elsewhere_url))).output();
    assert!(String::from_utf8(output.unwrap().stderr).unwrap().contains("307"));
    server.join().unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
fn bad_settings_are_named_and_never_fall_back_to_a_local_store() {
    for (url, token, expected) in [
        ("localhost:7411", "any", "TENTER_URL must look like"),
        ("http://user:hunter2@localhost:7411", "any", "TENTER_URL must look like"),
        ("http://localhost:7411", "", "TENTER_TOKEN holds no token"),
    ] {
        let client = Client::new(url, token);
        assert!(client.fail(&["remember", "a note"]).contains(expected), "{url}");
        assert!(!client.status().to_string().contains("hunter2"));
        assert_eq!(client.sandbox.json(&["status"])["owner_pid"], Value::Null);
    }
}

#[test]
fn the_gateway_outlasts_stop_and_ends_on_sigterm() {
    let host = Sandbox::new();
    // Its own TENTER_URL must not make it a client.
    let mut gateway = Listening::spawn(host.command(&["serve", "--http", "0"]).env("TENTER_URL", "nowhere"));
    let client = Client::new(&format!("{}/", gateway.url), &format!("{}\r\n", token(&host, &[])));
    client.run(&["remember", "before"]);
    assert_eq!(host.json(&["status"])["serving"], json!([{"pid": gateway.pid(), "url": gateway.url}]));
    assert!(host.run(&["stop"]).contains(&format!("kill {}", gateway.pid())));
    client.run(&["remember", "after"]);
    assert!(host.fail(&["serve", "--http", gateway.address()]).contains("can't listen on"));
    let newer = request(
        "POST /request",
        &format!("Authorization: Bearer {}tenter-protocol: 99\r\n", client.token),
        "",
    );
    assert!(gateway.raw(newer.as_bytes()).contains("wrong_protocol"));

    assert!(gateway.end().success());
    assert_eq!(host.json(&["status"])["serving"], json!([]));
    assert_eq!(stored(&host), ["before", "after"]);
}

#[test]
fn a_query_leaves_the_client_without_its_secrets() {
    let gateway = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(&format!("http://{}", gateway.local_addr().unwrap()), "any");
    let body = thread::spawn(move || {
        let (stream, _) = gateway.accept().unwrap();
        BufReader::new(stream).lines().map(Result::unwrap).find(|line| line.starts_with('{')).unwrap()
    });
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    client.fail(&["recall", &format!("who uses {secret}")]);
    let body = body.join().unwrap();
    assert!(body.contains("who uses") && !body.contains(&secret), "{body}");
}
