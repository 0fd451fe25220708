//! The two doors that speak HTTP: the gateway for other hosts, and the viewer for the user's browser.
//!
//! Neither holds memory logic. Both are clients of the owner like any other, except a gateway that has a database.

mod api;
mod database;
mod exchange;
mod grant;
mod mcp;
mod metrics;
mod naming;
mod scripts;
mod server;
mod serving;
mod store;
pub mod tokens;
pub mod viewer;

pub use self::{
    api::routes,
    database::Database,
    server::{Server, listen_address},
    serving::{Serving, running},
    store::Store,
};
