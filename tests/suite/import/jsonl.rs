//! Importing plain lines.

use serde_json::json;

use super::{import, jsonl, run_in, texts, texts_in, write};
use crate::support::{Sandbox, feed, stdout_of};

#[test]
fn lines_keep_their_order_and_are_added_once() {
    let sandbox = Sandbox::new();
    let mut rows: Vec<_> =
        (0..600).map(|n| json!({"text": format!("line {n}"), "time": "2026-03-01T09:30:00Z"})).collect();
    rows.extend([json!({"text": "same", "source": "a"}), json!({"text": "same", "source": "b"})]);
    assert_eq!(import(&sandbox, jsonl(&rows))["added"], 602);
    assert_eq!(texts(&sandbox), Vec::from_iter(rows.iter().map(|row| row["text"].as_str().unwrap())));

    rows.push(json!({"text": "new"}));
    let again = import(&sandbox, jsonl(&rows));
    assert_eq!((&again["added"], &again["known"]), (&json!(1), &json!(602)));
}

#[test]
fn two_projects_each_get_the_same_file() {
    let sandbox = Sandbox::new();
    let file = write(&sandbox, "notes/team.jsonl", r#"{"text":"Releases are cut on Tuesdays."}"#);
    for folder in [sandbox.project.clone(), sandbox.folder("other")] {
        run_in(&sandbox, &folder, &["import", file.parent().unwrap().to_str().unwrap()]);
        assert_eq!(texts_in(&sandbox, &folder), ["Releases are cut on Tuesdays."]);
    }
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let sandbox = Sandbox::new();
    let input = "\u{feff}{\"text\":\"one\",\"session\":7,\"time\":\"2026-03-01 09:30\"}\r\n\r\n {\"id\":1,\"text\":\"two \\ud83d\",\"source\":null,\"time\":1772357400}";
    stdout_of(feed(&mut sandbox.command(&["import", "-"]), input.as_bytes()));
    let memories = sandbox.export();
    assert_eq!(texts(&sandbox), ["one", "two \u{fffd}"]);
    assert_eq!(memories[0]["session"], "7");
    assert!(memories.iter().all(|memory| memory["time"] == "2026-03-01T09:30:00Z"));
}

#[test]
fn broken_and_huge_lines_are_counted_and_named() {
    let sandbox = Sandbox::new();
    let huge = json!({"text": "x".repeat(17 << 20)});
    let report = import(
        &sandbox,
        format!(
            "{{\"text\":\"first\"}}\n{{cut\n\n{huge}\n{{\"text\":\"a\",\"time\":\"01/02/2026\"}}\n[]\n{{\"text\":\"last\"}}"
        ),
    );
    assert_eq!(texts(&sandbox), ["first", "last"]);
    assert_eq!(report["skipped"], 4);
    for (place, cause) in
        ["line 2: this is not valid JSON", "line 4: it is longer than 16 MiB", "line 5: its \"time\""]
            .iter()
            .enumerate()
    {
        assert!(report["problems"][place].as_str().unwrap().contains(cause), "{report}");
    }
}

#[test]
fn a_file_with_nothing_to_read_fails_with_the_cause() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        (&b"\xff\xfe{\0"[..], "UTF-16"),
        (b"{\"text\":\"a\"}\r{\"text\":\"b\"}\r", "bare CR"),
        (b"[\n  {\"text\": \"a\"}\n]", "one JSON array"),
        (b"{\"text\":\"caf\xe9\"}", "not UTF-8"),
        (b"{\"body\":\"a\"}", "no \"text\""),
    ] {
        let error = sandbox.fail(&["import", write(&sandbox, "input.jsonl", content).to_str().unwrap()]);
        assert!(error.contains(cause), "{error}");
    }
    assert!(sandbox.fail(&["import", "missing.jsonl"]).contains("missing.jsonl"));
}

#[test]
fn secrets_reach_no_file() {
    let sandbox = Sandbox::new();
    let row = json!({"text": "Run PGPASSWORD=tulip42 psql", "source": "https://dev:orchid42@example.com"});
    import(&sandbox, row.to_string());
    assert_eq!(texts(&sandbox), ["Run PGPASSWORD=[redacted] psql"]);
    assert!(sandbox.files_holding("tulip42").is_empty() && sandbox.files_holding("orchid42").is_empty());
}

#[test]
fn wait_returns_once_all_is_found_by_meaning() {
    let sandbox = Sandbox::new();
    let rows = [
        json!({"text": "Thumbnails are resized with libvips."}),
        json!({"text": "Invoices go out monthly."}),
    ];
    sandbox.run(&["import", "--wait", write(&sandbox, "input.jsonl", jsonl(&rows)).to_str().unwrap()]);
    assert_eq!(sandbox.json(&["recall", "what shrinks our pictures?"])[0]["text"], rows[0]["text"]);
}

#[test]
fn wait_fails_without_a_model_and_keeps_the_memories() {
    let sandbox = Sandbox::new();
    sandbox.configure("model = \"no-such-model\"");
    let file = write(&sandbox, "input.jsonl", r#"{"text":"kept"}"#);
    let error = sandbox.fail(&["import", "--wait", file.to_str().unwrap()]);
    assert!(error.contains("no-such-model"), "{error}");
    assert_eq!(texts(&sandbox), ["kept"]);
}

#[test]
fn wait_takes_a_model_that_was_just_copied_in() {
    let mut sandbox = Sandbox::new();
    let real_models = std::mem::replace(&mut sandbox.models, sandbox.user.join("models"));
    // A file in the folder's place keeps the owner from fetching the model.
    write(&sandbox, "models", "");
    let file = write(&sandbox, "input.jsonl", r#"{"text":"kept"}"#);
    let import = ["import", "--wait", file.to_str().unwrap()];
    assert!(sandbox.fail(&import).contains("can't be embedded yet"));
    let link = sandbox.user.join("link");
    std::os::unix::fs::symlink(real_models, &link).unwrap();
    std::fs::rename(link, &sandbox.models).unwrap();
    sandbox.run(&import);
}

#[test]
fn lines_stay_known_and_forgotten_when_the_project_gets_git_and_a_remote() {
    let sandbox = Sandbox::new();
    let rows = [json!({"text": "kept"}), json!({"text": "forgotten"})];
    import(&sandbox, jsonl(&rows));
    sandbox.run(&["forget", sandbox.export()[1]["id"].as_str().unwrap()]);
    for change in ["init -q", "remote add origin https://example.com/acme/shop"] {
        sandbox.git(&sandbox.project, change);
        let again = import(&sandbox, jsonl(&rows));
        assert_eq!(json!([again["added"], again["known"], again["forgotten"]]), json!([0, 1, 1]));
    }
    assert_eq!(texts(&sandbox), ["kept"]);
}
