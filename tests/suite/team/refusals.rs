//! What waiting does not mend ends a gateway at its start, in clear words.

use super::{health, server::PASSWORD};
use crate::{
    gateway::rig::{Listening, token},
    support::{Sandbox, feed},
};

/// Neither the gateway, nor `status`, `doctor` or a file, may show the password.
#[track_caller]
fn assert_refused(host: &Sandbox, url: &str, cause: &str) {
    let run = |arguments: &[&str]| {
        // The limit only keeps a gateway that was not refused from hanging the test.
        let mut command = host.program("timeout");
        let output =
            feed(command.arg("60").arg(host.tenter()).args(arguments).env("TENTER_DATABASE_URL", url), b"");
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!said.contains(PASSWORD), "{said}");
        (output.status.code(), said)
    };
    let (code, said) = run(&["serve", "--http", "0"]);
    assert!(code == Some(1) && said.contains(cause) && !said.contains("Listening"), "{code:?} {said}");
    for command in [&["status"][..], &["status", "--json"], &["doctor"], &["export"]] {
        let (_, said) = run(command);
        assert!(said.contains(cause), "{command:?}: {said}");
    }
    run(&["stop"]);
    assert!(host.files_holding(PASSWORD).is_empty() && !host.home.join("store").exists());
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_wrong_url_is_refused() {
    let host = Sandbox::on_postgres();
    let url = &host.database().url;
    assert_refused(&host, &url.replace(PASSWORD, &format!("{PASSWORD}-not")), "password");
    assert_refused(&host, &format!("{url}_missing"), "does not exist");
    assert_refused(&host, &url.replace("postgres://", "mysql://"), "must look like");
    assert_refused(&host, &format!("{url}?sslmode=require"), "TLS");
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_missing_extension_is_refused_until_it_is_created() {
    let host = Sandbox::on_postgres();
    let (database, role) = (host.database(), format!("plain_{:x}", fastrand::u64(..)));
    let name = &database.sql("SELECT current_database()")[0];
    database.sql(&format!(
        "CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; ALTER DATABASE {name} OWNER TO {role}"
    ));
    let url = database.url.replace("//tenter:", &format!("//{role}:"));
    assert_refused(&host, &url, "CREATE EXTENSION vector");

    database.sql("CREATE EXTENSION vector");
    let gateway = Listening::spawn(host.command(&["serve", "--http", "0"]).env("TENTER_DATABASE_URL", url));
    assert_eq!(health(&gateway), 200);
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn a_newer_schema_is_refused_also_by_a_gateway_that_runs() {
    let host = Sandbox::on_postgres();
    let (gateway, token) = (Listening::gateway(&host), token(&host, &[]));
    host.database().sql("UPDATE tenter.store SET version = version + 1");
    assert_eq!((health(&gateway), gateway.http("POST /memory", &token, r#"{"text":"x"}"#).0), (503, 503));
    assert_refused(&host, &host.database().url, "upgrade tenter");
    assert!(host.fail(&["token"]).contains("upgrade tenter"));
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn another_model_is_refused() {
    let host = Sandbox::on_postgres();
    Listening::gateway(&host).end();
    host.configure("model = 'AllMiniLML6V2Q'");
    assert_refused(&host, &host.database().url, "AllMiniLML6V2Q");
    host.configure("model = 'no-such-model'");
    assert_refused(&host, &host.database().url, "no-such-model");
}
