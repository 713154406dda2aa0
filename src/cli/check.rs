//! `lanefold check`: proves or refutes rewrites, lanefold's own or anyone's.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::input::{Input, Selection};
use super::output::{self, demangle};
use super::{Failure, Outcome, pairs};
use crate::check::{self, Counterexample, Report, Typed, Verdict};
use crate::combine;
use crate::ir::{Attributes, Function, Slot};
use crate::target::Target;
use crate::text;

/// Prove or refute rewrites.
///
/// With one file, checks its @src/@tgt pairs (also @src1/@tgt1, @src_x/@tgt_x), or, if it has none,
/// lanefold's own fold of each function. With two, checks each function of AFTER against its
/// namesake in FILE.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Verdicts:
  proved   holds for every input
  tested   no proof, but it held on all inputs tried
  wrong    fails on the input shown
  unknown  for the reason shown

Exit status: 0 if all hold, 1 if one is wrong, 2 for bad input, 3 if one is unknown and none wrong.

Examples:
  lanefold check rewrite.ll
  opt -passes=vector-combine -S kernel.ll | lanefold check kernel.ll -
  lanefold check --json kernel.ll | jq -r 'select(.verdict != \"proved\").function'")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    file: PathBuf,
    /// The same functions after an optimiser has run
    after: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Print one JSON object for each function
    #[arg(long)]
    json: bool,
    /// Try other inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many inputs to try where there is no proof
    #[arg(long, value_name = "N", default_value_t = check::Options::default().inputs, value_parser = clap::value_parser!(u32).range(1..))]
    inputs: u32,
    /// Only interpret; compile and run nothing
    #[arg(long)]
    no_hardware: bool,
}

/// A source, and its target unless lanefold is to fold it.
type Pair<'m> = (&'m Function, Option<&'m Function>);

struct Row<'m> {
    source: &'m Function,
    /// The name of the target.
    target: &'m str,
    changed: bool,
    report: Report,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let (before, after) = Input::read_both(&args.file, args.after.as_deref())?;
    let pairs = match &after {
        Some(after) => between(&before, after, &args.selection)?,
        None => within(&before, &args.selection)?,
    };
    if before.module.functions.is_empty() {
        return Err(Failure::new(format!("{} defines no function to check", before.name)));
    }
    let options = check::Options {
        seed: args.seed,
        inputs: args.inputs,
        hardware: !args.no_hardware,
        ..Default::default()
    };
    let folding = combine::Options::new(Target::host());
    let progress = output::progress(pairs.len(), "checking");
    let row = |&(source, target): &Pair<'_>| {
        let folded = target.is_none().then(|| combine::fold(source, &folding).function).flatten();
        let changed = folded.is_some() || target.is_some_and(|target| body(source) != body(target));
        let report = check::refines(source, target.or(folded.as_ref()).unwrap_or(source), &options);
        progress.inc(1);
        (changed, report)
    };
    let reports: Vec<_> = pairs.par_iter().with_max_len(1).map(row).collect();
    drop(progress);
    let rows = pairs.iter().zip(reports).map(|(&(source, target), (changed, report))| Row {
        source,
        target: &target.unwrap_or(source).name,
        changed,
        report,
    });
    let rows: Vec<_> = rows.collect();
    let text = if args.json {
        output::json_lines(rows.iter().map(Row::json))
    } else {
        table(&rows, args.after.as_ref().unwrap_or(&args.file))
    };
    let any = |name| rows.iter().any(|row| row.report.verdict.name() == name);
    let outcome = match () {
        () if any("wrong") || rows.iter().any(|row| row.report.codegen_fault.is_some()) => Outcome::Wrong,
        () if any("unknown") => Outcome::Unknown,
        () => Outcome::Fine,
    };
    output::conclude(None, text, outcome)
}

fn within<'m>(input: &'m Input, selection: &Selection) -> Result<Vec<Pair<'m>>, Failure> {
    let (selected, all) =
        (selection.functions(input)?, pairs::rewrites(&input.module, &Selection::default()));
    if all.is_empty() {
        return Ok(selected.into_iter().map(|function| (function, None)).collect());
    }
    // A misspelt half of a pair would otherwise go unchecked.
    let paired: FxHashSet<_> = all.iter().flat_map(|(source, target)| [&source.name, &target.name]).collect();
    for name in selected.iter().map(|function| &function.name).filter(|name| !paired.contains(name)) {
        if name.starts_with("src") || name.starts_with("tgt") || !selection.names.is_empty() {
            anstream::eprintln!("warning: @{} is in no @src/@tgt pair, and is not checked", demangle(name));
        }
    }
    let wanted = pairs::rewrites(&input.module, selection);
    if wanted.is_empty() {
        return Err(Failure::new("no pair is selected"));
    }
    Ok(wanted.into_iter().map(|(source, target)| (source, Some(target))).collect())
}

