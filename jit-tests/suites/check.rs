//! Tests of `check` and `run`.
