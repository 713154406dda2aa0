//! `lanefold opt`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use rayon::prelude::*;

use super::input::{Input, Selection};
use super::{Failure, Outcome, output};
use crate::combine::{self, Fate, Folded, Passes};
use crate::ir::Function;
use crate::target::Target;
use crate::text::Listing;

/// Print the folded module.
///
/// A function that does not change, and all the text between functions, comes out byte for byte.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Examples:
  lanefold opt kernel.ll -o folded.ll
  lanefold opt kernel.ll --remarks -o /dev/null
  clang -O2 -S -emit-llvm simd.c -o - | lanefold opt - | llc -o simd.s")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    file: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Whose costs decide: x86-64-v2, x86-64-v3, aarch64 or native [default: by the module's triple]
    #[arg(long)]
    target: Option<Target>,
    /// The folds to use, out of aggregate, identity, layout, gather, reduce and memory
    #[arg(long, value_name = "LIST", default_value = "all")]
    passes: Passes,
    /// Say on standard error which lane moves were removed, and why each of the others stays
    #[arg(long)]
    remarks: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let mut input = Input::read(&args.file)?;
    args.selection.functions(&input)?;
    let target = args.target.unwrap_or_else(|| Target::for_triple(input.module.triple()));
    let options = combine::Options { target, passes: args.passes, remarks: args.remarks };
    let fold = |function: &Function| match args.selection.includes(function) {
        true => combine::fold(function, &options),
        false => Folded::default(),
    };
    let folds: Vec<Folded> = input.module.functions.par_iter().map(fold).collect();
    if args.remarks {
        print_remarks(&input, &folds)?;
    }
    for (function, folded) in input.module.functions.iter_mut().zip(folds) {
        if let Some(folded) = folded.function {
            *function = folded;
        }
    }
    output::write(args.output.as_deref(), input.module.to_string())?;
    Ok(Outcome::Fine)
}

fn print_remarks(input: &Input, folds: &[Folded]) -> Result<(), Failure> {
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', input.module.text().as_bytes()).collect();
    let mut stderr = BufWriter::new(std::io::stderr().lock());
    for (original, folded) in
        input.module.functions.iter().zip(folds).filter(|(_, folded)| !folded.remarks.is_empty())
    {
        let result = folded.function.as_ref().unwrap_or(original);
        let name = output::demangle(&original.name);
        writeln!(
            stderr,
            "@{name}: {} lane moves, {} after folding",
            original.lane_moves(),
            result.lane_moves()
        )?;
        let (before, after) = (Listing::new(original), Listing::new(result));
        for remark in &folded.remarks {
            let line =
                1 + line_ends.partition_point(|&end| end < remark.span.unwrap_or_default().start as usize);
            let listing = if matches!(remark.fate, Fate::Added(_)) { &after } else { &before };
            writeln!(stderr, "{}:{line}: {remark}\n    {}", input.name, listing.instruction(remark.value))?;
        }
        if folded.exhausted {
            writeln!(stderr, "the search ran out of its budget; folding again may remove more")?;
        }
    }
    Ok(stderr.flush()?)
}
