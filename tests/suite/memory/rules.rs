//! Standing rules: how they are picked up, replaced and dropped, and whose they are.

use serde_json::json;
use tenter::protocol::{Bearer, Step};

use super::{
    Open, observation,
    talk::{Talk, briefing, ids_in},
    upgrade::unpack,
};
use crate::support::Sandbox;

/// Newest first.
fn rules(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.json(&["list", "--kind", "rule"]);
    listed.as_array().unwrap().iter().map(|rule| rule["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_rule_is_announced_once_is_not_doubled_and_gives_way_to_a_later_one() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    let told = talk.turn("Add the linter. Always use yarn, never npm.", &["package.json"], "Added.");
    assert!(
        told.contains("picked up a rule: \"Always use yarn, never npm.\"") && told.contains("tenter forget"),
        "{told}"
    );
    for prompt in
        ["never use npm!", "don't deploy yet", "why does it never stop?", "we moved to a new office"]
    {
        assert_eq!(talk.turn(prompt, &[], "Noted."), "", "{prompt}");
    }
    assert_eq!(rules(&sandbox), ["Always use yarn, never npm."]);
    assert!(briefing(&sandbox).contains("rule\n| Always use yarn, never npm.\n"));
    assert!(talk.start("compact").contains("Always use yarn"));

    talk.turn("we switched to bun", &[], "Noted.");
    assert_eq!(rules(&sandbox), ["we switched to bun"]);
    let next = Talk::new(&sandbox);
    let given = next.start("startup") + &next.say("Which linter did we add, and with yarn or npm?");
    assert!(!given.contains("Always use yarn"), "{given}");

    for number in 0..30 {
        sandbox.run(&[
            "remember",
            "--rule",
            &format!("Queue q{number} is drained by hand, and only at night."),
        ]);
    }
    let start = briefing(&sandbox);
    assert!(
        start.len() <= 1500
            && start.contains("q29")
            && start.contains("more rules are left out")
            && start.contains("Added."),
        "{start}"
    );
}

#[test]
fn a_dropped_rule_stays_dropped_and_a_forgotten_turn_takes_its_rule_along() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("Fix the footer. Never mention Quixote in commit messages.", &["footer.rs"], "Fixed.");
    talk.turn("Fix the header. Always sign commits.", &["header.rs"], "Fixed.");
    sandbox.run(&["forget", ids_in(&briefing(&sandbox))[0]]);
    assert!(!briefing(&sandbox).contains("sign commits"));

    let (backup, restored) = (sandbox.root.join("backup.jsonl"), Sandbox::new());
    std::fs::write(&backup, sandbox.run(&["export"])).unwrap();
    for store in [&sandbox, &restored] {
        store.run(&["import", backup.to_str().unwrap()]);
        assert_eq!(rules(store), ["Never mention Quixote in commit messages."]);
    }

    let turn = sandbox.json(&["list", "--file", "footer.rs"])[0]["id"].clone();
    assert_eq!(sandbox.json(&["forget", turn.as_str().unwrap()])["count"], 2);
    assert!(sandbox.files_holding("Quixote").is_empty());
}

#[test]
fn an_import_picks_up_rules_in_any_order_and_the_next_session_tells_of_them() {
    let sandbox = Sandbox::new();
    for (session, day, prompt) in
        [("late", 9, "From now on indent with spaces."), ("early", 1, "Always use tabs.")]
    {
        let line = |role: &str, content| {
            json!({"type": role, "sessionId": session, "cwd": sandbox.project, "uuid": format!("{session}-{role}"),
                "timestamp": format!("2026-03-0{day}T09:00:00Z"), "message": {"role": role, "content": content}})
        };
        let (asked, answered) =
            (line("user", json!(prompt)), line("assistant", json!([{"type": "text", "text": "Noted."}])));
        let file = sandbox.root.join(format!("{session}.jsonl"));
        std::fs::write(&file, format!("{asked}\n{answered}\n")).unwrap();
        let import = || sandbox.run(&["import", file.to_str().unwrap()]);
        assert!(import().contains("Picked up 1 standing rule") && !import().contains("Picked up"));
    }
    assert_eq!(rules(&sandbox), ["From now on indent with spaces."]);
    let told = || Talk::new(&sandbox).send("SessionStart", json!({}))["systemMessage"].to_string();
    assert!(told().contains("picked up a rule") && !told().contains("picked up"));
}

#[test]
fn an_agent_is_told_that_the_user_drops_a_rule_in_their_own_terminal() {
    let sandbox = Sandbox::new();
    let rule = sandbox.json(&["remember", "--rule", "Always sign commits."]);
    let mut forget = sandbox.command(&["forget", rule["id"].as_str().unwrap()]);
    let refusal = String::from_utf8(forget.env("AI_AGENT", "any").output().unwrap().stderr).unwrap();
    assert!(refusal.contains("in their own terminal"), "{refusal}");
    assert_eq!(rules(&sandbox), ["Always sign commits."]);
}

#[test]
fn another_holders_words_are_neither_the_users_rule_nor_their_last_state() {
    let sandbox = Sandbox::new();
    let mut store = Open::new(&sandbox);
    let start = |store: &Open, session| store.observe(&observation(session, Step::Start)).unwrap_or_default();
    store.scope.author = tenter::protocol::Author::Agent;
    store.turn("mine", "Always use pnpm.", "Noted, and installed.");
    store.scope.bearer = Some(Bearer { holder: Some("ci".into()), read_only: false });
    store.turn("theirs", "Rebuild the lock file of the shop. Always use npm.", "Rebuilt.");
    let theirs = start(&store, "their next");
    assert!(
        theirs.contains("Always use npm.") && theirs.contains("Rebuilt.") && !theirs.contains("pnpm"),
        "{theirs}"
    );
    store.scope.bearer = None;
    let mine = start(&store, "my next");
    assert!(
        mine.contains("Always use pnpm.") && !mine.contains("use npm") && !mine.contains("Rebuilt"),
        "{mine}"
    );
}

/// The first release wrote the fixture, from one session of two turns.
#[test]
fn a_store_of_the_first_release_gives_its_rules_files_and_warnings() {
    let sandbox = Sandbox::new();
    unpack(&sandbox, "turns-format-1");
    assert_eq!(rules(&sandbox), ["Never force push."]);
    assert_eq!(sandbox.json(&["list", "--file", "src/queue.rs"]).as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(&["recall", "jobs", "--file", "queue.rs"]).as_array().unwrap().len(), 1);
    assert!(Talk::new(&sandbox).edit("src/queue.rs").contains("Don't acknowledge before the write"));
}

#[test]
fn a_dropped_rule_does_not_come_back_as_a_note_on_a_file() {
    let sandbox = Sandbox::new();
    Talk::new(&sandbox).turn("Never edit schema.rs by hand.  Ever.", &["schema.rs"], "Regenerated.");
    sandbox.run(&["forget", sandbox.json(&["list", "--kind", "rule"])[0]["id"].as_str().unwrap()]);
    assert_eq!(Talk::new(&sandbox).edit("schema.rs"), "");
}
