//! Removes the lane moves that a function does not need.
