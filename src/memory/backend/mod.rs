//! The storage seam. A back end only keeps and finds; all that decides lives above it, once.

pub mod embedded;
mod passages;
pub mod postgres;
mod records;
mod timeline;

pub use self::{passages::*, records::*};

pub type Backend = (Box<dyn Records>, std::sync::Arc<dyn Passages>);
