//! `lanefold demo`: the main job on kernels that are built into the binary.

use super::input::Input;
use super::{Failure, Outcome, job, output};

const KERNELS: &str = include_str!("demo.ll");

/// Fold, check and time some built-in kernels.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Examples:
  lanefold demo
  lanefold demo --source | lanefold opt - --remarks
  lanefold demo --source | lanefold explain - -o demo.html")]
pub struct Args {
    #[command(flatten)]
    options: job::Options,
    /// Print the kernels' IR instead, to try the other commands on
    #[arg(long, conflicts_with_all = ["json", "names"])]
    source: bool,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    if args.source {
        return output::write(None, KERNELS).map(|()| Outcome::Fine);
    }
    job::run_on(&Input::parse("the demo".into(), KERNELS)?, &args.options)
}
