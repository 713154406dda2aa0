//! The command line: one file a command, over shared input and output.

mod bench;
mod check;
mod demo;
mod emit;
mod explain;
mod fuzz;
mod input;
mod job;
mod opt;
mod output;
mod pairs;
mod run;
mod table;

use std::process::ExitCode;
use std::{fmt, io};

use clap::{Parser, Subcommand};

/// Removes needless SIMD shuffles from LLVM IR, proves the result, and times it.
///
/// Given a FILE and no command, it folds, checks and times each function, and prints a table.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    after_help = "\
Examples:
  lanefold demo
  clang -O2 -S -emit-llvm kernel.c -o - | lanefold -
  lanefold kernel.ll --function cross --json

Exit status: 0 fine; 1 something is wrong; 2 bad input or usage; 3 some verdict of `check` is unknown."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    job: job::Args,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Opt(opt::Args),
    Check(check::Args),
    Run(run::Args),
    Bench(bench::Args),
    Emit(emit::Args),
    Fuzz(fuzz::Args),
    Explain(explain::Args),
}

/// What a command that ran to its end has found. The discriminant is the exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Fine = 0,
    Wrong = 1,
    Unknown = 3,
}

/// Why a command stopped early.
enum Failure {
    /// Bad input or usage, ready to print.
    Rendered(String),
    /// Whoever read the output has gone, which is no error.
    ClosedPipe,
}

impl Failure {
    fn new(message: impl fmt::Display) -> Self {
        Self::Rendered(format!("error: {message}"))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::new(error) }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command {
        None => job::run(cli.job),
        Some(Command::Demo(args)) => demo::run(args),
        Some(Command::Opt(args)) => opt::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Bench(args)) => bench::run(args),
        Some(Command::Emit(args)) => emit::run(args),
        Some(Command::Fuzz(args)) => fuzz::run(args),
        Some(Command::Explain(args)) => explain::run(args),
    };
    match result {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Rendered(message)) => {
            anstream::eprintln!("{message}");
            ExitCode::from(2)
        }
    }
}
