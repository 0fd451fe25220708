//! What every other part stands on: settings, projects, access, redaction, state files and the log.

pub mod access;
pub mod age;
pub mod config;
pub mod crash;
pub mod diff;
pub mod digest;
pub mod files;
pub mod logging;
pub mod notices;
pub mod project;
pub mod proxy;
pub mod readiness;
pub mod redact;
pub mod text;
pub mod tls;
