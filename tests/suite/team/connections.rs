//! The ways to a database: through PgBouncer, and over TLS.

use std::{
    fs::{self, Permissions},
    net::{TcpListener, TcpStream},
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
    process::Command,
    thread,
};

use super::server::{PASSWORD, Server};
use crate::{
    gateway::rig::{Client, Listening, stored, token},
    support::{Sandbox, Worker, eventually, stdout_of},
};

/// PgBouncer in transaction mode, with fewer connections than one gateway would use, and the URL through it.
fn bouncer(host: &Sandbox) -> (Worker, String) {
    let url = &host.database().url;
    let server_port = url.rsplit(':').next().unwrap().split('/').next().unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (settings, users) = (host.root.join("pgbouncer.ini"), host.root.join("users"));
    fs::write(&users, format!("\"tenter\" \"{PASSWORD}\"\n")).unwrap();
    let lines = format!(
        "[databases]\n* = host=127.0.0.1 port={server_port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {}\npool_mode = transaction\ndefault_pool_size = 6\n\
         server_round_robin = 1\n",
        users.display()
    );
    fs::write(&settings, lines).unwrap();
    let mut command = Command::new("pgbouncer");
    if nix::unistd::geteuid().is_root() {
        command.args(["--user", "nobody"]);
    }
    let bouncer = Worker::spawn(command.arg("--quiet").arg(settings));
    eventually("PgBouncer listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    (bouncer, url.replace(&format!(":{server_port}/"), &format!(":{port}/")))
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer: tests/postgres/run"]
fn gateways_work_behind_pgbouncer_in_transaction_mode() {
    let mut host = Sandbox::on_postgres();
    let (_bouncer, url) = bouncer(&host);
    host.database.as_mut().unwrap().url = url;
    let gateways = [(); 2].map(|()| Listening::gateway(&host));
    let token = token(&host, &[]);
    thread::scope(|scope| {
        for writer in 0..8 {
            let (gateway, token) = (&gateways[writer % 2], &token);
            scope.spawn(move || {
                let client = Client::new(&gateway.url, token);
                let session = client.sandbox.session(&writer.to_string());
                for job in 0..5 {
                    client.hook(&session.prompt(&format!("Why does job {job} of writer {writer} fail?")));
                    client.hook(&session.answer("It had no index."));
                    let (status, found) = gateway.http("GET /search?q=failing+job", token, "");
                    assert_eq!(status, 200, "{found}");
                }
                assert_eq!(client.status()["spool"]["writes"], 0);
            });
        }
    });
    assert_eq!(stored(&host).len(), 40);

    let client = Client::new(&gateways[0].url, &token);
    client.run(&["remember", "Thumbnails are made with libvips."]);
    eventually("all is embedded", || gateways[1].http("GET /stats", &token, "").1["backlog"] == 0);
    client.recalls("which library shrinks our pictures?", "libvips");
    client.run(&["forget", "--all", "--yes"]);
    assert_eq!(stored(&host), [""; 0]);
}

#[test]
#[ignore = "needs PostgreSQL: tests/postgres/run"]
fn tls_is_used_and_checked_as_the_url_asks() {
    let server = Server::new();
    let host = server.host();
    let attempt = |place: &str, options: &str| {
        let url = format!("{}?{options}", host.database().url.replace("127.0.0.1", place));
        let mut command = host.command(&["token", "list"]);
        command.env("TENTER_DATABASE_URL", url);
        command
    };
    let works = |command: &mut Command| command.output().unwrap().status.success();
    assert!(works(&mut attempt("127.0.0.1", "sslmode=prefer")));
    assert!(!works(&mut attempt("127.0.0.1", "sslmode=require")), "the server has no TLS yet");

    let data = server.folder().join("data");
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout server.key -out server.crt \
        -subj /CN=database -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    stdout_of(host.program("openssl").current_dir(&data).args(certify.split(' ')).output().unwrap());
    chown(data.join("server.key"), Some(fs::metadata(&data).unwrap().uid()), None).unwrap();
    fs::set_permissions(data.join("server.crt"), Permissions::from_mode(0o644)).unwrap();
    fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n").unwrap();
    server.order("restart", &["ssl=on"]);

    let certificate = data.join("server.crt");
    let trusting = format!("sslmode=verify-full&sslrootcert={}", certificate.display());
    for (place, options, expected) in [
        ("127.0.0.1", "sslmode=disable", false),
        ("127.0.0.1", "sslmode=prefer", true),
        ("127.0.0.1", "sslmode=require", true),
        ("127.0.0.1", "sslmode=verify-full", false),
        ("127.0.0.1", &trusting, true),
        ("localhost", &trusting, false),
        ("localhost", &trusting.replace("verify-full", "verify-ca"), true),
    ] {
        assert_eq!(works(&mut attempt(place, options)), expected, "{place} {options}");
    }
    // macOS takes its roots from the keychain, which a test must not change.
    if cfg!(target_os = "linux") {
        assert!(works(attempt("127.0.0.1", "sslmode=verify-full").env("SSL_CERT_FILE", &certificate)));
    }
}
