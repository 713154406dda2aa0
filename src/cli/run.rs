//! `lanefold run`: calls one function on arguments from the command line.

use std::path::PathBuf;

use serde_json::json;

use super::input::{Input, Selection};
use super::output::{self, demangle};
use super::{Failure, Outcome};
use crate::check::{self, Argument, Called};
use crate::ir::{Function, Type};

/// Compile one function and call it.
///
/// The interpreter goes first, so arguments that lead to undefined behaviour are reported and never run.
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "\
A pointer argument is one of:
  '[4 x i32] [1, 2, 3, 4]'      a buffer with these contents, which are printed afterwards
  '[4 x i32] [1, 2, 3, 4] + 8'  a pointer 8 bytes into such a buffer
  '&0 + 4'                      a pointer 4 bytes into the buffer of argument 0
  zeroinitializer               as many zeros as the function reaches
  null

Examples:
  lanefold run kernel.ll --function dot '<1.0, 2.0, 3.0, 4.0>' 'splat (float 0.5)'
  lanefold run kernel.ll --function reverse '[4 x i8] [1, 2, 3, 4]' zeroinitializer 4")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    file: PathBuf,
    /// One IR constant for each parameter; its type may be left out
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let input = Input::read(&args.file)?;
    let function = match args.selection.functions(&input)?[..] {
        [function] => function,
        [] => return Err(Failure::new(format!("{} defines no function", input.name))),
        _ => return Err(Failure::new("name the one function to run with `--function NAME`")),
    };
    let fail = |error| Failure::new(format!("cannot run @{}: {error}", demangle(&function.name)));
    let arguments = arguments(function, &args.arguments).map_err(fail)?;
    let Called { result, buffers, not_run } =
        check::call(function, &arguments).map_err(|error| fail(error.to_string()))?;
    let result = (result.ty != Type::Void).then(|| result.to_string());
    let text = if args.json {
        let buffers: serde_json::Map<_, _> =
            buffers.into_iter().map(|(name, it)| (name, json!(it.to_string()))).collect();
        format!(
            "{}\n",
            json!({ "function": function.name.as_str(), "result": result, "buffers": buffers, "not_run": not_run })
        )
    } else {
        not_run
            .iter()
            .for_each(|reason| anstream::eprintln!("note: interpreted, not run natively: {reason}"));
        let buffers = buffers.iter().map(|(name, contents)| format!("{name} = {contents}"));
        result.into_iter().chain(buffers).map(|line| line + "\n").collect()
    };
    output::write(None, text)?;
    Ok(Outcome::Fine)
}

fn arguments(function: &Function, texts: &[String]) -> Result<Vec<Argument>, String> {
    let types: Vec<_> = function.params.iter().map(|&param| function[param].ty).collect();
    if types.len() != texts.len() {
        let types: Vec<_> = types.iter().map(Type::to_string).collect();
        return Err(format!(
            "it takes ({}), but the number of arguments is {}",
            types.join(", "),
            texts.len()
        ));
    }
    let parse = |(text, ty): (&String, Type)| {
        Argument::parse(text, ty).map_err(|error| format!("in `{text}`: {error}"))
    };
    texts.iter().zip(types).map(parse).collect()
}
