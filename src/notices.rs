//! Warnings that the user hears once.
