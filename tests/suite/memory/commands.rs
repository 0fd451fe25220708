use serde_json::Value;
use tenter::internal::MAX_TEXT_BYTES;

use crate::support::{Sandbox, feed, stdout_of};

fn remember(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.json(&[&["remember"], arguments].concat())["id"].as_str().unwrap()[..8].to_owned()
}

fn texts(memories: &Value) -> Vec<&str> {
    memories.as_array().unwrap().iter().map(|memory| memory["text"].as_str().unwrap()).collect()
}

#[test]
fn a_note_is_remembered_replaced_restored_and_forgotten() {
    let sandbox = Sandbox::new();
    let old = remember(&sandbox, &["--pin", "Models are served with vLLM"]);
    let new = remember(&sandbox, &["--replaces", &old, "Models are", "served with SGLang"]);
    assert_eq!(texts(&sandbox.json(&["recall", "how are models served"])), ["Models are served with SGLang"]);
    assert!(sandbox.run(&["recall", "how are models served", "--explain"]).contains("injected: "));
    assert!(sandbox.run(&["list", "--hidden"]).contains(&format!("replaced by {new}")));
    assert!(sandbox.run(&["show", &new]).contains("note (pinned)"));
    assert!(sandbox.json(&["unpin", &new])["pinned"].is_null());
    assert!(sandbox.fail(&["pin", &old]).contains("tenter restore"));

    sandbox.run(&["restore", &old]);
    assert_eq!(sandbox.run(&["forget", &new]).lines().next(), Some("Forgot 1 memory."));
    assert!(sandbox.fail(&["forget", &old, &new]).contains(&new));
    assert_eq!(texts(&sandbox.json(&["list"])), ["Models are served with vLLM"]);
}

#[test]
fn of_a_chain_of_replacements_one_is_in_use() {
    let sandbox = Sandbox::new();
    let first = remember(&sandbox, &["--pin", "First"]);
    let second = remember(&sandbox, &["--replaces", &first, "Second"]);
    let third = remember(&sandbox, &["--replaces", &first, "Third"]);
    let in_use = || texts(&sandbox.json(&["list"])).join(" ");
    assert_eq!(in_use(), "Third");
    assert!(sandbox.run(&["restore", &first]).contains(&format!("tenter restore {third}")));
    assert_eq!(texts(&sandbox.json(&["list", "--pinned"])), ["First"]);
    for (id, text) in [(&first, "First"), (&second, "Second"), (&third, "Third")] {
        sandbox.run(&["restore", id]);
        assert_eq!(in_use(), text);
    }
}

#[test]
fn a_search_finds_an_id_and_nothing_for_nonsense() {
    let sandbox = Sandbox::new();
    let id = remember(&sandbox, &["The cluster runs on k8s with helm charts"]);
    remember(&sandbox, &["Commit 0badc0de broke the build"]);
    let found =
        |query: &str| texts(&sandbox.json(&["recall", query])).first().map(|text| text[..6].to_owned());
    for query in [&id, &format!(" [{id}]"), "kubernetes"] {
        assert_eq!(found(query).as_deref(), Some("The cl"), "{query}");
    }
    assert_eq!(found("0badc0de").as_deref(), Some("Commit"));
    for query in ["[44dd4bad]", "qwertyuiop", "zzqxv wkjhf", "purple elephant dancing"] {
        assert_eq!(found(query), None, "{query}");
    }
}

#[test]
fn a_forgotten_note_leaves_the_rest_of_what_a_prompt_was_given() {
    let sandbox = Sandbox::new();
    let [kept, doomed] =
        ["Prices are cents", "Quux is the client"].map(|text| remember(&sandbox, &["--pin", text]));
    sandbox.hook("cline", &sandbox.session("one").prompt("Add a footer"));
    sandbox.run(&["forget", &doomed]);
    let last = sandbox.run(&["last"]);
    assert!(last.contains("Prices are cents") && last.contains("Forgotten since: 1 memory"), "{last}");
    assert!(sandbox.files_holding("is the client").is_empty());
    assert!(!last.contains("score"), "{last}");
    sandbox.run(&["forget", &kept]);
    assert!(sandbox.run(&["last"]).contains("Add a footer"));
}

