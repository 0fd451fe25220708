//! Tests of owner.
