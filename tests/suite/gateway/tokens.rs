use std::thread;

use super::rig::{Listening, token};
use crate::support::Sandbox;

#[test]
fn tokens_are_listed_kept_as_hashes_and_revoked_one_by_one() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let (first, second) = (token(&host, &["--name", "ci", "--read-only"]), token(&host, &["--all"]));
    let secret = first.rsplit('_').next().unwrap();
    let listed = host.run(&["token", "list"]);
    assert!(
        listed.contains("read-only   shop  (ci)") && listed.contains("read-write  all projects"),
        "{listed}"
    );
    let statuses = || [&first, &second].map(|token| gateway.http("GET /stats", token, "").0);
    assert_eq!(statuses(), [200, 200]);
    assert!(!listed.contains(secret) && host.files_holding(secret).is_empty());

    host.run(&["token", "revoke", "ci"]);
    assert_eq!(statuses(), [401, 200]);
    assert!(host.fail(&["token", "revoke", "ci"]).contains("no token has"));
    host.run(&["token", "revoke", host.json(&["token", "list"])[0]["id"].as_str().unwrap()]);
    assert_eq!(statuses(), [401, 401]);
}

#[test]
fn parallel_edits_lose_no_token_and_revive_none() {
    let host = Sandbox::new();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let doomed = token(&host, &["--name", "doomed"]);
                token(&host, &["--name", "kept"]);
                host.run(&["token", "revoke", &doomed]);
            });
        }
    });
    let listed = host.run(&["token", "list"]);
    assert_eq!((listed.matches("kept").count(), listed.lines().count()), (8, 8));
    assert!(host.fail(&["token", "revoke", "kept"]).contains("several tokens"));
}
