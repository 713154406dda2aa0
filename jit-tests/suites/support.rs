//! Runs the binary and outside tools.
