//! Agents' transcripts as events, so that import and live capture share their code.