#[test]
fn only_global_notes_cross_projects() {
    let sandbox = Sandbox::new();
    let own = remember(&sandbox, &["Shop only"]);
    remember(&sandbox, &["--global", "Everywhere"]);
    let twin = sandbox.folder("elsewhere/shop");
    let twin = twin.to_str().unwrap();
    assert_eq!(texts(&sandbox.json(&["list", "--project", twin])), ["Everywhere"]);
    assert_eq!(texts(&sandbox.json(&["list", "--all", "--project", twin])), ["Everywhere", "Shop only"]);
    sandbox.fail(&["show", &own, "--project", twin]);
    assert_eq!(sandbox.run(&["projects"]).lines().count(), 2);
    sandbox.run(&["forget", "--all", "--yes", "--in", "1", "--project", twin]);
    assert_eq!(texts(&sandbox.json(&["list"])), ["Everywhere"]);
}

#[test]
fn an_empty_list_says_why_and_where_the_memories_are() {
    let sandbox = Sandbox::new();
    let elsewhere = sandbox.folder("blog");
    let list_elsewhere = ["list", "--project", elsewhere.to_str().unwrap()];
    assert!(sandbox.run(&["list"]).contains("`tenter import`") && sandbox.hints(&["list"]).is_empty());
    remember(&sandbox, &["Shop only"]);
    assert_eq!(sandbox.hints(&["list"]), "");
    assert_eq!(sandbox.run(&["list", "--kind", "lesson"]), "No memory matches these filters.\n");
    assert_eq!(sandbox.run(&list_elsewhere), "No memories here.\n");
    remember(&sandbox, &["--global", "Everywhere"]);
    assert_eq!(
        sandbox.hints(&list_elsewhere),
        "1 other project has memories; `tenter list --all` shows them.\n"
    );
    let of_an_agent = sandbox.command(&list_elsewhere).env("AI_AGENT", "any").output().unwrap();
    assert!(of_an_agent.status.success() && of_an_agent.stderr.is_empty());
}

#[test]
fn a_large_deletion_needs_a_yes() {
    let sandbox = Sandbox::new();
    remember(&sandbox, &["one"]);
    assert!(sandbox.fail(&["forget", "--all"]).contains("--yes"));
    assert!(sandbox.fail(&["forget", "--older-than", "6m"]).contains("`mo` for months"));
    for (age, count) in [("6mo", 0), ("2020-01-31", 0), ("2020-01-31T10:00:00Z", 0), ("90d", 0), ("0s", 1)] {
        assert_eq!(sandbox.json(&["forget", "--older-than", age])["count"], count, "{age}");
    }
}

#[test]
fn a_note_is_checked_redacted_and_printed_safely() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fail(&["remember", " "]).contains("empty"));
    let from_stdin = |text: &str| feed(&mut sandbox.command(&["remember", "-"]), text.as_bytes());
    assert!(String::from_utf8_lossy(&from_stdin(&"x".repeat(MAX_TEXT_BYTES + 1)).stderr).contains("at most"));
    stdout_of(from_stdin("\u{feff}Use \x1b[2J postgres://app:hunter2hunter2@db/shop\r\n"));
    let listed = sandbox.run(&["list"]);
    assert!(
        listed.contains("  Use ") && !listed.contains('\x1b') && sandbox.files_holding("hunter2").is_empty()
    );
}

#[test]
fn with_memory_off_the_user_can_still_look_and_forget() {
    let sandbox = Sandbox::new();
    let id = remember(&sandbox, &["one"]);
    let works = |arguments: &[&str]| {
        sandbox.command(arguments).env("TENTER_MEMORY", "off").output().unwrap().status.success()
    };
    assert!(!works(&["remember", "two"]) && !works(&["recall", "one"]));
    assert!(works(&["list"]) && works(&["show", &id]) && works(&["forget", &id]));
}
