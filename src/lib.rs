//! A persistent hook worker for coding agents.
//!
//! The library's public face is [`protocol`], the frames that a worker speaks, and [`supervisor`], which
//! runs any such worker. With `default-features = false` the crate holds only these two. The other modules
//! make up the `tenter` binary, and may change in any release.

pub mod protocol;
pub mod supervisor;

#[cfg(feature = "full")]
#[doc(hidden)]
pub mod access;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod agents;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod config;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod digest;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod dispatch;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod gateway;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod guard;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod hooks;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod import;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod link;
#[cfg(feature = "full")]
mod logging;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod mcp;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod memory;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod notices;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod owner;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod project;
#[cfg(feature = "full")]
mod readiness;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod redact;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod replay;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod shell;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod text;
#[cfg(feature = "full")]
mod tls;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod worker;
