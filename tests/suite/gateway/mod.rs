//! A real gateway in one home, with clients in others; and the viewer's server.

mod clients;
mod graph;
mod holders;
mod import;
mod join;
mod limits;
mod mcp;
mod metrics;
mod outage;
pub mod rig;
mod scope;
mod scripts;
mod tls;
mod tokens;
mod viewer;
