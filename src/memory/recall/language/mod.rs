//! Reading text without the embedding model: its words, its passages, and what a prompt asks. No I/O.

mod cues;
mod dates;
mod files;
mod follow_up;
mod intent;
mod kinds;
mod passages;
mod phrases;
mod prompt;
pub mod sentences;
mod spelling;
mod traits;
mod words;

pub use cues::{marks_a_change, marks_a_correction, sets_anew};
pub use dates::Period;
pub use files::files_named;
pub use follow_up::{FollowUp, agrees_to_a_denial, concedes, follow_up, offers, reports_back};
pub use intent::{Intent, Request, tickets};
pub use kinds::{Answered, Said, features as sentence_features, past_filler};
pub use passages::{passages, title};
pub use phrases::Phrases;
pub use prompt::Ask;
pub use spelling::{correctable, respellings};
pub use traits::Traits;
pub use words::{Analyzer, is_ideograph, is_stop_word};
