//! What past turns said about a file, and the filters by file and by age.

use serde_json::json;

use super::talk::{Talk, ids_in};
use crate::support::{Sandbox, stdout_of};

const WARNING: &str = "Don't shorten the wait: the printer drops the first page.";

#[test]
fn the_first_edit_of_a_file_gives_its_warning_under_any_pile_of_routine_turns() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("labels come out blank", &["src/print.rs"], &format!("I added a wait.\n\n{WARNING}"));
    let answer =
        "- `tax.rs`: rates are strings because the ledger rejects floats.\n- `cart.rs`: renamed a field.";
    talk.turn("update the rates", &["src/tax.rs", "src/cart.rs", "src/till.rs"], answer);
    for number in 0..12 {
        talk.turn(&format!("tidy part {number}"), &["src/print.rs"], "Tidied.");
    }
    assert_eq!(talk.edit("src/print.rs"), "");

    let next = Talk::new(&sandbox);
    assert_eq!(next.tool("Read", json!({"file_path": sandbox.project.join("src/print.rs")})), "");
    let given = next.edit("src/print.rs");
    assert!(given.contains(WARNING) && given.len() < 300, "{given}");
    for routine in ["src/print.rs", "src/cart.rs", "src/till.rs", "other/print.rs"] {
        assert_eq!(next.edit(routine), "", "{routine}");
    }
    assert!(next.edit("src/tax.rs").contains("rejects floats"));

    let asking = Talk::new(&sandbox);
    asking.start("startup");
    assert!(asking.say("simplify @src/print.rs").contains(WARNING));
    assert_eq!(asking.edit("src/print.rs"), "");
    assert!(asking.say("who touched cart.rs?").contains("renamed a field"));

    sandbox.run(&["forget", ids_in(&given)[0]]);
    assert!(sandbox.files_holding("drops the first page").is_empty());
    assert_eq!(Talk::new(&sandbox).edit("src/print.rs"), "");
}

#[test]
fn a_reason_comes_with_the_later_change_that_overruled_it() {
    let sandbox = Sandbox::new();
    let talk = Talk::new(&sandbox);
    talk.turn("uploads fail", &["upload.rs"], "The chunk size is 1 MB because the proxy rejects more.");
    talk.turn("the proxy is gone, raise the chunk size", &["upload.rs"], "It is 64 MB now.");
    assert!(Talk::new(&sandbox).edit("upload.rs").contains("64 MB"));
}

#[test]
fn a_warning_reaches_the_file_that_it_names_and_a_question_gets_a_file_s_history() {
    let sandbox = Sandbox::new();
    let answer = "The query has an index. `orders.gen.go` is generated from it.";
    Talk::new(&sandbox).turn("speed up the orders query", &["db/orders.sql"], answer);
    Talk::new(&sandbox).turn("widen the sidebar", &["side.css"], "It is 300 px.");
    Talk::new(&sandbox).turn("add coupons to the checkout", &["form.rs"], "The field is there.");
    let next = Talk::new(&sandbox);
    next.start("startup");
    assert!(next.edit("db/orders.gen.go").contains("is generated"));
    assert!(next.say("any recent changes to side.css?").contains("300 px"));
}

#[test]
fn what_only_sounds_like_a_reason_counts_in_a_short_answer_and_not_in_a_report() {
    let sandbox = Sandbox::new();
    let (talk, hint) = (Talk::new(&sandbox), "Keep the median: a mean lets one spike through.");
    talk.turn("smooth the readings", &["short.rs"], hint);
    talk.turn("tidy the filter", &["long.rs"], &format!("{}\n{hint}", "Renamed a field.\n".repeat(40)));
    talk.turn(
        "publish it",
        &["list.rs"],
        "Beware of the second factor. Either:\n- use a token\n- or type a code",
    );
    let next = Talk::new(&sandbox);
    assert!(next.edit("short.rs").contains(hint));
    assert_eq!([next.edit("long.rs"), next.edit("list.rs")], ["", ""]);
}

