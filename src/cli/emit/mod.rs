//! `lanefold emit`.

mod listing;

use std::path::PathBuf;

use rayon::prelude::*;

pub use self::listing::listing;
use super::input::{Input, Selection};
use super::{Failure, Outcome, output};
use crate::codegen::{self, Code};
use crate::combine;
use crate::ir::Function;
use crate::target::Target;

/// Compile to an object file, assembly or Cranelift IR.
///
/// A function whose signature has only pointers, scalars and 128-bit vectors keeps its name and is
/// called as C calls it. Any other becomes NAME.packed(arguments, result), which takes two pointers.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
Examples:
  lanefold emit kernels.ll --as obj -o kernels.o && cc main.c kernels.o -lm
  lanefold emit kernels.ll --as asm --function dot --target aarch64
  lanefold emit kernels.ll --as clif --no-fold")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    file: PathBuf,
    /// What to write
    #[arg(long = "as", value_name = "FORM")]
    form: Form,
    /// x86-64-v2, x86-64-v3, aarch64 or native [default: by the module's triple]
    #[arg(long)]
    target: Option<Target>,
    /// Compile the functions as they are, without removing lane moves
    #[arg(long)]
    no_fold: bool,
    /// Leave out, with a warning, the functions that cannot be compiled
    #[arg(long)]
    keep_going: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// A position-independent ELF object file
    Obj,
    /// A disassembly of the machine code
    Asm,
    /// Cranelift IR
    Clif,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    if args.form == Form::Obj && args.output.is_none() && std::io::IsTerminal::is_terminal(&std::io::stdout())
    {
        return Err(Failure::new("an object file is not for a terminal; name a file with -o"));
    }
    let input = Input::read(&args.file)?;
    input.start_threads();
    let target = args.target.unwrap_or_else(|| Target::for_triple(input.module.triple()));
    let job = Job { args: &args, input: &input, target };
    let contents = match args.form {
        Form::Obj => codegen::object(&job.each(Code::compile)?, target).map_err(Failure::new)?,
        Form::Asm => {
            job.each(|function, target| Ok(assembly(&Code::compile(function, target)?)))?.join("\n").into()
        }
        Form::Clif => {
            job.each(|function, target| Ok(codegen::clif(function, target)?.to_string()))?.join("\n").into()
        }
    };
    output::write(args.output.as_deref(), contents)?;
    // The process is about to end, which frees the module sooner than taking it apart would.
    std::mem::forget(input);
    Ok(Outcome::Fine)
}

struct Job<'a> {
    args: &'a Args,
    input: &'a Input,
    target: Target,
}

impl Job<'_> {
    /// Folds and compiles each selected function. An output that lacks one is made only on request.
    fn each<T: Send>(
        &self,
        compile: impl Fn(&Function, Target) -> Result<T, codegen::Error> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let functions = self.args.selection.functions(self.input)?;
        let progress = output::progress(functions.len(), "compiling");
        let one = |function: &&Function| {
            let folded =
                (!self.args.no_fold).then(|| combine::fold(function, &combine::Options::new(self.target)));
            let compiled =
                compile(folded.and_then(|folded| folded.function).as_ref().unwrap_or(function), self.target);
            progress.inc(1);
            compiled.map_err(|error| {
                format!("{}: cannot compile @{}: {error}", self.input.name, output::demangle(&function.name))
            })
        };
        let results: Vec<_> = functions.par_iter().map(one).collect();
        drop(progress);
        let refusals: Vec<&str> =
            results.iter().filter_map(|result| result.as_ref().err()).map(String::as_str).collect();
        if !refusals.is_empty() && !self.args.keep_going {
            let help = "help: --keep-going leaves such functions out, and --function picks others";
            return Err(Failure::new(format!("{}\n{help}", refusals.join("\nerror: "))));
        }
        refusals.iter().for_each(|refusal| anstream::eprintln!("warning: {refusal}"));
        Ok(results.into_iter().flatten().collect())
    }
}

fn assembly(code: &Code) -> String {
    let lines = listing(code).into_iter().map(|line| format!("{:6x}:  {}\n", line.offset, line.text));
    format!("{}:\n{}", code.name().escape_debug(), lines.collect::<String>())
}
