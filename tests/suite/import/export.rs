//! An export imports again with nothing lost.

use serde_json::json;

use super::{import, parse, run_in, samples, texts, texts_in, write};
use crate::support::{Database, Sandbox};

#[test]
fn all_projects_come_back_alike_in_the_same_home_and_in_a_fresh_one() {
    let mut sandbox = filled();
    run_in(&sandbox, &sandbox.folder("global"), &["remember", "A project may have any name."]);
    sandbox.run(&["remember", "--global", "Answers should be brief."]);
    let exported = sandbox.run(&["export", "--all"]);
    for field in ["\"pinned\":true", "\"hidden\":true", "\"global\":true", "\"answer_at\""] {
        assert!(exported.contains(field), "{field}");
    }
    assert_eq!(import(&sandbox, &exported)["added"], 0);

    sandbox.run(&["stop"]);
    (sandbox.home, sandbox.database) = (sandbox.root.join("fresh"), Database::if_switched_on());
    assert_eq!(import(&sandbox, &exported)["added"], exported.lines().count());
    assert_eq!(sandbox.run(&["export", "--all"]), exported);
    assert_eq!(texts_in(&sandbox, &sandbox.folder("global")), ["A project may have any name."]);
}

#[test]
fn one_project_keeps_its_ids_in_a_fresh_home() {
    let exported = filled().run(&["export"]);
    let fresh = Sandbox::new();
    import(&fresh, &exported);
    assert_eq!(fresh.run(&["export"]), exported);
}

#[test]
fn another_folder_gets_copies_under_ids_of_their_own() {
    let sandbox = filled();
    let (originals, other) = (sandbox.export(), sandbox.folder("other"));
    let file = write(&sandbox, "export.jsonl", sandbox.run(&["export"]));
    for _ in 0..2 {
        run_in(&sandbox, &other, &["import", file.to_str().unwrap()]);
        assert_eq!(texts_in(&sandbox, &other), texts(&sandbox));
    }
    let copies = parse(&run_in(&sandbox, &other, &["export"]));
    assert!(copies.iter().zip(&originals).all(|(copy, original)| copy["id"] != original["id"]));
    assert_eq!(sandbox.export(), originals);
}

fn filled() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.project, "init -q");
    import(&sandbox, samples::claude_turn(&sandbox.project, "s1", "How do we deploy?", "With helm."));
    import(&sandbox, r#"{"text":"Releases are cut on Tuesdays.","source":"wiki","session":"w"}"#);
    let mut worker = sandbox.worker();
    worker.operation("remember", json!({"text": "Use pnpm.", "pinned": true, "cwd": sandbox.project}));
    let note = worker.operation("remember", json!({"text": "Use yarn.", "cwd": sandbox.project}));
    worker.operation("forget", json!({"ids": [note["id"]], "cwd": sandbox.project}));
    worker.finish();
    sandbox
}
