//! `lanefold FILE`: the main job.

use std::fmt::Write;
use std::path::PathBuf;

use clap::CommandFactory;
use clap::builder::{PathBufValueParser, TypedValueParser};
use comfy_table::{Cell, Color};
use serde_json::json;

use super::input::{self, Input, Selection};
use super::table::{self, Table, counted};
use super::{Cli, Failure, Outcome, output, pairs};
use crate::check::Verdict;
use crate::report::{self, Report, Row, Stage, Untimed};
use crate::target::Target;

/// Fold, check and time each function.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// LLVM IR to fold, check and time, or - for standard input
    #[arg(required = true, value_parser = PathBufValueParser::new().try_map(not_a_command))]
    file: Option<PathBuf>,
    // These two are taken only to be refused in better words than clap's.
    #[arg(hide = true)]
    more: Vec<PathBuf>,
    #[arg(short, hide = true)]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// What the main job takes besides its input.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Print JSON Lines, one object a function
    #[arg(long)]
    json: bool,
}

/// Any first word that is no command counts as a file, so this is where a misspelt command ends up.
fn not_a_command(file: PathBuf) -> Result<PathBuf, String> {
    if file.exists() || file.extension().is_some() {
        return Ok(file);
    }
    let (word, cli) = (file.to_string_lossy(), Cli::command());
    match input::nearest(&word, cli.get_subcommands().map(clap::Command::get_name)) {
        Some(command) if command == word => Err(format!("a command goes first: `lanefold {command} ...`")),
        Some(command) => Err(format!("no such file or command; did you mean `lanefold {command}`?")),
        None => Ok(file),
    }
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    if !args.more.is_empty() {
        return Err(Failure::new(
            "expected a command or one file; `lanefold check` and `lanefold bench` compare two",
        ));
    }
    if args.output.is_some() {
        return Err(Failure::new(
            "only a table is printed here; `lanefold opt FILE -o OUT` writes the folded IR",
        ));
    }
    let file = args.file.ok_or_else(|| Failure::new("no input file"))?;
    run_on(&Input::read(&file)?, &args.options)
}

/// Does the main job on a module that has been read.
pub fn run_on(input: &Input, options: &Options) -> Result<Outcome, Failure> {
    let functions = options.selection.functions(input)?;
    let bar = output::progress(functions.len(), "checking");
    let report = report::run(&functions, |stage, function| {
        if stage == Stage::Timed && bar.prefix() != "timing" {
            bar.set_prefix("timing");
            bar.reset();
        }
        bar.set_message(output::demangle(&function.name).into_owned());
        bar.inc(1);
    });
    drop(bar);
    let report = report.map_err(Failure::new)?;

    let text = match &report.rows[..] {
        rows if options.json => output::json_lines(rows.iter().map(to_json)),
        [] => format!("{} defines no functions.\n", input.name),
        rows => to_table(rows) + &totals(&report),
    };
    let is_wrong = report.rows.iter().any(Row::is_wrong);
    let outcome = output::conclude(None, text, if is_wrong { Outcome::Wrong } else { Outcome::Fine })?;
    input.warn_if_unoptimised(&options.selection);
    if !pairs::rewrites(&input.module, &options.selection).is_empty() {
        anstream::eprintln!(
            "hint: @src and @tgt were not compared with each other; `lanefold check` does that"
        );
    }
    if is_wrong {
        anstream::eprintln!(
            "error: this is a fault in lanefold; `lanefold check` on the file shows the failing input"
        );
    }
    Ok(outcome)
}

fn to_table(rows: &[Row]) -> String {
    let mut table = Table::new(&["lane moves", "verdict", "cycles", "speed-up"]);
    let digits = rows.iter().map(|row| row.lane_moves()[1].to_string().len()).max().unwrap_or(1);
    for row in rows {
        let [before, after] = row.lane_moves();
        let changed = row.is_changed();
        let [cycles, speedup] = match &row.cycles {
            Ok(it) if changed => [
                table::change(table::cycles(it.before.cycles), table::cycles(it.after.cycles), 4),
                table::speedup(it),
            ],
            Ok(it) => [Cell::new(table::cycles(it.before.cycles)), Cell::new("")],
            Err(_) => [Cell::new(""), Cell::new("")],
        };
        let moves = if changed { table::change(before, after, digits) } else { Cell::new(before) };
        table.row(&row.function.name, [moves, verdict(row), cycles, speedup], &note(row).unwrap_or_default());
    }
    table.render()
}

fn verdict(row: &Row) -> Cell {
    match row.check.as_ref().map(|check| &check.verdict) {
        None => Cell::new(""),
        Some(_) if row.is_wrong() => Cell::new("wrong").fg(Color::Red),
        Some(_) if !row.is_changed() => Cell::new("unchanged"),
        Some(verdict @ Verdict::Unknown(_)) => Cell::new(verdict.name()).fg(Color::Yellow),
        Some(verdict) => Cell::new(verdict.name()).fg(Color::Green),
    }
}

/// Why the row lacks a verdict or cycles.
fn note(row: &Row) -> Option<String> {
    match (row.check.as_ref().map(|check| &check.verdict), &row.cycles) {
        (Some(Verdict::Unknown(reason)), _) if row.is_changed() => Some(reason.to_string()),
        (_, cycles) => cycles.as_ref().err().map(Untimed::to_string),
    }
}

fn totals(report: &Report) -> String {
    let count = |test: fn(&Row) -> bool| report.rows.iter().filter(|row| test(row)).count();
    let [before, after] =
        [0, 1].map(|side| report.rows.iter().map(|row| row.lane_moves()[side]).sum::<usize>());
    let mut text = format!(
        "\n{}: {} folded, {} checked on the hardware, {} timed.\nLane moves: {before} → {after}.\n",
        counted(report.rows.len(), "function"),
        count(|row| row.is_changed()),
        count(|row| row.check.as_ref().is_some_and(|check| check.hardware_inputs > 0)),
        count(|row| row.cycles.is_ok()),
    );
    if let Some(mean) = report.mean_speedup() {
        _ = writeln!(text, "The folded ones run {mean:.2}x as fast (geometric mean).");
    }
    if let Some(method) = report.method {
        _ = writeln!(text, "Cycles are throughput on this machine ({}), by {method}.", Target::host());
    }
    text
}

fn to_json(row: &Row) -> serde_json::Value {
    let cycles = row.cycles.as_ref().ok();
    let side = |index: usize| {
        let figure = cycles.map(|cycles| [cycles.before, cycles.after][index]);
        json!({ "lane_moves": row.lane_moves()[index], "throughput": figure.map(|figure| figure.cycles) })
    };
    json!({
        "function": row.function.name.as_str(),
        "changed": row.is_changed(),
        "verdict": row.check.as_ref().map(|check| check.verdict.name()),
        "hardware_inputs": row.check.as_ref().map_or(0, |check| check.hardware_inputs),
        "before": side(0),
        "after": side(1),
        "speedup": cycles.and_then(|cycles| cycles.speedup),
        "note": note(row),
    })
}
