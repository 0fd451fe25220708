//! No input may panic, overflow the stack or hang, and none may hide a plainly destructive line.

use std::{panic, path::Path, thread};

use tenter::internal::{Config, Guard, Home, Verdict, shell_call};

use super::{Guarded, reason};

#[rustfmt::skip]
const PARTS: &[&str] = &[
    " ", " ", " ", " ", "\n", "\n", ";", "; ", "&&", "||", "|", "&", "(", ")", "((", "))", "{ ", " }", "{",
    "}", ",", "..", "[", "]", "[[ ", " ]]", "'", "\"", "`", "\\", "$", "$(", "$((", "${", "$'", "${x:-",
    "$x", "$x$x", "\"$@\"", "$1", "x=", "x+=", "x=(", "a[", "<", ">", ">>", "<<", "<<-", "<<<", "<(", ">&",
    "2>", "EOF", "<<EOF\n", "\nEOF\n", "''", "#", "~", "~+", "~-", "*", "**", "?", "!", "@(", "if ",
    "then ", "else ", "fi", "for x in ", "while ", "do ", "done", "case x in ", "a) ", ";;", "esac",
    "function f ", "f() ", "f ", "time ", "coproc ", "select ", "eval ", "bash -c ", "sh", "sudo ",
    "xargs ", "-I", "{}", "find ", "-exec ", "-name ", "-o ", "-delete ", "rm -rf ", "cd ", "git ",
    "checkout ", "-C ", "--", "-", "psql -c ", "drop table", "/*", "echo ", "printf ", "%s", "cat ", "tee ",
    "cp ", "python -c ", "os.system(", "mv ", "chmod ", "read x", "shift", "ssh ", "/", ".", "=",
    "99999999999999999999", "1", "é", "\0", "\r", "\t", "\u{f0000}", "\u{fffb}", "\u{fffc}",
];

fn verdict(command: &str) -> Verdict {
    let home = Home {
        state: "/none".into(),
        config_file: "/none/config.toml".into(),
        models: "/none".into(),
        database: None,
    };
    let project = Path::new("/none/shop");
    Guard::new(home).explain(&Config::default(), project, project, &shell_call(command))
}

/// Half of what Rust gives a thread, in a build whose frames are much larger than a release's.
fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    thread::Builder::new().stack_size(1024 * 1024).spawn(test).unwrap().join().unwrap();
}

/// `GUARD_SEEDS=1000000` runs it for longer.
#[test]
fn random_text_gets_a_verdict() {
    let seeds = std::env::var("GUARD_SEEDS").map_or(2000, |count| count.parse().unwrap());
    on_a_small_stack(move || {
        for seed in 0..seeds {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut text = String::new();
            for _ in 0..random.usize(1..6) {
                let phrase: String =
                    (0..random.usize(1..6)).map(|_| random.choice(PARTS).copied().unwrap()).collect();
                text += &phrase.repeat(if random.u8(..8) == 0 { random.usize(..60) } else { 1 });
            }
            let stopped = panic::catch_unwind(|| verdict(&format!("git push -f\n{text}")).action().is_some());
            assert!(stopped.unwrap_or(false), "seed {seed}: {text:?}");
        }
    });
}

#[test]
fn nesting_and_growth_are_bounded() {
    let nested = [
        ("(", ")"),
        ("( ", " )"),
        ("{ ", "; }"),
        ("$(", ")"),
        ("\"$(", ")\""),
        ("${x:-", "}"),
        ("$((", "))"),
        ("<(", ")"),
        ("if a; then ", "; fi"),
        ("case a in a) ", "\nesac"),
        ("for x in a b c; do ", "; done"),
        ("f() { ", "; }; f; f"),
        ("function f { ", "; }; f"),
        ("for x do ", "; done"),
        ("while a; do ", "; done"),
        ("[[ ! ", " ]]"),
        ("! ", ""),
        ("coproc ", ""),
        ("eval ", ""),
        ("sudo ", ""),
        ("xargs ", ""),
        ("find . -exec ", ""),
        ("a[", "]"),
        ("{a,", "}"),
        ("{", "}"),
        ("{a,b}", ""),
        ("x=a$x$x;", ""),
        ("x=($x $x a a);", ""),
        ("cat <<E\n$(", ")\nE\n"),
        ("cd a/b;", ""),
        ("echo a >> f; cat f f >> f;", ""),
        ("x='eval $x'; eval $x;", ""),
        ("find \\( ", " \\)"),
        ("rm */**/", ""),
    ];
    on_a_small_stack(move || {
        for (open, close) in nested {
            for (depth, close) in [(15, ""), (31, close), (3000, close)] {
                let text = format!("git push -f\n{}ls{}", open.repeat(depth), close.repeat(depth));
                assert!(verdict(&text).action().is_some(), "{open:?} {depth} times");
            }
        }
    });
}

#[test]
fn a_large_document_passes_but_hides_nothing_after_it() {
    let mut guarded = Guarded::new("");
    let body = "don't rm -rf ~ or (git reset --hard) in $HOME\n".repeat(50_000);
    for tag in ["'EOF'", "EOF"] {
        let command = format!("cat > notes.md <<{tag}\n{body}EOF\n");
        assert!(!guarded.stops(&command));
        assert!(reason(&guarded.shell(&format!("{command}git push -f"))).contains("git.force-push"));
    }
    assert!(!guarded.stops(&format!("echo \"{body}\" | tee notes.md | wc -l")));
}

#[test]
fn too_much_code_asks_for_review() {
    let mut guarded = Guarded::new("");
    assert!(!guarded.stops(&"echo \"step $n\" >> log.txt\n".repeat(2000)));
    assert!(reason(&guarded.shell(&"true; ".repeat(100_000))).contains("shell.too-complex"));
    let many = serde_json::json!({"commands": vec!["true"; 100_000]});
    assert!(reason(&guarded.tool("run_commands", many)).contains("shell.too-complex"));
}

#[test]
fn invalid_syntax_is_visible_and_can_be_made_to_stop() {
    let mut guarded = Guarded::new("");
    assert!(guarded.notices("echo 'open").contains("not valid bash"));
    assert_eq!(guarded.sandbox.json(&["verdicts"])[0]["verdict"], "unparsed");
    guarded
        .sandbox
        .configure("[[rule]]\nid = 'valid'\nmatch.unreadable = 'syntax'\nreason = 'Fix the syntax.'");
    assert!(guarded.stops("echo 'open") && !guarded.stops("echo 'closed'"));
}
