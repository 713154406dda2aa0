//! `lanefold opt`.

use std::io::{self, Write};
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
    input.start_threads();
    let target = args.target.unwrap_or_else(|| Target::for_triple(input.module.triple()));
    let options = combine::Options { target, passes: args.passes, remarks: args.remarks };
    if args.remarks {
        input.warn_if_unoptimised(&args.selection);
    }
    let lines = args.remarks.then(|| Lines::new(&input));
    // Each fold replaces its function at once, so that a large module is not held twice.
    let fold = |function: &mut Function| {
        let folded = combine::fold(function, &options);
        let remarks = lines.as_ref().map(|lines| lines.remarks(function, &folded));
        if let Some(folded) = folded.function {
            *function = folded;
        }
        remarks
    };
    let selected = input.module.functions.par_iter_mut().filter(|function| args.selection.includes(function));
    let remarks: String = selected.filter_map(fold).collect();
    io::stderr().write_all(remarks.as_bytes())?;
    output::print(args.output.as_deref(), &input.module)?;
    // The process is about to end, which frees the module sooner than taking it apart would.
    std::mem::forget(input);
    Ok(Outcome::Fine)
}

/// Where the lines of a file end.
struct Lines {
    file: String,
    ends: Vec<usize>,
}

impl Lines {
    fn new(input: &Input) -> Self {
        Self {
            file: input.name.clone(),
            ends: memchr::memchr_iter(b'\n', input.module.text().as_bytes()).collect(),
        }
    }

    /// The remarks on one function, each with its line and its instruction.
    fn remarks(&self, original: &Function, folded: &Folded) -> String {
        if folded.remarks.is_empty() {
            return String::new();
        }
        let result = folded.function.as_ref().unwrap_or(original);
        let name = output::demangle(&original.name);
        let mut text =
            format!("@{name}: {} lane moves, {} after folding\n", original.lane_moves(), result.lane_moves());
        let (before, after) = (Listing::new(original), Listing::new(result));
        for remark in &folded.remarks {
            let line =
                1 + self.ends.partition_point(|&end| end < remark.span.unwrap_or_default().start as usize);
            let listing = if matches!(remark.fate, Fate::Added(_)) { &after } else { &before };
            text += &format!("{}:{line}: {remark}\n    {}\n", self.file, listing.instruction(remark.value));
        }
        if folded.exhausted {
            text += "the search ran out of its budget; folding again may remove more\n";
        }
        text
    }
}
