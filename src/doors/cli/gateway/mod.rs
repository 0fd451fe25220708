//! `serve --http`, `token`, `join` and `ui`.

mod join;
mod serve;
mod token;
mod ui;

pub use self::{join::Join, serve::serve, token::Token, ui::Ui};
