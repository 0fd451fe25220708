//! What travels between processes, and the types that the rest of the crate shares. No I/O here.

mod control;
mod event;
mod frame;
mod graph;
mod hello;
mod id;
mod json;
mod lines;
mod memory;
mod observation;
mod payload;
mod refusal;
mod reply;
mod request;
mod results;
mod schema;
mod scope;

pub use control::*;
pub use event::*;
pub use frame::*;
pub use graph::*;
pub use hello::*;
pub use id::*;
pub use json::*;
pub use lines::*;
pub use memory::*;
pub use observation::*;
pub use payload::*;
pub use refusal::*;
pub use reply::*;
pub use request::*;
pub use results::*;
pub use schema::*;
pub use scope::*;

/// Keeps `false` flags out of the JSON.
fn is_false(flag: &bool) -> bool {
    !flag
}
