//! Measures the planned shuffle sequences against their costs.

fn main() {}
