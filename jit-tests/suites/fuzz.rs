//! Tests of `fuzz`.
