//! `lanefold bench`: latency, throughput and instructions, before and after.

use std::path::PathBuf;

use comfy_table::Cell;
use serde_json::json;

use super::input::{Input, Selection};
use super::table::{self, Table};
use super::{Failure, Outcome, emit, output, pairs};
use crate::codegen::Code;
use crate::combine;
use crate::ir::Function;
use crate::target::Target;
use crate::timing::{self, Comparison, Effort, Figure, Method, Subject, Timer};

/// Count the cycles of each function, before and after.
///
/// With one file, "after" is lanefold's fold of it. With two, it is the function of the same name in
/// the second. Nothing is checked here: `lanefold check` takes the same files.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Examples:
  lanefold bench kernels.ll
  lanefold bench kernels.ll --function cross --json
  opt -O3 -S kernels.ll | lanefold bench kernels.ll -")]
pub struct Args {
    /// LLVM IR, or - for standard input
    #[arg(value_name = "FILE")]
    before: PathBuf,
    /// Another version of its functions
    after: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Print JSON Lines, one object a function
    #[arg(long)]
    json: bool,
}

struct Measures {
    latency: Option<Comparison>,
    throughput: Comparison,
    instructions: [usize; 2],
}

/// A function's measures, or why it has none.
type Row<'f> = (&'f Function, Result<Measures, String>);

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let (input, other) = Input::read_both(&args.before, args.after.as_deref())?;
    let functions = args.selection.functions(&input)?;
    let mut timer = Timer::new(Effort::Precise).map_err(Failure::new)?;
    let bar = output::progress(functions.len(), "timing");
    let mut time = |before: &Function, after: Option<&Function>| {
        bar.set_message(output::demangle(&before.name).into_owned());
        let measures = measure(&mut timer, before, after);
        bar.inc(1);
        measures.map_err(|error| error.to_string())
    };
    let rows: Vec<Row> = match &other {
        Some(other) => pairs::namesakes(&functions, &other.module)
            .into_iter()
            .map(|(before, after)| match after {
                Some(_) => (before, time(before, after)),
                None => (before, Err(format!("not in {}", other.name))),
            })
            .collect(),
        None => {
            let fold = |function| combine::fold(function, &combine::Options::new(Target::host())).function;
            functions.iter().map(|&before| (before, time(before, fold(before).as_ref()))).collect()
        }
    };
    drop(bar);
    let text = match &rows[..] {
        rows if args.json => output::json_lines(rows.iter().map(|row| to_json(row, timer.method()))),
        [] => format!("{} defines no functions.\n", input.name),
        rows => to_table(rows, timer.method()),
    };
    output::write(None, text)?;
    if other.is_none() {
        input.warn_if_unoptimised(&args.selection);
    }
    Ok(Outcome::Fine)
}

fn measure(
    timer: &mut Timer,
    before: &Function,
    after: Option<&Function>,
) -> Result<Measures, timing::Error> {
    let subject = Subject::new(before, after)?;
    let count = |function| {
        Code::compile(function, Target::host())
            .map(|code| emit::listing(&code).iter().filter(|line| line.is_instruction).count())
    };
    Ok(Measures {
        latency: timer.latency(&subject)?,
        throughput: timer.throughput(&subject)?,
        instructions: [count(before)?, count(after.unwrap_or(before))?],
    })
}

fn to_table(rows: &[Row], method: Method) -> String {
    let mut table = Table::new(&["", "before", "after", "speed-up"]);
    let figure = |it: Figure| {
        Cell::new(format!("{} ±{:.1}%", table::cycles(it.cycles), 100.0 * it.spread / it.cycles))
    };
    let cycles =
        |name, it: &Comparison| [Cell::new(name), figure(it.before), figure(it.after), table::speedup(it)];
    for (function, measures) in rows {
        match measures {
            Ok(Measures { latency, throughput, instructions: [before, after] }) => {
                table.row(&function.name, cycles("throughput", throughput), "");
                if let Some(latency) = latency {
                    table.row("", cycles("latency", latency), "");
                }
                let counts = ["instructions", &before.to_string(), &after.to_string(), ""].map(Cell::new);
                table.row("", counts, "");
            }
            Err(reason) => table.row(&function.name, [""; 4].map(Cell::new), reason),
        }
    }
    format!("{}\nCore cycles of one run on this machine ({}), by {method}.\n", table.render(), Target::host())
}

fn to_json((function, measures): &Row, method: Method) -> serde_json::Value {
    let note = measures.as_ref().err();
    let measures = measures.as_ref().ok();
    let (latency, throughput) = (measures.and_then(|it| it.latency), measures.map(|it| it.throughput));
    let side = |index: usize| {
        let [latency, throughput] = [latency, throughput].map(|it| it.map(|it| [it.before, it.after][index]));
        json!({
            "latency": latency.map(|figure| figure.cycles),
            "latency_spread": latency.map(|figure| figure.spread),
            "throughput": throughput.map(|figure| figure.cycles),
            "throughput_spread": throughput.map(|figure| figure.spread),
            "instructions": measures.map(|it| it.instructions[index]),
        })
    };
    json!({
        "function": function.name.as_str(),
        "before": side(0),
        "after": side(1),
        "speedup": {
            "latency": latency.and_then(|it| it.speedup),
            "throughput": throughput.and_then(|it| it.speedup),
        },
        "method": method.to_string(),
        "note": note,
    })
}
