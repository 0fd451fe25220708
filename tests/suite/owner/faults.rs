use std::{fs, path::PathBuf};

use nix::sys::signal::Signal;
use serde_json::json;
use tenter::owner::spool::MAX_WRITES;

use super::{hook_turn, texts};
use crate::support::{Frozen, Sandbox, TENTER, eventually, feed, signal};

fn waits_in_vain(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.home.join("tenter.log")).unwrap().matches("did not answer in time").count()
}

#[test]
fn with_a_frozen_owner_one_hook_waits_and_turns_keep_their_order() {
    for thaw in [Signal::SIGCONT, Signal::SIGKILL] {
        let sandbox = Sandbox::new();
        let session = sandbox.session("s");
        sandbox.run(&["list"]);
        let mut worker = sandbox.worker();
        worker.event(&session.prompt("first"));
        eventually("the owner keeps up", || !sandbox.home.join("owner.stalled").exists());
        let (owner, waits) = (sandbox.owner_pid().unwrap(), waits_in_vain(&sandbox));
        let frozen = Frozen::new(owner);
        // This one is in the owner's socket and in the spool.
        assert_eq!(worker.event(&session.answer("one")), json!({}));
        let secret = format!("ghp_{}", "aB3dE9".repeat(6));
        hook_turn(&sandbox, "s", "second", "two");
        sandbox.hook("cline", &session.prompt(&format!("third {secret}")));
        assert_eq!(waits_in_vain(&sandbox), waits + 1);
        assert_eq!(sandbox.files_holding(&secret), [] as [PathBuf; 0]);
        assert_eq!(sandbox.hook("cline", &session.shell_call("git push --force"))["review"], true);
        signal(owner, thaw);
        drop(frozen);
        sandbox.hook("cline", &session.answer("three"));
        let texts = texts(&sandbox);
        assert_eq!(texts[..2], ["first\n\none", "second\n\ntwo"]);
        assert!(
            texts.len() == 3 && texts[2].starts_with("third") && texts[2].ends_with("three"),
            "{texts:?}"
        );
    }
}

#[test]
fn a_full_spool_says_so_once() {
    let sandbox = Sandbox::new();
    sandbox.run(&["list"]);
    let _frozen = Frozen::new(sandbox.owner_pid().unwrap());
    let spool = sandbox.home.join("spool");
    fs::create_dir_all(&spool).unwrap();
    for place in 0..MAX_WRITES {
        fs::File::create(spool.join(format!("{place}-0-0"))).unwrap();
    }
    let prompt = sandbox.session("s").prompt("question").to_string();
    let warnings = [(); 2].map(|()| feed(&mut sandbox.command(&["hook"]), prompt.as_bytes()).stderr);
    assert!(String::from_utf8_lossy(&warnings[0]).contains("spool is full"));
    assert!(warnings[1].is_empty());
    assert_eq!(fs::read_dir(&spool).unwrap().count(), MAX_WRITES);
}

#[test]
fn when_the_store_cannot_grow_the_agent_carries_on_and_nothing_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", &"an early note, ".repeat(500)]);
    sandbox.run(&["stop"]);
    let mut limited = sandbox.program("sh");
    let mut served =
        limited.args(["-c", "ulimit -f 0; exec \"$0\" serve 2>/dev/null", TENTER]).spawn().unwrap();
    eventually("it serves", || sandbox.owner_pid() == Some(served.id()));
    let mut warnings = String::new();
    let mut turn = 0;
    eventually("the user is warned", || {
        let session = sandbox.session("s");
        for payload in [session.prompt(&format!("question {turn}")), session.answer("answer")] {
            let output = feed(&mut sandbox.command(&["hook"]), payload.to_string().as_bytes());
            assert!(output.status.success());
            warnings.push_str(&String::from_utf8_lossy(&output.stderr));
        }
        turn += 1;
        turn > 2 && !warnings.is_empty()
    });
    assert_eq!(warnings.lines().count(), 1, "{warnings}");
    assert!(sandbox.run(&["status"]).contains("too large"));
    sandbox.run(&["stop"]);
    served.wait().unwrap();
    assert_eq!(texts(&sandbox).len(), 1 + turn);
}
