//! The worker's channel and the one-shot hook.

mod endings;
mod frames;
mod one_shot;
mod operations;
mod properties;
mod schemas;
