//! Reading text without a model: its words, its passages, and what a prompt asks. No I/O.

mod dates;
mod passages;
mod prompt;
mod words;

pub use dates::Period;
pub use passages::passages;
pub use prompt::Ask;
pub use words::{Analyzer, is_ideograph, marks_a_change};
