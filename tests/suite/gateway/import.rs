//! `POST /import`.

use std::fs;

use serde_json::{Value, json};

use super::rig::{Listening, other_project, stored, texts, token, token_for_another};
use crate::{import::samples, support::Sandbox};

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

#[test]
fn lines_arrive_once_redacted_and_signed_and_a_broken_one_is_named() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let ci = token_for_another(&host, &["--name", "ci"]);
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let body =
        lines(&[json!({"text": format!("Push with {secret}"), "source": "wiki"}), json!({"txt": "lost"})]);
    let (status, report) = gateway.http("POST /import", &ci, &body);
    assert_eq!((status, &report["added"], &report["skipped"]), (200, &json!(1), &json!(1)), "{report}");
    assert!(report["problems"][0].as_str().unwrap().contains("line 2"));
    assert_eq!(gateway.http("POST /import", &ci, &body).1["known"], 1);

    let [line] = &host.export()[..] else { panic!("not one memory") };
    assert_eq!((&line["holder"], &line["source"]), (&json!("ci"), &json!("wiki")));
    assert!(host.files_holding(&secret).is_empty());
    host.run(&["forget", line["id"].as_str().unwrap()]);
    assert_eq!(gateway.http("POST /import", &ci, &body).1["forgotten"], 1);
}

#[test]
fn a_transcript_goes_to_the_tokens_project_whatever_folder_it_names() {
    let host = Sandbox::new();
    let (payroll, _) = other_project(&host, "Salaries are paid on the 25th.");
    let gateway = Listening::gateway(&host);
    let own = token(&host, &[]);
    let transcripts = [
        lines(&samples::claude(&payroll)),
        lines(&samples::codex(&payroll)),
        lines(&samples::gemini()),
        samples::cline().to_string(),
    ];
    for transcript in &transcripts {
        let (_, report) = gateway.http("POST /import", &own, transcript);
        assert_eq!((&report["added"], &report["sessions"]), (&json!(1), &json!(1)), "{report}");
    }
    assert_eq!(stored(&host), [samples::TURN; 4]);
    assert!(host.export().iter().all(|turn| turn["commands"] == json!([samples::COMMAND])));

    // The command gives the turn the same id.
    fs::write(host.project.join("past.jsonl"), lines(&samples::claude(&host.project))).unwrap();
    assert_eq!(host.json(&["import", "past.jsonl"])["known"], 1);
}

#[test]
fn an_export_of_all_projects_goes_only_where_the_token_reaches() {
    let source = Sandbox::new();
    source.run(&["remember", "Of the shop."]);
    source.run(&["remember", "--global", "Of all."]);
    other_project(&source, "Of the payroll.");
    let export = source.run(&["export", "--all"]);

    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let (own, all) = (token(&host, &[]), token(&host, &["--all"]));
    assert_eq!(gateway.http("POST /import", &own, &export).1["skipped"], 2);
    assert_eq!(texts(&gateway.http("GET /list", &all, "").1), ["Of the shop."]);
    assert_eq!(gateway.http("POST /import", &all, &export).1["added"], 2);
    assert_eq!(texts(&gateway.http("GET /list?project=payroll", &all, "").1), ["Of the payroll."]);
    assert_eq!(texts(&gateway.http("GET /list?project=global", &all, "").1), ["Of all."]);
}

#[test]
fn a_remote_names_a_project_that_is_new_to_the_gateway() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let (all, line) = (token(&host, &["--all"]), r#"{"text": "Posts are in Markdown."}"#);
    assert_eq!(gateway.http("POST /import?project=example.com/acme/blog", &all, line).1["added"], 1);
    assert_eq!(gateway.http("POST /import?project=blog", &all, line).1["known"], 1);
    let blog = token(&host, &["--remote", "git@example.com:Acme/blog.git"]);
    assert_eq!(texts(&gateway.http("GET /list", &blog, "").1), ["Posts are in Markdown."]);
    assert!(host.fail(&["token", "--remote", "blog"]).contains("HOST/OWNER/REPOSITORY"));
}

#[test]
fn each_refusal_names_its_cause_and_stores_nothing() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let [own, all, reader] = [&[][..], &["--all"], &["--read-only"]].map(|rights| token(&host, rights));
    let (line, transcript) = (r#"{"text": "A line."}"#, lines(&samples::claude(&host.project)));
    let cases = [
        ("", "wrong", line, 401, "revoked"),
        ("", &reader, line, 403, "read-only"),
        ("?project=payroll", &own, line, 403, "covers only"),
        ("", &all, line, 400, "must name one"),
        ("", &all, &transcript, 400, "must name one"),
        ("?project=/etc", &all, line, 404, "no project"),
        ("?session=../x", &own, &transcript, 400, "`session`"),
        ("", &own, "plain words", 400, "line 1"),
        ("", &own, r#"[{"text": "A line."}]"#, 400, "one JSON array"),
        ("", &own, &format!("{line}\n").repeat(500_000), 413, "8 MiB"),
    ];
    for (query, token, body, expected, cause) in cases {
        let (status, answer) = gateway.http(&format!("POST /import{query}"), token, body);
        assert!(status == expected && answer["error"].as_str().unwrap().contains(cause), "{status} {answer}");
    }
    assert_eq!(gateway.http("GET /stats", &all, "").1["total_memories"], 0);
}
