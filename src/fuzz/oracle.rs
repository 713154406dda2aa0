//! What must hold of every fold.

use super::edit::is_opaque;
use super::{Fault, Kind, print_pair};
use crate::check::{self, Verdict};
use crate::codegen::{self, Code};
use crate::combine::{self, Options};
use crate::ir::{self, Function, Op, Value, ValueData};
use crate::target::Target;
use crate::text::{self, Module};

/// A fold that no oracle objects to.
#[derive(Debug)]
pub struct Audit {
    /// The result, unless nothing changed.
    pub folded: Option<Function>,
    /// The checker's verdict, which is not `Wrong`.
    pub verdict: Verdict,
}

/// Folds `function`. The result must be valid, read back as it was printed, refine `function` in
/// the interpreter and on the hardware, cost no more, and not fold again.
///
/// It runs as code for `options.target` if this machine can run that. If not, it is compiled for
/// that target too, and runs as code for the host.
pub fn audit(function: &Function, options: &Options, checking: &check::Options) -> Result<Audit, Fault> {
    let (host, folded) = (Target::host(), combine::fold(function, options));
    let runs_here = options.target == host || (options.target == Target::X86_64V2 && host.is_x86());
    let checking =
        &check::Options { target: if runs_here { options.target } else { host }, ..checking.clone() };
    if !runs_here {
        compiles(function, options.target)?;
    }
    let Some(result) = folded.function else {
        return Ok(Audit { folded: None, verdict: refines(function, function, checking)? });
    };
    ir::verify(&result)
        .map_err(|error| Fault::new(Kind::Invalid, "the verifier refuses the result", error))?;
    let printed = text::print_functions(&[&result]);
    let reread = read(&printed)?.functions.swap_remove(0);
    let verdict = refines(function, &result, checking)?;
    let fault = |kind, cause, detail| {
        Err(Fault { pair: Some(print_pair(function, &result)), ..Fault::new(kind, cause, detail) })
    };
    if !same_instructions(&result, &reread) {
        return fault(
            Kind::Invalid,
            "the result reads back as something else",
            text::print_functions(&[&reread]),
        );
    }
    if folded.after > folded.before {
        return fault(
            Kind::Unsettled,
            "the cost rises",
            format!("from {} to {}", folded.before.0, folded.after.0),
        );
    }
    if let Some(again) = combine::fold(&reread, options).function.filter(|_| !folded.exhausted) {
        return fault(Kind::Unsettled, "the result folds again", text::print_functions(&[&again]));
    }
    Ok(Audit { folded: Some(result), verdict })
}

/// Checks another optimiser's `result`, without blaming it for lanefold's lowering.
pub fn audit_rival(function: &Function, result: &Function) -> Result<Audit, Fault> {
    // An optimiser that is told of a target adds that target's layout.
    let result = Function { layout: function.layout.clone(), ..result.clone() };
    if same_instructions(function, &result) && function.attributes.len() == result.attributes.len() {
        return Ok(Audit { folded: None, verdict: Verdict::Proved });
    }
    let checking = check::Options { hardware: false, inputs: 256, ..check::Options::default() };
    Ok(Audit { verdict: refines(function, &result, &checking)?, folded: Some(result) })
}

/// The checker's verdict, unless it is a fault.
fn refines(source: &Function, target: &Function, options: &check::Options) -> Result<Verdict, Fault> {
    let report = check::refines(source, target, options);
    let (kind, evidence) = match (report.verdict, report.codegen_fault) {
        (Verdict::Wrong(evidence), _) => (Kind::Wrong, evidence),
        (_, Some(evidence)) => (Kind::Lowering, evidence),
        (verdict, None) if report.not_run.is_none() => return Ok(verdict),
        (verdict, None) => {
            return compiles(source, options.target).and(compiles(target, options.target)).map(|()| verdict);
        }
    };
    let cause = evidence.broken.to_string();
    let detail =
        evidence.to_string().strip_prefix(&cause).unwrap_or_default().trim_start_matches('\n').to_owned();
    Err(Fault { kind, cause, detail, pair: Some(print_pair(source, target)) })
}

/// Compiles `function`, which may only be refused for what lanefold does not model.
fn compiles(function: &Function, target: Target) -> Result<(), Fault> {
    match Code::compile(function, target) {
        Err(error @ (codegen::Error::Cranelift(_) | codegen::Error::Invalid(_))) => Err(Fault::new(
            Kind::Lowering,
            "the function does not compile",
            format_args!("{target}: {error}"),
        )),
        _ => Ok(()),
    }
}

/// Reads a module that an optimiser or the printer has printed.
pub fn read(module: &str) -> Result<Module, Fault> {
    text::parse(module).map_err(|error| {
        /// How many lines are shown before the one at fault, and after. It covers a reduced function.
        const CONTEXT: usize = 12;
        let near =
            (1..).zip(module.lines()).filter(|&(line, _)| (error.line as usize).abs_diff(line) <= CONTEXT);
        let shown: String = near.map(|(line, text)| format!("\n{line:4} {text}")).collect();
        Fault::new(Kind::Invalid, "the printed module cannot be read", format_args!("{error}{shown}"))
    })
}

/// Whether both have the same instructions in the same order, on operands that correspond.
fn same_instructions(a: &Function, b: &Function) -> bool {
    let mut partners = cranelift_entity::SecondaryMap::new();
    // A function that is printed alone has no hints and no debug records.
    let [ours, theirs] = [a, b].map(|function| {
        function
            .insts()
            .filter(|&inst| !matches!(function[inst].op, Op::Debug | Op::Hint))
            .collect::<Vec<_>>()
    });
    ours.iter().zip(&theirs).for_each(|(&x, &y)| partners[x] = Some(y));
    let same_data = |x: Value, y: Value| match (&a[x], &b[y]) {
        // Their text may name labels, which the printer numbers anew.
        (x, y) if is_opaque(&x.op) => is_opaque(&y.op),
        // A function that is printed alone only declares its variables.
        (ValueData { op: Op::Global(x, at), .. }, ValueData { op: Op::Global(y, to), .. }) => {
            (&x.name, &x.contents, at) == (&y.name, &y.contents, to)
        }
        (x, y) => (&x.op, x.ty, x.flags, x.args.len()) == (&y.op, y.ty, y.flags, y.args.len()),
    };
    let same_operand = |(&x, &y)| partners[x].map_or_else(|| same_data(x, y), |partner| partner == y);
    let same = |(&x, &y)| same_data(x, y) && a[x].args.iter().zip(&b[y].args).all(same_operand);
    ours.len() == theirs.len() && ours.iter().zip(&theirs).all(same)
}
