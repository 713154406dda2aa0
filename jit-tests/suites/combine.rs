//! Tests of the combiner.
