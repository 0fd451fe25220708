//! A session is told where the work stopped.

use serde_json::json;

use super::talk::{Talk, briefing, ids_in};
use crate::support::Sandbox;

#[test]
fn the_last_work_is_told_past_a_commit_once_and_to_any_agent() {
    let sandbox = Sandbox::new();
    assert_eq!(briefing(&sandbox), "");
    Talk::new(&sandbox).turn("Rename the gallery to the library, everywhere", &["a.rs"], "It is renamed.");
    let talk = Talk::new(&sandbox);
    talk.turn(
        "Add coupons to the checkout: a field, validation and tests",
        &["form.rs"],
        "The field is there.",
    );
    let padding = "One more detail of the change is this. ".repeat(60);
    talk.turn(
        "go on",
        &["check.rs"],
        &format!("Codes are validated. {padding}\n\nStill to do:\n- expiry dates\n- tests"),
    );
    talk.turn("commit and push", &[], "Pushed as 1a2b3c to the remote's main branch.");
    Talk::new(&sandbox).turn("thanks", &[], "Welcome.");

    let next = Talk::new(&sandbox);
    let start = next.start("startup");
    for told in ["Add coupons", "Codes are validated.", "expiry dates", "Pushed as 1a2b3c"] {
        assert!(start.contains(told), "{told} is not in {start}");
    }
    assert!(start.len() <= 1500 && !start.contains("It is renamed."), "{start}");
    assert_eq!(next.say("ok"), "");
    assert_eq!(talk.start("resume"), "");

    let (mut worker, cline) = (sandbox.worker(), sandbox.session("cline"));
    assert_eq!(worker.event(&cline.prompt("ok"))["context"], start);
    worker.event(
        &cline.answer(&format!("I was told {} and stop.", start.replace('<', "&lt;").replace('>', "&gt;"))),
    );
    assert_eq!(sandbox.json(&["list"])[0]["text"], "ok\n\nI was told  and stop.");

    sandbox.run(&["forget", ids_in(&start)[1]]);
    assert!(sandbox.files_holding("expiry dates").is_empty());
    sandbox.configure("[memory]\ninject = 0");
    assert_eq!(briefing(&sandbox), "");
}

#[test]
fn earlier_work_is_named_in_a_line_each_unless_it_was_corrected_or_changed_nothing() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn(
        "Carry this out:\n# Cache the exchange rates\n\n## Steps\nMany.",
        &["rates.rs"],
        "They are cached.",
    );
    talk.turn("Round invoice totals per line", &["totals.rs"], "Each line is rounded.");
    talk.turn("no, undo that", &["totals.rs"], "Undone.");
    talk.turn("Which currencies does the shop accept?", &[], "Euros.");
    Talk::new(&sandbox).turn("Add coupons to the checkout form", &["form.rs"], "The field is there.");
    let start = briefing(&sandbox);
    let earlier = start.split_once("Earlier work").unwrap().1;
    assert!(earlier.contains("\n| Cache the exchange rates\n"), "{start}");
    assert_eq!(ids_in(earlier).len(), 1, "{start}");
    assert!(sandbox.run(&["show", ids_in(earlier)[0]]).contains("They are cached."));
    assert!(Talk::new(&sandbox).say("Are the exchange rates cached?").contains("They are cached."));
}

#[test]
fn a_turn_that_was_cut_off_is_told_unless_it_was_blocked_and_its_answer_still_completes_it() {
    let sandbox = Sandbox::new();
    Talk::new(&sandbox).say("This prompt was blocked. Never use tabs.");
    assert_eq!(briefing(&sandbox), "");

    let dying = Talk::new(&sandbox);
    dying.say("Port the importer to the new parser");
    dying.edit("src/importer.rs");
    dying.tool("Bash", json!({"command": "cargo test importer"}));
    let start = briefing(&sandbox);
    for told in ["Port the importer", "No answer yet", "src/importer.rs", "cargo test importer"] {
        assert!(start.contains(told), "{told} is not in {start}");
    }
    dying.send("Stop", json!({"last_assistant_message": "It is ported."}));
    assert!(sandbox.run(&["show", ids_in(&start)[0]]).contains("It is ported."));
    assert_eq!(sandbox.export().len(), 1);
}

#[test]
fn a_turn_that_is_withheld_after_it_was_told_leaves_nothing() {
    let sandbox = Sandbox::new();
    let diary = sandbox.folder("diary");
    sandbox.configure(&format!("[[project]]\npath = {diary:?}\nmemory = \"off\""));
    let talk = Talk::new(&sandbox);
    talk.say("Sort my notes. From now on call me Quixote.");
    talk.edit("notes.md");
    assert!(briefing(&sandbox).contains("Quixote"));
    talk.edit("more.md");
    talk.tool("Read", json!({"file_path": diary.join("monday.md")}));
    talk.send("Stop", json!({"last_assistant_message": "Sorted."}));
    assert_eq!((briefing(&sandbox), sandbox.export().len()), (String::new(), 0));
    assert!(!sandbox.run(&["last", "-n", "9"]).contains("Quixote"));
}

