//! Several gateways on one database.

use std::{fs, sync::Barrier, thread};

use serde_json::json;

use super::health;
use crate::{
    gateway::rig::{Client, Listening, stored, texts, token, token_for_another},
    support::{Sandbox, eventually, stdout_of},
};

/// On a machine that shares only the database with the host.
fn gateway_elsewhere(host: &Sandbox, machine: &Sandbox) -> Listening {
    let mut command = machine.command(&["serve", "--http", "0"]);
    Listening::spawn(command.env("TENTER_DATABASE_URL", &host.database().url))
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn any_gateway_serves_any_request_and_keeps_nothing_in_its_home() {
    let (host, machine) = (Sandbox::on_postgres(), Sandbox::embedded());
    let gateways = [(); 2].map(|()| gateway_elsewhere(&host, &machine));
    let mut client = Client::new(&gateways[0].url, &token_for_another(&host, &["--name", "ci"]));
    let session = client.sandbox.session("one");
    client.hook(&session.prompt("Which port does the staging database listen on?"));
    client.url.clone_from(&gateways[1].url);
    client.hook(&session.answer("It listens on port 6543."));
    for gateway in &gateways {
        let listed = gateway.http("GET /list", &client.token, "").1;
        assert_eq!(
            texts(&listed),
            ["Which port does the staging database listen on?\n\nIt listens on port 6543."]
        );
    }

    client.run(&["remember", "Thumbnails are made with libvips."]);
    eventually("all is embedded", || gateways[0].http("GET /stats", &client.token, "").1["backlog"] == 0);
    let session = client.sandbox.session("two");
    let given = gateways.each_ref().map(|gateway| {
        client.url.clone_from(&gateway.url);
        stdout_of(client.hook(&session.prompt("What makes the thumbnails?"))).contains("libvips")
    });
    assert_eq!(given, [true, false], "a session gets a memory once");

    host.run(&["token", "revoke", "ci"]);
    assert!(gateways.iter().all(|gateway| gateway.http("GET /list", &client.token, "").0 == 401));
    for home in [&machine.home, &host.home] {
        for entry in fs::read_dir(home).into_iter().flatten() {
            let name = entry.unwrap().file_name();
            assert!(name == "serving" || name == "tenter.log", "{name:?} is in a gateway's home");
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn gateways_start_together_on_an_empty_database() {
    let (host, start) = (Sandbox::on_postgres(), Barrier::new(5));
    let (gateways, token) = thread::scope(|scope| {
        let starting = [(); 4].map(|()| {
            scope.spawn(|| {
                start.wait();
                Listening::gateway(&host)
            })
        });
        start.wait();
        let token = token(&host, &[]);
        (starting.map(|thread| thread.join().unwrap()), token)
    });
    thread::scope(|scope| {
        for gateway in &gateways {
            scope.spawn(|| {
                assert_eq!(health(gateway), 200);
                assert_eq!(
                    gateway.http("POST /memory", &token, &json!({"text": gateway.url}).to_string()).0,
                    200
                );
            });
        }
    });
    assert_eq!(stored(&host).len(), 4);
    assert_eq!(host.json(&["projects"]).as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn forgotten_text_is_in_no_table_and_no_gateway_finds_it() {
    let host = Sandbox::on_postgres();
    let (one, other) = (Listening::gateway(&host), Listening::gateway(&host));
    let client = Client::new(&one.url, &token_for_another(&host, &["--name", "ci"]));
    let session = client.sandbox.session("one");
    client.hook(&session.prompt("Always keep the acquisition of Zanzibarware out of commit messages."));
    client.hook(&session.shell_result("grep -r Zanzibarware .", "", true));
    client.hook(&session.answer("The acquisition of Zanzibarware closes in the third quarter."));
    client.recalls("In which quarter does the acquisition close?", "Zanzibarware");
    eventually("all is embedded", || other.http("GET /stats", &client.token, "").1["backlog"] == 0);
    // Without its first letter, since terms are in lower case.
    assert!(host.database().tables_holding("anzibarwar").len() >= 2);

    client.run(&["forget", "--yes", "--session", "one"]);
    assert_eq!(host.database().tables_holding("anzibarwar"), [""; 0]);
    assert_eq!(texts(&other.http("GET /search?q=Zanzibarware+acquisition", &client.token, "").1), [""; 0]);
}
