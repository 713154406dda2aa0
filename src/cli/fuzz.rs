//! `lanefold fuzz`.

use super::{Failure, Outcome};

/// Search for wrong folds, in lanefold or in another optimiser.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
