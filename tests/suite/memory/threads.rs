//! Whoever is given a turn is also given what became of it.

use super::{talk::Talk, *};

const QUESTION: &str = "Why do the reminder emails go out twice?";

/// The diagnosis, its correction, and a turn about something else.
fn story(open: &Open) -> Vec<Memory> {
    open.turn("past", QUESTION, "The reminder emails go out twice because cron runs on both servers.");
    open.turn("past", "no, there's only one", "Right. `sent_at` was in local time; it is UTC now.");
    open.turn("past", "Bump the version in the readme", "Bumped.");
    open.memories()
}

fn thread(open: &Open, turn: &Memory) -> Vec<(MemoryId, Relation)> {
    let shown: Memory = open.ask(Operation::Show { id: turn.id.short() }).unwrap();
    shown.thread.iter().map(|turn| (turn.id, turn.relation)).collect()
}

#[test]
fn a_diagnosis_comes_with_its_correction_until_that_is_forgotten() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    let turns = story(&open);
    assert_eq!(thread(&open, &turns[0]), [(turns[1].id, Relation::Correction)]);
    assert_eq!(thread(&open, &turns[1]), [(turns[0].id, Relation::Earlier)]);
    assert_eq!(thread(&open, &turns[2]), []);

    let block = open.observe(&prompt("new", QUESTION)).unwrap();
    assert!(block.contains(&turns[1].id.short()), "{block}");
    assert!(block.find("UTC").unwrap() < block.find("both servers").unwrap(), "{block}");

    open.ask::<Forgotten>(Operation::Forget(by_id(&turns[1]))).unwrap();
    assert_eq!(sandbox.files_holding("sent_at"), Vec::<std::path::PathBuf>::new());
    assert_eq!(thread(&open, &turns[0]), []);
}

#[test]
fn a_proposal_is_recalled_with_the_choice_that_followed() {
    let sandbox = Sandbox::new();
    let (mut worker, session) = (sandbox.worker(), sandbox.session("past"));
    for (prompt, answer) in [
        ("The webhook times out", "1. Move the webhook to Celery.\n2. Use an outbox table.\nWhich one?"),
        ("2. we ripped that out last year", "The handler now inserts a row."),
    ] {
        worker.event(&session.prompt(prompt));
        worker.event(&session.answer(answer));
    }
    assert!(sandbox.run(&["recall", "webhook Celery", "--limit", "1"]).contains("ripped that out"));
    assert!(sandbox.run(&["show", sandbox.export()[1]["id"].as_str().unwrap()]).contains("outbox table"));
    assert!(sandbox.export().iter().all(|turn| turn.get("thread").is_none()));
}

#[test]
fn a_chore_does_not_part_a_fix_from_the_news_that_it_failed() {
    let sandbox = Sandbox::new();
    let open = Open::new(&sandbox);
    open.turn("past", QUESTION, "I removed the second cron job.");
    open.turn("past", "commit and push", "Pushed.");
    open.turn("past", "it still happens", "The clock was wrong.");
    let turns = open.memories();
    assert_eq!(thread(&open, &turns[0]), [(turns[2].id, Relation::Correction)]);
}

#[test]
fn a_hidden_turn_is_in_no_thread() {
    let sandbox = Sandbox::new();
    let mut open = Open::new(&sandbox);
    let turns = story(&open);
    open.scope = Scope::of(project("shop"), Author::Agent);
    open.ask::<Forgotten>(Operation::Forget(by_id(&turns[1]))).unwrap();
    assert_eq!(thread(&open, &turns[0]), []);
}

#[test]
fn a_setting_comes_with_the_value_that_a_later_session_gave_it_in_other_words() {
    let sandbox = Sandbox::new();
    Talk::new(&sandbox).turn(
        "how long do we keep invoices",
        &[],
        "Invoices are kept for 90 days (`KEEP_FOR`).",
    );
    Talk::new(&sandbox).turn("the auditor wants a decade", &["limits.rs"], "`KEEP_FOR` is 3650.");
    Talk::new(&sandbox).turn("add coupons to the checkout", &["form.rs"], "The field is there.");
    let asking = Talk::new(&sandbox);
    asking.start("startup");
    let given = asking.say("how long are invoices kept?");
    assert!(given.contains("3650"), "{given}");
}

#[test]
fn a_guess_comes_with_its_outcome_though_the_user_used_no_word_of_objection() {
    for (reply, answer) in [
        ("the crontab is on one host", "Then `sent_at` is the cause; it is UTC now."),
        ("one host runs it", "You're right. `sent_at` is UTC now."),
    ] {
        let sandbox = Sandbox::new();
        let talk = Talk::new(&sandbox);
        talk.turn(QUESTION, &[], "The reminder emails go out twice because cron runs on both servers.");
        talk.turn(reply, &["mail.rs"], answer);
        Talk::new(&sandbox).turn("add coupons to the checkout", &["form.rs"], "The field is there.");
        let asking = Talk::new(&sandbox);
        asking.start("startup");
        let given = asking.say(QUESTION);
        assert!(given.contains("both servers") && given.contains("UTC"), "{given}");
    }
}

#[test]
fn a_denial_to_which_the_model_agrees_is_a_correction_and_work_after_an_offer_is_its_outcome() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("the scan never finishes on a mac", &[], "The scan never finishes because of a symlink loop.");
    talk.turn("can't be, symlinks are skipped", &["walk.rs"], "True. It was blocked on a named pipe.");
    talk.turn(
        "hashing the archive is slow",
        &[],
        "Threads or an async runtime would help. Which do you want?",
    );
    talk.turn(
        "whatever keeps the binary small",
        &["hash.rs"],
        "Plain threads from rayon now do it, with no runtime.",
    );
    for (query, outcome) in [("symlink loop", "named pipe"), ("hashing the archive is slow", "rayon")] {
        let found = sandbox.run(&["recall", query, "--limit", "1"]);
        assert!(found.contains(outcome), "{found}");
    }

    talk.turn("which port has the gateway?", &[], "The gateway has port 8443. Let me know if you want more.");
    talk.turn("the footer logo is not centered", &["footer.css"], "Right, it had a margin.");
    assert!(!sandbox.run(&["recall", "gateway port", "--limit", "1"]).contains("footer"));
}

#[test]
fn a_hold_is_not_given_to_a_later_session() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("don't tag the Osprey release until I have read the manual", &[], "No Osprey tag is made.");
    talk.turn("Add coupons to the checkout form", &["form.rs"], "The field is there.");
    let next = Talk::new(&sandbox);
    let given = next.start("startup") + &next.say("can we tag the Osprey release?");
    assert!(given.contains("coupons") && !given.contains("Osprey"), "{given}");
}
