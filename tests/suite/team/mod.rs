//! Gateways on PostgreSQL. These need a server, so only `tests/postgres/run` runs them.

mod connections;
mod gateways;
mod migration;
mod outage;
mod refusals;
mod server;
mod storm;

use crate::{
    gateway::rig::{Listening, request, status},
    support::{Database, Sandbox},
};

/// A gateway's machine, with an empty database on the shared server.
fn host() -> Sandbox {
    let host = Sandbox::new();
    assert!(host.database.is_some(), "run this test with tests/postgres/run");
    host
}

fn database(host: &Sandbox) -> &Database {
    host.database.as_ref().unwrap()
}

fn health(gateway: &Listening) -> u16 {
    status(&gateway.raw(request("GET /health", "", "").as_bytes()))
}
