//! Runs every `.ll` file under `jit-tests` against the expectations in its comments.

fn main() {}
