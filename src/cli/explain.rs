//! `lanefold explain`.

use super::{Failure, Outcome};

/// Draw where each lane goes, before and after.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
