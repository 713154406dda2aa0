//! `lanefold emit`.

use super::{Failure, Outcome};

/// Compile to an object file, assembly or Cranelift IR.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