#[test]
fn work_from_a_folder_above_reaches_the_briefing_and_the_files_of_its_own_repository() {
    let sandbox = Sandbox::new();
    let in_folder = |folder: &str| {
        let mut talk = Talk::new(&sandbox);
        talk.folder = sandbox.folder(folder);
        talk
    };
    for repository in ["clients/api", "clients/web", "clients/docs"] {
        sandbox.git(&sandbox.folder(repository), "init");
    }
    in_folder("clients/api").turn("Add a health endpoint for the balancer", &["health.rs"], "It answers.");
    let above = in_folder("clients");
    above.turn(
        "Labels come out blank on the printer",
        &["api/print.rs"],
        &format!("I added a wait. {WARNING}"),
    );
    above.turn("Widen the sidebar on large screens", &["web/print.rs"], "It is wider.");

    let start = in_folder("clients/api").start("startup");
    assert!(start.contains("I added a wait.") && !start.contains("sidebar"), "{start}");
    assert!(in_folder("clients/api").edit("print.rs").contains(WARNING));
    assert_eq!(in_folder("clients/web").edit("print.rs"), "");
    assert_eq!(in_folder("clients/docs").start("startup"), "");

    in_folder("clients/web").turn("Translate the login page into German", &["login.rs"], "Translated.");
    let asking = in_folder("clients/web");
    asking.start("startup");
    let history = asking.say("who touched print.rs?");
    assert!(history.contains("It is wider.") && !history.contains("wait"), "{history}");
}

#[test]
fn list_and_recall_take_a_file_and_an_age() {
    let sandbox = Sandbox::new();
    sandbox.git(&sandbox.project, "init");
    let mut talk = Talk::new(&sandbox);
    for (days_ago, file) in [(30, "api/cache.rs"), (3, "web/cache.rs"), (0, "api/cache.rs")] {
        talk.days_ago = days_ago;
        talk.turn(&format!("tune the cache, {days_ago} days ago"), &[file], "The cache is tuned.");
    }
    let absolute = sandbox.project.join("web/cache.rs");
    for (filters, count) in [
        (&["--file", "api/cache.rs"][..], 2),
        (&["--file", "cache.rs"], 3),
        (&["--file", absolute.to_str().unwrap()], 1),
        (&["--file", "none.rs"], 0),
        (&["--since", "7d"], 2),
        (&["--since", "1w", "--file", "./api/cache.rs"], 1),
    ] {
        for command in [&["list"][..], &["recall", "cache"]] {
            assert_eq!(
                sandbox.json(&[command, filters].concat()).as_array().unwrap().len(),
                count,
                "{command:?} {filters:?}"
            );
        }
    }
    assert_eq!(sandbox.json(&["list", "--file", "cache.rs", "--session", "other"]), json!([]));
    let below = sandbox
        .command(&["list", "--file", "../web/cache.rs"])
        .current_dir(sandbox.folder("shop/api"))
        .output();
    assert!(stdout_of(below.unwrap()).contains("3 days ago"));
    let listed = sandbox.worker().operation("list", json!({"file": absolute, "since": "5d"}));
    assert_eq!(listed["memories"].as_array().unwrap().len(), 1);
    assert!(sandbox.fail(&["list", "--since", "3m"]).contains("`mo` for months"));
}

#[test]
fn a_file_beside_the_session_s_folder_has_one_name_in_every_worktree() {
    let sandbox = Sandbox::new();
    for arguments in ["init", "commit --allow-empty -m start", "worktree add ../side"] {
        sandbox.git(&sandbox.project, arguments);
    }
    let mut talk = Talk::new(&sandbox);
    talk.folder = sandbox.project.with_file_name("side").join("web");
    std::fs::create_dir(&talk.folder).unwrap();
    talk.turn("labels come out blank", &["../api/print.rs"], WARNING);

    assert_eq!(sandbox.export()[0]["changed"], json!(["api/print.rs"]));
    assert!(Talk::new(&sandbox).edit("api/print.rs").contains(WARNING));
}

#[test]
fn a_caveat_in_plain_words_comes_without_the_pleasantries_around_it() {
    let sandbox = Sandbox::new();
    let caveat = "The bank's parser chokes on trailing newlines, so the file ends without one.";
    let answer = format!("Done. {caveat} Want me to commit?");
    Talk::new(&sandbox).turn("the bank refuses our export", &["sepa.rs"], &answer);
    let given = Talk::new(&sandbox).edit("sepa.rs");
    assert!(given.contains(&format!("| sepa.rs: {caveat}\n")), "{given}");
}
