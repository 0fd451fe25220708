//! Gateways on PostgreSQL. These need a server, so only `tests/postgres/run` runs them.

mod connections;
mod gateways;
mod migration;
mod outage;
mod refusals;
mod server;
mod storm;

use crate::gateway::rig::{Listening, request, status};

fn health(gateway: &Listening) -> u16 {
    status(&gateway.raw(request("GET /health", "", "").as_bytes()))
}
