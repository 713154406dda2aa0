//! Tests of the operation table.
