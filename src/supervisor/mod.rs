//! Runs a worker that speaks the [`protocol`](crate::protocol) frames, and keeps it running.
//!
//! A [`Supervisor`] starts its worker at the first request, matches replies to requests by id, gives each
//! request a timeout, and replaces a worker that exits or hangs. It needs a tokio runtime with I/O and time.
//!
//! ```no_run
//! use std::{process::Command, time::Duration};
//!
//! use serde_json::json;
//! use tenter::supervisor::{Error, Supervisor};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Error> {
//! let (mut worker, mut one_shot) = (Command::new("tenter"), Command::new("tenter"));
//! worker.arg("worker");
//! one_shot.arg("hook");
//! let supervisor = Supervisor::builder(worker).timeout(Duration::from_secs(2)).fallback(one_shot).build();
//!
//! let payload = json!({
//!     "hookName": "tool_call", "taskId": "session-1", "workspaceRoots": ["/home/dev/shop"],
//!     "tool_call": {"id": "1", "name": "run_commands", "input": {"commands": ["cargo test"]}},
//! });
//! let response = supervisor.event(&payload).await?;
//! println!("cancel: {}, answered by {:?}", response.control.cancel, response.route);
//!
//! let recalled = supervisor.call("recall", &json!({"query": "how do we deploy?"})).await?;
//! println!("{}", recalled["memories"]);
//!
//! supervisor.shutdown().await;
//! # Ok(())
//! # }
//! ```
//!
//! # What you can rely on
//!
//! - **A request is sent at most once**, unless you set a [fallback](Builder::fallback).
//! - **Every future is safe to cancel.** A request that was still queued is never sent; one that was being
//!   written is written whole, and its reply is dropped.
//! - **A worker can't block you or fill your memory.** Lines that are no frames and late replies are
//!   ignored, and only the last 4 KiB of stderr are kept, for [`Error`]s.
//! - **Nothing is left behind.** A worker gets a process group of its own, which is killed when the worker
//!   ends, when the supervisor or its runtime is dropped, and when your process dies, even of SIGKILL.
//!
//! A worker may send operations too: see [`Builder::on_call`]. [`OneShot`] runs a command for each event.

mod builder;
mod calls;
mod error;
mod group;
mod handle;
mod keeper;
mod one_shot;
mod process;
mod response;
mod tail;
mod worker;

pub use builder::Builder;
pub use error::Error;
pub use handle::Supervisor;
pub use one_shot::OneShot;
pub use response::{Response, Route};

#[cfg(doctest)]
#[doc = include_str!("../../docs/supervisor.md")]
struct Manual;
