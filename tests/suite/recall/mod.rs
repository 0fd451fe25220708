//! Finding memories: the search on its own with the real model, and through the binary.

mod behaviour;
mod crowding;
mod download;
mod erasure;
mod indexes;
mod network;
mod paraphrases;
mod shelf;
mod silence;
