//! `lanefold opt`.

use super::{Failure, Outcome};

/// Print the folded module.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
