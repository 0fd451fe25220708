//! What English prose states, told by its wording: a standing rule, a warning about code, work that is left.
//! No I/O, and no embedding model.

mod gist;
mod remark;
mod rule;
mod stance;
mod words;

use super::recall::sentences;

pub use self::{
    gist::{clip, gist, has_loose_ends},
    remark::{Remark, Weight, asks_for_history, remarks},
    rule::{Statement, Wish, is_a_hold, statements, utterances, wish},
    stance::{Relation, Stance, is_superseded, subjects},
};
