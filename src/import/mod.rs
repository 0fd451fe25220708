//! Brings past sessions and JSONL files into memory.
