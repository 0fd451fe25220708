//! Finding memories: the search on its own with the real model, and through the binary.

mod behaviour;
mod download;
mod indexes;
mod shelf;
