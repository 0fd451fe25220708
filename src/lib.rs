//! A persistent hook worker for coding agents.
//!
//! The library's public face is [`protocol`], the frames that a worker speaks, and [`supervisor`], which
//! runs any such worker. With `default-features = false` the crate holds only these two. The other modules
//! make up the `tenter` binary, and may change in any release.

pub mod protocol;
pub mod supervisor;

#[cfg(feature = "full")]
mod agents;
#[cfg(feature = "full")]
mod base;
#[cfg(feature = "full")]
mod doors;
#[cfg(feature = "full")]
mod guard;
#[cfg(feature = "full")]
mod hooks;
#[cfg(feature = "full")]
mod memory;
#[cfg(feature = "full")]
mod runtime;

/// What the binary, the tests and the benchmark need of the private modules. Any release may change it.
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        agents::{
            Channel, decode, encode, tool_call,
            transcripts::{Format, Transcript},
            user_prompt,
        },
        base::{
            access::{Access, decide, decide_for_other_agent},
            config::{Config, DatabaseUrl, Home},
            digest::random_id,
            project::{identify, identify_past, normalise_remote, worktree_root},
        },
        doors::cli::main,
        guard::{Guard, Verdict, log::erase, shell_call},
        memory::{
            KnownProject, Label, MAX_TEXT_BYTES, Service, Sight,
            backend::{
                Lock, Passages, Patience, Progress, Reading, Records, Unembedded, VectorSpace,
                embedded::index::{
                    Index, LARGE_ROWS, Serial, Source,
                    bench::{compare, generate_vectors},
                },
                postgres::{bench::BenchDatabase, open as open_postgres, open_records},
            },
            capture::{MAX_PART_BYTES, Recorder, error_of_lesson, error_of_run, free_turn_id, step},
            recall::{
                Found, ModelChoice, Query, Search, Traits, Vector, fetch_model, model_problem,
                sentence_features,
            },
        },
        runtime::spool::{MAX_BYTES, MAX_WRITES},
    };
}
