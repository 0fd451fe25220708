//! Advisory locks, which end with their transaction. They are taken in the order of this file, so that no two
//! transactions wait for each other.

use super::statement::{Statement, sql};
use crate::protocol::{Digest, ProjectNumber};

/// The first halves of the keys keep clear of other programs' locks.
const STORE: i32 = i32::from_be_bytes(*b"tntS");
const SESSION: i32 = i32::from_be_bytes(*b"tnts");
const PROJECT: i32 = i32::from_be_bytes(*b"tntp");

pub fn store() -> Statement {
    exclusive(STORE, 0)
}

/// Every writer that does not lock the store holds this.
pub fn share_of_store() -> Statement {
    sql("SELECT FROM pg_advisory_xact_lock_shared($1, 0)").with(STORE)
}

/// Two sessions may share a key, and then merely take turns.
pub fn session(Digest([a, b, c, d, ..]): Digest) -> Statement {
    exclusive(SESSION, i32::from_be_bytes([a, b, c, d]))
}

/// Several are locked in the order of their numbers.
pub fn project(number: ProjectNumber) -> Statement {
    exclusive(PROJECT, number.cast_signed())
}

fn exclusive(class: i32, key: i32) -> Statement {
    sql("SELECT FROM pg_advisory_xact_lock($1, $2)").with(class).with(key)
}
