//! Tests of supervisor.