fn between<'m>(before: &'m Input, after: &'m Input, selection: &Selection) -> Result<Vec<Pair<'m>>, Failure> {
    let mut found = Vec::new();
    for (target, source) in pairs::namesakes(&selection.functions(after)?, &before.module) {
        match source {
            Some(source) => found.push((source, Some(target))),
            None => anstream::eprintln!("warning: {} defines no @{}", before.name, demangle(&target.name)),
        }
    }
    if found.is_empty() {
        return Err(Failure::new(format!("{} and {} have no function in common", before.name, after.name)));
    }
    Ok(found)
}

/// What tells whether a function has changed: the attributes of its signature, and its instructions.
fn body(function: &Function) -> (Vec<Option<&Attributes>>, Vec<String>) {
    let listing = text::Listing::new(function);
    let slots = function.params.iter().copied().map(Slot::Value).chain([Slot::Return]);
    (
        slots.map(|slot| function.attributes.get(&slot)).collect(),
        function.insts().map(|inst| listing.instruction(inst)).collect(),
    )
}

/// `file` has the targets.
fn table(rows: &[Row], file: &Path) -> String {
    let names: Vec<_> = rows.iter().map(|row| demangle(&row.source.name)).collect();
    let width = names.iter().map(|name| name.chars().count()).filter(|&width| width <= 48).max().unwrap_or(0);
    let mut text = String::new();
    for (row, name) in rows.iter().zip(&names) {
        let Report { verdict, hardware_inputs, not_run, codegen_fault } = &row.report;
        let unchanged = match (row.changed, row.source.optnone) {
            (true, _) => "",
            (false, true) => " (unchanged: it is `optnone`)",
            (false, false) => " (unchanged)",
        };
        let _ = match (verdict, hardware_inputs, not_run) {
            (Verdict::Wrong(counterexample), ..) => {
                writeln!(text, "{name:width$}  wrong: {}", explained(counterexample, file))
            }
            (Verdict::Unknown(_), ..) | (_, 0, None) => writeln!(text, "{name:width$}  {verdict}{unchanged}"),
            (_, _, Some(reason)) => writeln!(text, "{name:width$}  {verdict}{unchanged}; not run: {reason}"),
            (_, count, None) => {
                writeln!(text, "{name:width$}  {verdict}{unchanged}; {count} on the hardware")
            }
        };
        if let Some(fault) = codegen_fault {
            let _ = writeln!(
                text,
                "{name:width$}  fault in lanefold's code generator: {}",
                explained(fault, file)
            );
        }
    }
    if rows.len() != 1 {
        let count =
            |name| format!("{} {name}", rows.iter().filter(|row| row.report.verdict.name() == name).count());
        let _ = writeln!(text, "{}", ["proved", "tested", "wrong", "unknown"].map(count).join(", "));
    }
    text
}

/// A counterexample, with the arguments quoted for a shell.
fn explained(counterexample: &Counterexample, file: &Path) -> String {
    let words = counterexample.arguments.iter().map(|(_, argument)| argument.to_string());
    let words: Vec<_> =
        [file.display().to_string(), "--function".to_owned(), counterexample.functions[1].clone()]
            .into_iter()
            .chain(words)
            .collect();
    match shlex::try_join(words.iter().map(String::as_str)) {
        Ok(command) if counterexample.memory.is_empty() && !command.contains(char::is_control) => {
            format!("{counterexample}\n  to repeat: lanefold run {command}")
        }
        _ => counterexample.to_string(),
    }
}

impl Row<'_> {
    fn json(&self) -> serde_json::Value {
        let Report { verdict, hardware_inputs, not_run, codegen_fault } = &self.report;
        let mut row = json!({
            "function": self.source.name.as_str(),
            "target": self.target,
            "changed": self.changed,
            "verdict": verdict.name(),
            "hardware_inputs": hardware_inputs,
        });
        match verdict {
            Verdict::Proved => {}
            Verdict::Tested { inputs } => row["inputs"] = json!(inputs),
            Verdict::Wrong(counterexample) => row["counterexample"] = counterexample_json(counterexample),
            Verdict::Unknown(reason) => row["reason"] = json!(reason.to_string()),
        }
        not_run.iter().for_each(|reason| row["not_run"] = json!(reason));
        codegen_fault.iter().for_each(|fault| row["codegen_fault"] = counterexample_json(fault));
        row
    }
}

fn counterexample_json(counterexample: &Counterexample) -> serde_json::Value {
    let arguments: Vec<_> =
        counterexample.arguments.iter().map(|(_, argument)| argument.to_string()).collect();
    let named = |(name, contents): &(String, Typed)| (name.clone(), json!(contents.to_string()));
    let memory: serde_json::Map<_, _> = counterexample.memory.iter().map(named).collect();
    let difference = counterexample.difference.as_ref().map(|difference| {
        let [source, target] = [&difference.source, &difference.target].map(Typed::to_string);
        json!({ "buffer": difference.buffer, "lane": difference.lane, "source": source, "target": target })
    });
    json!({ "broken": counterexample.broken.to_string(), "arguments": arguments, "memory": memory, "difference": difference })
}
