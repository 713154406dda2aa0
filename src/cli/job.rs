//! `lanefold FILE`.

use super::{Failure, Outcome};

/// Fold, check and time each function.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
