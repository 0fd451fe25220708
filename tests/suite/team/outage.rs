//! A database that is down, or comes up late.

use super::{
    health,
    server::{PASSWORD, Server},
};
use crate::{
    gateway::rig::{Client, Listening, stored, token},
    support::{Frozen, eventually, stdout_of},
};

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn gateways_answer_503_and_recover_alone_and_clients_deliver_later() {
    let server = Server::new();
    let host = server.host();
    let early = Listening::gateway(&host);
    let client = Client::new(&early.url, &token(&host, &[]));
    client.run(&["remember", "before"]);
    assert!(early.metrics(&client.token).contains("tenter_store_up 1"));

    server.order("crash", &[]);
    let late = Listening::gateway(&host);
    for gateway in [&early, &late] {
        assert_eq!(health(gateway), 503);
        for (route, body) in
            [("GET /search?q=x", ""), ("POST /memory", r#"{"text":"refused"}"#), ("POST /import", "{}")]
        {
            let (status, answer) = gateway.http(route, &client.token, body);
            assert!(status == 503 && !answer.to_string().contains("127.0.0.1"), "{route}: {status} {answer}");
        }
    }
    assert!(early.metrics(&client.token).contains("tenter_store_up 0"));
    assert_eq!(early.http("GET /metrics", "wrong", "").0, 503);
    client.quiet_turn("one", "Why does the invoice job time out?", "It had no index.");
    client.run(&["remember", "meanwhile"]);
    assert_eq!(client.status()["spool"]["writes"], 3);
    let doctor = String::from_utf8(host.command(&["doctor"]).output().unwrap().stdout).unwrap();
    assert!(doctor.contains("FAIL") && !(doctor + &host.run(&["status"])).contains(PASSWORD));

    server.order("start", &[]);
    eventually("both gateways recover", || [&early, &late].map(health) == [200, 200]);
    assert_eq!(client.status()["spool"]["writes"], 0);
    eventually("the host's owner recovers", || host.command(&["list"]).output().unwrap().status.success());
    assert_eq!(
        stored(&host),
        ["before", "Why does the invoice job time out?\n\nIt had no index.", "meanwhile"]
    );
    eventually("the backlog is embedded", || late.http("GET /stats", &client.token, "").1["backlog"] == 0);
    assert!(host.files_holding(PASSWORD).is_empty());
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_database_that_hangs_fails_the_health_check_and_keeps_no_hook_waiting() {
    let server = Server::new();
    let host = server.host();
    let gateway = Listening::gateway(&host);
    let client = Client::new(&gateway.url, &token(&host, &[]));
    client.run(&["remember", "before"]);

    // The first process takes no new connection, and the others answer none of their own.
    let pid_file = std::fs::read_to_string(server.folder().join("data/postmaster.pid")).unwrap();
    let first = pid_file.lines().next().unwrap();
    let mut frozen = vec![Frozen::new(first.parse().unwrap())];
    let others = stdout_of(host.program("ps").args(["-o", "pid=", "--ppid", first]).output().unwrap());
    frozen.extend(others.split_whitespace().map(|pid| Frozen::new(pid.parse().unwrap())));
    assert_eq!(health(&gateway), 503);
    client.quiet_turn("one", "Why does the invoice job time out?", "It had no index.");
    assert_eq!(gateway.http("GET /list", &client.token, "").0, 503);

    // The first goes on last, since it reaps those that have ended.
    frozen.into_iter().rev().for_each(drop);
    eventually("the spool is delivered", || client.status()["spool"]["writes"] == 0);
    assert_eq!(stored(&host), ["before", "Why does the invoice job time out?\n\nIt had no index."]);
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_database_that_takes_no_writes_fails_the_health_check_until_it_is_promoted() {
    let server = Server::new();
    let host = server.host();
    let gateway = Listening::gateway(&host);
    let client = Client::new(&gateway.url, &token(&host, &[]));

    std::fs::write(server.folder().join("data/standby.signal"), "").unwrap();
    server.order("restart", &[]);
    assert_eq!(host.database().sql("SELECT pg_is_in_recovery()"), ["t"]);
    client.run(&["remember", "meanwhile"]);
    assert_eq!((health(&gateway), &client.status()["spool"]["writes"]), (503, &1.into()));

    host.database().sql("SELECT pg_promote()");
    eventually("the spool is delivered", || client.status()["spool"]["writes"] == 0);
    assert_eq!((health(&gateway), stored(&host)), (200, vec!["meanwhile".to_owned()]));
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_gateway_that_waited_for_its_database_ends_if_that_refuses_it() {
    let server = Server::new();
    let host = server.host();
    server.order("stop", &[]);
    let wrong = host.database().url.replace(PASSWORD, "hunter2hunter2");
    let mut gateway =
        Listening::spawn(host.command(&["serve", "--http", "0"]).env("TENTER_DATABASE_URL", wrong));
    assert_eq!(health(&gateway), 503);
    server.order("start", &[]);
    assert_eq!(gateway.wait().code(), Some(1));
}
