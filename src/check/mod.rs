//! Decides whether one function refines another.
