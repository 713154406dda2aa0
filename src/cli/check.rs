//! `lanefold check`.

use super::{Failure, Outcome};

/// Prove or refute rewrites.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
