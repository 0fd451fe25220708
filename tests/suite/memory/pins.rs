use serde_json::json;

use super::talk::Talk;
use crate::support::{Sandbox, eventually};

fn pin_text(number: usize) -> String {
    format!("Rule {number}: {}The end of rule {number}.", "Keep the tabs as they are. ".repeat(12))
}

#[test]
fn pins_past_the_limit_come_whole_are_counted_and_leave_room_for_the_prompt() {
    let sandbox = Sandbox::new();
    let told: Vec<_> =
        (0..120).map(|number| sandbox.run(&["remember", "--pin", &pin_text(number)])).collect();
    assert!(!told[10].contains("limit") && told[39].contains("of 40 will be left out"), "{}", told[39]);
    let mut worker = sandbox.worker();
    worker.operation(
        "remember",
        json!({"text": "An agent's pin must wait behind the user's.".repeat(9), "pinned": true}),
    );
    sandbox.run(&["remember", "Invoices are rendered with Typst."]);
    eventually("all is embedded", || sandbox.json(&["status"])["store"]["backlog"] == 0);

    let session = sandbox.session("one");
    let first = worker.event(&session.prompt("How are invoices rendered?"));
    let block = first["context"].as_str().unwrap();
    let whole = (0..120).filter(|&number| block.contains(&pin_text(number))).count();
    assert!(whole >= 14 && whole == block.matches("pinned note\n").count(), "{block}");
    assert!(block.contains(&format!("{} pinned notes are left out", 121 - whole)), "{block}");
    assert!(block.contains("Invoices are rendered with Typst.") && !block.contains("An agent's pin"));
    assert_eq!(worker.event(&session.prompt("thanks")), json!({}));
    assert_eq!(sandbox.json(&["list", "--pinned"])[0]["text"], pin_text(119));
}

#[test]
fn a_first_prompt_that_calls_for_more_than_a_block_holds_still_gets_the_rules_and_pins() {
    let sandbox = Sandbox::new();
    let answer = "Each figure is summed for every line and then rounded once. ".repeat(8);
    for part in ["tax", "postage", "coupons", "refunds", "deposits"] {
        Talk::new(&sandbox).turn(&format!("rework the {part} in the yearly totals"), &["cart.rs"], &answer);
    }
    let rule = format!("Prefer small commits. {}", "They are easier to review and to revert. ".repeat(8));
    sandbox.run(&["remember", "--rule", &rule]);
    (0..16).for_each(|number| drop(sandbox.run(&["remember", "--pin", &pin_text(number)])));

    let block = Talk::new(&sandbox).say("who touched cart.rs?");
    assert!(block.contains(rule.trim()) && block.contains(&pin_text(15)) && block.len() <= 8000, "{block}");
}
