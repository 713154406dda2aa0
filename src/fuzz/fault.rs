//! What can be wrong with an optimiser's result.

use std::fmt;

/// Something that an optimiser, or lanefold's code generator, did wrong with one function.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", kind.name())]
pub struct Fault {
    /// Which oracle objects.
    pub kind: Kind,
    /// A few words that name no value or type, so that like faults have the same.
    pub cause: String,
    /// The evidence, such as a counterexample.
    pub detail: String,
    /// The function and its result as a module of `@src` and `@tgt`, if there was a result.
    pub pair: Option<String>,
}

/// The oracle that a [`Fault`] offends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The result does not refine the function.
    Wrong,
    /// The code generator refuses the function, or the hardware disagrees with the interpreter.
    Lowering,
    /// The result is not valid IR, or does not read back as it was printed.
    Invalid,
    /// The fold raises the cost, or is not a fixed point.
    Unsettled,
    /// A process died.
    Crash,
    /// A process did not answer.
    Hang,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Wrong, Self::Lowering, Self::Invalid, Self::Unsettled, Self::Crash, Self::Hang];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["wrong", "lowering", "invalid", "unsettled", "crash", "hang"][self as usize]
    }
}

impl Fault {
    /// A fault without a pair.
    pub fn new(kind: Kind, cause: &str, detail: impl fmt::Display) -> Self {
        Self { kind, cause: cause.into(), detail: detail.to_string(), pair: None }
    }

    /// Whether both may be one fault, seen in different functions.
    pub fn is_like(&self, other: &Self) -> bool {
        // Later instructions turn a wrong value into poison, and either into undefined behaviour.
        self.kind == other.kind && (self.cause == other.cause || self.kind == Kind::Wrong)
    }

    /// Whether its cause is a line of source, and so says more than the function does.
    pub fn is_located(&self) -> bool {
        self.kind == Kind::Crash && [".rs:", ".cpp:"].iter().any(|file| self.cause.contains(file))
    }
}
