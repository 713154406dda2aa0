//! `lanefold demo`.

use super::{Failure, Outcome};

/// Run the main job on kernels built into the binary.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_: Args) -> Result<Outcome, Failure> {
    Err(Failure::new("this command is not built yet"))
}
