//! `lanefold FILE`: the main job.

use std::fmt::Write;
use std::path::PathBuf;

use comfy_table::{Cell, Color};
use serde_json::json;

use super::input::{Input, Selection};
use super::table::{self, Table, counted};
use super::{Failure, Outcome, output};
use crate::check::Verdict;
use crate::report::{self, Report, Row, Stage, Untimed};
use crate::target::Target;

const OPTNONE_HINT: &str = "\
hint: functions marked `optnone`, as at -O0, are left alone. These give IR that lanefold can work on:
    clang -O2 -S -emit-llvm kernel.c
    rustc -O --crate-type=lib --emit=llvm-ir kernel.rs";

/// Fold, check and time each function.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// LLVM IR to fold, check and time, or - for standard input
    #[arg(required = true)]
    file: Option<PathBuf>,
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

pub fn run(args: Args) -> Result<Outcome, Failure> {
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

    let text = match &report.rows[..] {
        rows if options.json => rows.iter().map(|row| format!("{}\n", to_json(row))).collect(),
        [] => format!("{} defines no functions.\n", input.name),
        rows => to_table(rows) + &totals(&report),
    };
    output::write(None, text)?;
    if report.rows.iter().any(|row| matches!(row.cycles, Err(Untimed::OptNone))) {
        anstream::eprintln!("{OPTNONE_HINT}");
    }
    if report.rows.iter().any(Row::is_wrong) {
        anstream::eprintln!(
            "error: this is a fault in lanefold; `lanefold check` on the file shows the failing input"
        );
        return Ok(Outcome::Wrong);
    }
    Ok(Outcome::Fine)
}

fn to_table(rows: &[Row]) -> String {
    let mut table = Table::new(&["lane moves", "verdict", "cycles", "speed-up"]);
    let digits = rows.iter().map(|row| row.lane_moves()[1].to_string().len()).max().unwrap_or(1);
    for row in rows {
        let [before, after] = row.lane_moves();
        let changed = row.folded.function.is_some();
        let verdict = match row.check.as_ref().map(|check| &check.verdict) {
            None => Cell::new(""),
            Some(_) if row.is_wrong() => Cell::new("wrong").fg(Color::Red),
            Some(_) if !changed => Cell::new("unchanged"),
            Some(verdict @ Verdict::Unknown(_)) => Cell::new(verdict.name()).fg(Color::Yellow),
            Some(verdict) => Cell::new(verdict.name()).fg(Color::Green),
        };
        let [cycles, speedup] = match &row.cycles {
            Ok(it) if changed => [
                table::change(table::cycles(it.before.cycles), table::cycles(it.after.cycles), 4),
                table::speedup(it),
            ],
            Ok(it) => [Cell::new(table::cycles(it.before.cycles)), Cell::new("")],
            Err(_) => [Cell::new(""), Cell::new("")],
        };
        let moves = if changed { table::change(before, after, digits) } else { Cell::new(before) };
        table.row(&row.function.name, [moves, verdict, cycles, speedup], &note(row).unwrap_or_default());
    }
    table.render()
}

/// Why the row lacks a verdict or cycles.
fn note(row: &Row) -> Option<String> {
    match (row.check.as_ref().map(|check| &check.verdict), &row.cycles) {
        (Some(Verdict::Unknown(reason)), _) if row.folded.function.is_some() => Some(reason.to_string()),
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
        count(|row| row.folded.function.is_some()),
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
        "changed": row.folded.function.is_some(),
        "verdict": row.check.as_ref().map(|check| check.verdict.name()),
        "hardware_inputs": row.check.as_ref().map_or(0, |check| check.hardware_inputs),
        "before": side(0),
        "after": side(1),
        "speedup": cycles.and_then(|cycles| cycles.speedup),
        "note": note(row),
    })
}