#[test]
fn a_branch_gets_its_own_last_work_and_a_compacted_session_its_own() {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.project, "init -b search");
    let first = Talk::new(&sandbox);
    first.turn("Index the catalogue for the search page", &["index.rs"], "Titles are indexed.");
    sandbox.git(&sandbox.project, "checkout -b invoices");
    assert!(briefing(&sandbox).contains("from another branch (search)"));
    let second = Talk::new(&sandbox);
    for number in 0..20 {
        second.turn(&format!("Render invoice layout number {number} as a PDF"), &[], "It renders.");
    }
    let start = first.start("compact");
    assert!(
        start.contains("before its compaction")
            && start.contains("Titles are indexed.")
            && !start.contains("PDF"),
        "{start}"
    );
    sandbox.git(&sandbox.project, "checkout -b search");
    let start = briefing(&sandbox);
    assert!(start.contains("Titles are indexed.") && !start.contains("PDF"), "{start}");
}

#[test]
fn last_says_why_a_prompt_got_nothing() {
    let sandbox = Sandbox::new();
    Talk::new(&sandbox).say("thanks, Quixote");
    let last = sandbox.run(&["last"]);
    assert!(last.contains("thanks, Quixote\nNothing was injected. "), "{last}");
    assert_eq!(sandbox.json(&["status"])["store"]["injections"], 0);
    sandbox.run(&["forget", "--all", "--yes"]);
    assert!(sandbox.files_holding("Quixote").is_empty());
}

#[test]
fn a_diagnosis_is_not_told_without_its_correction() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("Why do the reminder emails go out twice?", &[], "Because cron runs on both servers.");
    talk.turn("no, there's only one", &[], "Right. `sent_at` was in local time; it is UTC now.");
    talk.turn("Bump the version in the readme", &[], "Bumped.");
    let start = briefing(&sandbox);
    assert!(start.contains("both servers") && start.contains("UTC"), "{start}");
}

#[test]
fn a_trivial_turn_is_not_told_and_the_user_hears_what_kinds_were() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("hello", &[], "Hello! What would you like to work on in this project?");
    assert_eq!(briefing(&sandbox), "");

    talk.turn("Add coupons to the checkout form. Always use pnpm.", &["form.rs"], "The field is there.");
    talk.turn("which node are we on?", &[], "Node 22.");
    talk.turn("that's it for today", &[], "Have a good evening, and see you soon!");
    sandbox.run(&["remember", "--pin", "Prices are in cents"]);
    let start = briefing(&sandbox);
    assert!(start.contains("The field is there.") && ids_in(&start).len() == 3, "{start}");
    assert_eq!(
        Talk::new(&sandbox).send("SessionStart", json!({"source": "startup"}))["systemMessage"],
        "tenter recalled 1 rule, 1 pinned note and where the last session stopped (see `tenter last`)"
    );
}

#[test]
fn what_may_be_a_rule_is_told_until_it_is_overturned_and_a_dropped_rule_is_not() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("we're on poetry", &[], "Switched.");
    talk.turn("never use print calls", &[], "Removed.");
    talk.turn("Add coupons to the checkout form", &["form.rs"], "The field is there.");
    let rules = sandbox.json(&["list", "--kind", "rule"]);
    assert_eq!(rules.as_array().unwrap().len(), 1);
    sandbox.run(&["forget", rules[0]["id"].as_str().unwrap()]);
    let start = briefing(&sandbox);
    assert!(
        start.contains("then at hand") && start.contains("poetry") && !start.contains("print"),
        "{start}"
    );

    talk.turn("we moved from poetry to uv", &[], "Switched again.");
    talk.turn("Add expiry dates to the coupons", &["form.rs"], "They expire.");
    assert!(!briefing(&sandbox).contains("on poetry"));
}

#[test]
fn a_wish_is_told_on_another_branch_and_beside_long_unfinished_work() {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.project, "init -b parcels");
    Talk::new(&sandbox).turn("no, weights are grams", &["parcel.rs"], "Converted.");
    sandbox.git(&sandbox.project, "checkout -b invoices");
    let talk = Talk::new(&sandbox);
    let report = format!("{}Still to do: the footer.", "The table has another column of prices. ".repeat(30));
    for part in ["header", "table", "totals"] {
        talk.turn(&format!("Render the invoice {part} as a PDF"), &["invoice.rs"], &report);
    }
    let start = briefing(&sandbox);
    assert!(start.contains("weights are grams") && start.contains("invoice totals"), "{start}");
}
