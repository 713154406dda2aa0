//! Cycles of compiled code.
