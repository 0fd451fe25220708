use super::*;

fn rules_in(message: &str) -> Vec<&str> {
    statements(message, "").into_iter().filter(|it| !it.only_revises).map(|it| it.text).collect()
}

#[test]
fn a_lasting_order_is_a_rule() {
    for rule in [
        "always run cargo fmt before committing",
        "From now on, write the tests first.",
        "stop adding emojis to commit messages",
        "I prefer tabs over spaces",
        "use uv, not pip",
        "nah, we don't use ORMs here",
        "keep answers short",
        "no more barrel files",
        "whenever you add an endpoint, update the spec",
        "can you stop using semicolons?",
        "don't ever touch the vendor folder",
        "don't mock the database in tests",
        "yarn, not npm. Always.",
        "For the scripts we use poetry, not pip.",
        "every PR needs a changelog entry",
        "never manually publish a package",
        "always gzip the fixtures",
        "remember that prices are in cents",
        "we don't throw exceptions in this library",
        "I don't want you to ever rewrite history",
        "errors are values, that's how we do it",
        "for the last time: no wildcard imports",
        "moment is banned here",
        "leave the lockfile alone, the bot owns it",
        "we rebase everything",
        "it's python3, never bare python",
        "every endpoint must have a schema",
        "fixtures live in the testdata folder",
        "prefix branches with the ticket",
    ] {
        assert_eq!(rules_in(rule), [rule]);
    }
    assert_eq!(rules_in("Fix the login. And never log tokens."), ["And never log tokens."]);
    assert_eq!(
        rules_in("Two rules:\n- small commits\n- no default exports"),
        ["small commits", "no default exports"]
    );
}

#[test]
fn a_one_off_a_report_a_question_and_a_paste_are_not() {
    let plan =
        format!("Implement this.\n\n# Plan\n{}Never block the main thread.", "Move a file.\n".repeat(9));
    for message in [
        "don't deploy yet",
        "refactor the parser, don't add new dependencies",
        "fix the bug. don't touch the tests",
        "don't write code, just plan",
        "never mind, I found it",
        "the button never shows up",
        "always getting a timeout",
        "I always lose track of these flags",
        "we never import that module, delete it",
        "from now on the form should save itself",
        "never lantern pickle",
        "always sort by date in this table",
        "whenever you are ready, go ahead",
        "never commit lantern pickle socket meadow tuple harbour",
        "always run the of with table",
        "never seen this error before",
        "we always get a 500 on login",
        "the account is banned",
        "it spins, never finishes",
        "tests are always flaky",
        "tests only fail in this repo",
        "all tests must pass",
        "no more warnings",
        "should we always use pnpm?",
        "always show the sidebar on desktop",
        "in the future we might add SSO",
        "I prefer the first one",
        "use a dropdown instead of tabs",
        "the docs say: always use a context manager",
        "it prints \"never call this from a worker\"",
        "add a line to the README: never run as root",
        "review this:\nAlways validate input.",
        "> Never trust the client.",
        "```\nalways use locks\n```",
        "You are a reviewer. Always be strict.",
        &plan,
    ] {
        assert_eq!(rules_in(message), [""; 0], "{message}");
    }
}

#[test]
fn what_the_model_promises_for_good_is_a_rule() {
    for (message, answer, is_a_rule) in [
        ("shorter variable names", "Got it. I'll keep names short from now on.", true),
        ("shorter variable names", "I'll shorten the names.", false),
        ("wrong file", "Sorry. I'll be more careful going forward.", false),
    ] {
        assert_eq!(!statements(message, answer).is_empty(), is_a_rule, "{message} / {answer}");
    }
}

#[test]
fn a_norm_is_a_rule_if_the_model_only_agrees() {
    for norm in [
        "I like to read a plan before any code",
        "kebab-case for file names, not snake_case",
        "we review designs in writing",
    ] {
        assert_eq!(statements(norm, "Sure, I'll do that.").len(), 1, "{norm}");
        assert!(statements(norm, "Okay. Renamed two of them.").is_empty(), "{norm}");
    }
    for message in [
        "I like the second layout",
        "before you start, read the ticket",
        "when you are done, tell me",
        "we need pagination",
        "we sell gift cards, add a page for those",
        "buttons should be blue",
        "don't bother with docs",
        "review this:\nFunctions must have docstrings.",
    ] {
        assert!(statements(message, "Okay.").is_empty(), "{message}");
    }
}

#[test]
fn any_text_gives_only_parts_of_itself() {
    let pieces = [
        "always", "never ", "no ", ". ", ", ", ": ", "\n", "\"", "`", "用。", "İ", "we use ", "- ", "ever",
        "in ", "s", "when ", "you ", "i ", "tests ", "are ", "this ",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for answer in [&text, "Okay."] {
            assert!(statements(&text, answer).iter().all(|rule| text.contains(rule.text)), "{text}");
            let wished = wish(&text, answer).map(|wish| wish.text).unwrap_or_default();
            assert!(wished.split(' ').all(|word| text.contains(word)), "{text}");
        }
    }
}
