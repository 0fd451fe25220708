//! Memories in and out: JSONL files, exports, and the agents' transcripts. A client of the owner like any other.

mod batch;
mod export;
mod importer;
mod report;
mod row;

pub use export::{export_all, export_project};
pub use importer::Importer;
pub use report::Report;
