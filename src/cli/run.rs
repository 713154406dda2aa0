//! `lanefold run`.

use super::{Failure, Outcome};

/// Compile one function and call it.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
