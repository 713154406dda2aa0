//! Times reading, folding, compiling and running.

fn main() {}
