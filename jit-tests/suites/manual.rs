//! Tests of the manual's commands and examples.
