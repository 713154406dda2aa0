//! `lanefold bench`.

use super::{Failure, Outcome};

/// Count the cycles of each function, before and after.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
