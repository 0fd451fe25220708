//! What English prose states, told by its wording: a standing rule, a warning about code, work that is left.
//! No I/O, and no model.

mod gist;
mod remark;
mod rule;
mod sentences;
mod stance;
mod words;

pub use self::{
    gist::{clip, gist, has_loose_ends},
    remark::{Remark, Weight, asks_for_history, files_named, remarks},
    rule::{Statement, statements, wishes},
    stance::{Relation, Stance, is_superseded, subjects},
};
