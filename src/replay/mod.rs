//! Plays golden fixtures against a scratch store.
