//! The two doors that speak HTTP: the gateway for other hosts, and the viewer for the user's browser.
//!
//! Both are clients of the owner like any other, and hold no memory logic.

mod api;
mod exchange;
mod grant;
mod mcp;
mod metrics;
mod naming;
mod scripts;
mod server;
mod serving;
pub mod tokens;
pub mod viewer;

pub use self::{
    api::routes,
    server::{Server, listen_address},
    serving::{Serving, running},
};
