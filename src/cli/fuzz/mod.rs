//! `lanefold fuzz`: campaigns against lanefold or another optimiser.

mod campaign;
mod findings;
mod judge;
mod judgement;
mod process;
mod rival;
mod supply;
mod worker;

use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::json;

use self::campaign::{Campaign, Tally};
use self::findings::Findings;
use self::rival::Reply;
use self::supply::Supply;
use super::input::{Input, Selection};
use super::{Failure, Outcome, output};
use crate::ir::Function;
use crate::{fuzz, text};

/// Search for wrong folds, in lanefold or in another optimiser.
///
/// Each fault is reduced and written to a file of its own as an @src/@tgt pair. The exit status is
/// 1 if there is any. Ctrl-C keeps what was found.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Examples:
  lanefold fuzz --time 10
  lanefold fuzz --against 'opt -mtriple=x86_64 -passes=vector-combine -S' --out faults
  lanefold fuzz kernels.ll --against 'opt -passes=vector-combine -S'
  lanefold fuzz --replay faults/*.ll --against 'build/bin/opt -passes=vector-combine -S'")]
pub struct Args {
    /// Mutate the functions in these files instead of generating new ones
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fuzz this shell command, which reads IR on standard input and prints IR
    #[arg(long, value_name = "CMD")]
    against: Option<String>,
    /// The same seed gives the same functions [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long [default: 60, unless the functions run out]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Stop after this many functions
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// The folder for findings, made when there is one
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// Try every mask of up to four lanes, alone and in pairs around an operation
    #[arg(long, conflicts_with_all = ["files", "seed"])]
    exhaustive: bool,
    /// Try the functions in the files as they are
    #[arg(long, requires = "files", conflicts_with = "seed")]
    replay: bool,
    /// The number of functions to judge at once [default: one a core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How long one function may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    timeout: Duration,
    /// Print the functions instead of judging them
    #[arg(long, requires = "count", conflicts_with_all = ["against", "json"])]
    print: bool,
    /// Print one JSON object a finding
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: Selection,
    #[arg(long, hide = true)]
    worker: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero() && duration.as_secs() <= u32::MAX.into())
        .ok_or("expected a positive number")
}

impl Args {
    fn time_limit(&self) -> Option<Duration> {
        let runs_out = self.exhaustive || self.replay || self.count.is_some();
        self.time.or((!runs_out).then_some(Duration::from_secs(60)))
    }
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    if args.worker {
        worker::serve()?;
        return Ok(Outcome::Fine);
    }
    let (supply, origin) = supply(&args)?;
    if args.print {
        let functions: Vec<Function> =
            std::iter::from_fn(|| supply.next()).flat_map(|batch| batch.functions).collect();
        output::write(None, text::print_functions(&functions.iter().collect::<Vec<_>>()))?;
        return Ok(Outcome::Fine);
    }
    Findings::try_folder(&args.out).map_err(|error| {
        Failure::new(format!("cannot write findings to {}: {}", args.out.display(), error.kind()))
    })?;
    process::catch_interrupts()?;
    if let Some(command) = &args.against {
        try_out(command, args.timeout)?;
    }
    anstream::eprintln!("fuzzing with {origin}");
    let threads = args.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let tally = Campaign::new(&args, supply, origin, ProgressBar::new_spinner()).run(threads)?;
    report(&args, &tally)
}

/// The campaign's functions, and what to call them.
fn supply(args: &Args) -> Result<(Supply, String), Failure> {
    let (count, seed) =
        (args.count.unwrap_or(u64::MAX), args.seed.unwrap_or_else(|| fastrand::u32(..).into()));
    let originals = originals(args)?;
    Ok(if args.exhaustive {
        (Supply::listed(fuzz::exhaustive(), count), "all short masks".into())
    } else if args.replay {
        (Supply::listed(originals.into_iter(), count), "the given files".into())
    } else {
        let origin = format!("{}seed {seed}", if originals.is_empty() { "" } else { "mutants from " });
        (Supply::random(seed, originals, count), origin)
    })
}

/// The functions in the user's files that can stand alone.
fn originals(args: &Args) -> Result<Vec<Function>, Failure> {
    let inputs = args.files.iter().map(|path| Input::read(path)).collect::<Result<Vec<_>, _>>()?;
    let all = inputs.iter().flat_map(|input| &input.module.functions);
    let chosen: Vec<&Function> = all.filter(|function| args.selection.includes(function)).collect();
    match (inputs.first(), &chosen[..]) {
        (None, _) if args.selection.names.is_empty() => return Ok(Vec::new()),
        (None, _) => {
            return Err(Failure::new("--function picks among the functions of a FILE, and none is given"));
        }
        (Some(first), []) => {
            args.selection.functions(first)?;
            return Err(Failure::new(format!("{} defines no function", first.name)));
        }
        _ => {}
    }
    let (usable, left_out): (Vec<_>, Vec<_>) =
        chosen.into_iter().map(|function| fuzz::detached(function).ok_or(function)).partition(Result::is_ok);
    if usable.is_empty() {
        return Err(Failure::new("there is no function of which lanefold models every instruction"));
    } else if let [Err(first), others @ ..] = &left_out[..] {
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        anstream::eprintln!(
            "note: left out @{}{others}, for what lanefold does not model",
            output::demangle(&first.name)
        );
    }
    Ok(usable.into_iter().flatten().collect())
}

/// Makes sure that `command` runs, and gives back the simplest of functions.
fn try_out(command: &str, limit: Duration) -> Result<(), Failure> {
    let problem = match rival::optimise(command, "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n", limit)? {
        Reply::Printed(after)
            if text::parse(after.as_str()).is_ok_and(|module| !module.functions.is_empty()) =>
        {
            return Ok(());
        }
        Reply::Printed(_) => "it printed no function as IR text (`opt` needs `-S`)".into(),
        Reply::Refused(message) => message,
        Reply::Failed(fault) => fault.detail,
    };
    Err(Failure::new(format_args!(
        "`{command}` fails on a function that only returns its argument:\n{problem}"
    )))
}

fn report(args: &Args, tally: &Tally) -> Result<Outcome, Failure> {
    anstream::eprintln!("{tally}");
    if let Some(reason) = &tally.refusal {
        anstream::eprintln!("note: the first refusal:\n{reason}");
    }
    // A replay asks about each of its functions.
    let is_thin = tally.tested() <= tally.functions / 10 || args.replay && tally.refused > 0;
    if is_thin && args.against.is_some() && tally.findings.groups.is_empty() {
        let (tested, all) = (tally.tested(), tally.functions);
        return Err(Failure::new(format!(
            "only {tested} of {all} functions were tested, so this is no clean run"
        )));
    }
    // A terminal has shown each finding as it was made.
    let is_shown = !args.json && io::stdout().is_terminal() && io::stderr().is_terminal();
    for (path, group) in tally.findings.groups.iter().filter(|_| !is_shown) {
        let (file, fault) = (path.display().to_string(), &group.fault);
        let line = if args.json {
            json!({ "function": "src", "file": file, "kind": fault.kind.name(), "cause": fault.cause, "count": group.count }).to_string()
        } else {
            format!("{file}: {fault}")
        };
        writeln!(io::stdout(), "{line}")?;
    }
    Ok(if tally.findings.groups.is_empty() { Outcome::Fine } else { Outcome::Wrong })
}
