//! A prompt gets an earlier turn only if its answer adds something.

use super::shelf::*;

const SLOW: &str = "why is checkout so slow for big carts?";

fn shop() -> Shelf {
    let turns = [
        (SLOW, "Each line item made its own stock query. I batched them, and checkout now takes 200 ms."),
        ("commit and push", "Committed as `Batch stock queries`, and pushed to main."),
        ("fix the failing test", "The failing test expected the old total. I updated it, and it passes."),
        ("regenerate the API client", "Regenerated the API client."),
        ("coupons are refused, see SHOP-231", "The lookup was case sensitive. It now lowercases the input."),
        ("make the basket badge red", "The basket badge is red now, through `--badge-colour` in theme.css."),
        (
            "add pagination to orders",
            "Orders are paginated by cursor, since offsets skip rows as orders arrive.",
        ),
        (
            "the invoice export crashes with a KeyError",
            "Guests have no customer id. The export now skips it.",
        ),
    ];
    Shelf::of(turns.map(|(prompt, answer)| turn(prompt, prompt, answer)))
}

#[track_caller]
fn assert_gets(shelf: &Shelf, prompt: &str, part: &str) {
    let found = shelf.injected(prompt);
    assert!(found.len() == 1 && found[0].contains(part), "{prompt:?} got {found:#?}");
}

#[test]
fn chores_follow_ups_and_twins_get_nothing_and_are_told_why() {
    let shelf = shop();
    for (prompt, why) in [
        ("do the same for the other one", "nothing in particular"),
        ("commit and push", "chore"),
        ("pls fix the failing tests", "chore"),
        ("update @docs/checkout.md and package.json", "chore"),
        ("no, make the basket badge blue", "replies to the turn before"),
        ("regenerate the API client", "made before"),
        ("add a newsletter form", "close enough"),
    ] {
        let found = shelf.found(prompt, |query| query.is_mid_session = true);
        assert!(found.hits.is_empty() && found.silence.unwrap().contains(why), "{prompt}: {found:#?}");
    }
    for prompt in ["regenerate the API client", "I will commit and push to main by hand"] {
        assert_eq!(shelf.injected(prompt), [""; 0], "{prompt}");
    }
}

#[test]
fn a_question_or_a_fault_that_comes_again_gets_its_answer() {
    let shelf = shop();
    assert_gets(&shelf, SLOW, "batched");
    assert_gets(&shelf, "the invoice export crashes with a KeyError", "Guests");
}

#[test]
fn a_chore_gets_the_note_that_was_saved_about_it() {
    let shelf = shop();
    shelf.add(note("Push with --force-with-lease after a rebase."));
    assert_gets(&shelf, "rebase and push", "--force-with-lease");
}

#[test]
fn a_ticket_finds_its_turn_and_no_other_ticket_does() {
    let shelf = shop();
    for prompt in ["SHOP-231", "have another look at shop-231"] {
        assert_gets(&shelf, prompt, "case sensitive");
    }
    assert_eq!(shelf.injected("SHOP-23"), [""; 0]);
    assert_eq!(shelf.injected("see SHOP-232"), [""; 0]);
}

#[test]
fn a_mistyped_word_is_read_as_the_one_that_memory_knows() {
    let shelf = shop();
    for word in ["paginaton", "pagniation", "paginnation", "pagimation"] {
        assert_gets(&shelf, &format!("how does {word} work"), "by cursor");
    }
}
