//! Decides whether one function refines another.
//!
//! The target refines the source if, on every input where the source is defined, the target is too
//! and does only what the source might do. Arguments may be poison, but are never undef.
//!
//! One interpreter (`interpret`) serves three tiers:
//!
//! 1. `symbolic` runs both functions on unknown lanes. If their terms match, that is a proof.
//! 2. `testing` runs both on `concrete` inputs, and `judge`s whether some choice of the source
//!    explains each difference. Only an input on which none does makes a verdict of wrong.
//! 3. `native` runs the compiled functions on inputs that tier 2 has shown to be safe, and compares
//!    each with the interpreter.
//!
//! Nothing here is shared with the combiner but the IR, so that no mistake can pass both.
//!
//! ```
//! use lanefold::check::{Options, Verdict, refines};
//!
//! let module = lanefold::text::parse(
//!     "define i8 @src(i8 %x) {
//!        %r = add i8 %x, 1
//!        ret i8 %r
//!      }
//!      define i8 @tgt(i8 %x) {
//!        %r = add nsw i8 %x, 1
//!        ret i8 %r
//!      }",
//! )?;
//! let [wraps, promises] = &module.functions[..] else { unreachable!() };
//! assert!(matches!(refines(promises, wraps, &Options::default()).verdict, Verdict::Proved));
//! assert!(matches!(refines(wraps, promises, &Options::default()).verdict, Verdict::Wrong(_)));
//! # Ok::<(), lanefold::text::Error>(())
//! ```

mod argument;
mod call;
mod concrete;
mod counterexample;
mod input;
mod interpret;
mod judge;
mod native;
mod program;
mod safe;
mod sample;
mod symbolic;
mod testing;

use std::fmt;

pub use argument::{Argument, Typed};
pub use call::{CallError, Called, call};
pub use counterexample::{Broken, Counterexample, Difference};
pub(crate) use safe::{Pointer, SafeBuffer, SafeInput, safe_input};

use crate::ir::{Function, Symbol, VerifyError};
use crate::target::Target;
use crate::text;
use program::Program;
use testing::Tester;

/// How hard to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// Decides which inputs are tried.
    pub seed: u64,
    /// Whether to compile both functions and run them.
    pub hardware: bool,
    /// What to compile them for. This machine must be able to run it.
    pub target: Target,
    /// Whether to try for a proof. Without one, the best verdict is [`Verdict::Tested`].
    pub prove: bool,
    /// How many inputs to try where there is no proof. All other effort is in proportion.
    pub inputs: u32,
    /// How many inputs to run on the hardware where there is a proof, or half as many if runs are long.
    pub hardware_inputs: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            hardware: true,
            target: Target::host(),
            prove: true,
            inputs: 1024,
            hardware_inputs: 4,
        }
    }
}

/// What [`refines`] has found.
#[derive(Clone, Debug)]
pub struct Report {
    /// Whether the target refines the source.
    pub verdict: Verdict,
    /// On how many inputs both functions ran natively.
    pub hardware_inputs: u32,
    /// Why they ran on none, if they were meant to.
    pub not_run: Option<String>,
    /// An input on which the compiled code of one function disagrees with the interpreter. That is
    /// a fault of lanefold's, and says nothing of the rewrite.
    pub codegen_fault: Option<Box<Counterexample>>,
}

/// Whether one function refines another.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It does, for every input.
    Proved,
    /// There is no proof, but it does on every input tried.
    Tested {
        /// How many of them had defined behaviour.
        inputs: u32,
    },
    /// It does not.
    Wrong(Box<Counterexample>),
    /// The checker cannot tell.
    Unknown(Reason),
}

/// Why the checker cannot tell.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The answer depends on this instruction, constant or type.
    #[error("{0} is not modelled")]
    Unmodelled(Symbol),
    /// The two functions take or return different types, or extend them differently.
    #[error("the signatures differ")]
    Signature,
    /// The functions are from two modules, which disagree on this, and it is not modelled.
    #[error("{0} is not the same in both modules")]
    Redefined(Symbol),
    /// A data layout is big-endian.
    #[error("the data layout is big-endian")]
    BigEndian,
    /// A function has more lanes than the interpreter will hold.
    #[error("the function is too large")]
    TooLarge,
    /// Too few inputs gave the source defined behaviour.
    #[error("too few inputs have defined behaviour; the last met {0}")]
    Undefined(&'static str),
    /// A function ran for longer than the interpreter would follow it.
    #[error("a run does not finish in time")]
    Endless,
    /// The results differ, and the source has more choices than could be tried.
    #[error("the results differ, and no choice of the source was found to explain or refute that")]
    Unexplained,
    /// The target allows a rewrite of float arithmetic that the source does not.
    #[error("the target adds a fast-math flag whose effect no run can show")]
    Licence,
    /// The answer depends on whether this promise, which is not modelled, is kept.
    #[error("the promise `{0}` is not modelled")]
    Promise(Symbol),
    /// A function does not pass [`crate::ir::verify`].
    #[error("the function is not valid: {0}")]
    Invalid(#[from] VerifyError),
}

impl Verdict {
    /// `proved`, `tested`, `wrong` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Tested { .. } => "tested",
            Self::Wrong(_) => "wrong",
            Self::Unknown(_) => "unknown",
        }
    }
}

/// One line, which leaves out the input of a counterexample.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Proved => f.write_str("proved"),
            Self::Tested { inputs: 1 } => f.write_str("tested on 1 input"),
            Self::Tested { inputs } => write!(f, "tested on {inputs} inputs"),
            Self::Wrong(counterexample) => write!(f, "wrong: {}", counterexample.broken),
            Self::Unknown(reason) => write!(f, "unknown: {reason}"),
        }
    }
}

impl From<Verdict> for Report {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, hardware_inputs: 0, not_run: None, codegen_fault: None }
    }
}

/// Checks whether `target` refines `source`.
///
/// A function given as both refines itself, and is only compared with its compiled code.
pub fn refines(source: &Function, target: &Function, options: &Options) -> Report {
    let mut functions = vec![source, target];
    functions.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let programs = match Program::all(&functions) {
        Ok(programs) => programs,
        Err(Reason::BigEndian | Reason::TooLarge) if functions.len() == 1 => return Verdict::Proved.into(),
        Err(reason) => return Verdict::Unknown(reason).into(),
    };
    if let Some(name) = text::redefined(source, target) {
        return Verdict::Unknown(Reason::Redefined(name.as_str().into())).into();
    }
    let proved = match &programs[..] {
        [source, target] => options.prove && symbolic::proves(source, target),
        _ => true,
    };
    if proved && !options.hardware {
        return Verdict::Proved.into();
    }
    Tester::new(&programs, options).report(proved)
}
