//! Lowers functions to Cranelift, and from there to a JIT, an object file or a module of the caller's.
//!
//! One lowering serves both architectures and every modelled type. Its code never faults on a run
//! that the IR defines, whatever the poison lanes hold.
//!
//! | step | modules |
//! | --- | --- |
//! | tidy the function | `sums`, `loops` |
//! | walk the function | `uses`, `lower`, `control`, `abi` |
//! | split values into registers | `lanes`, `bits`, `lanewise`, `moves`, `gather`, `memory` |
//! | pick instructions for a register | `integer`, `multiply`, `float`, `convert`, `intrinsic` |
//! | number and simplify them | `graph`, `node`, `simplify`, `access` |
//! | place them | `schedule` |
//! | compile and link | `isa`, `context`, `code`, `symbol`, `link`, `jit` |

mod abi;
mod access;
mod bits;
mod code;
mod context;
mod control;
mod convert;
mod float;
mod gather;
mod graph;
mod integer;
mod intrinsic;
mod isa;
mod jit;
mod lanes;
mod lanewise;
mod link;
mod loops;
mod lower;
mod memory;
mod moves;
mod multiply;
mod node;
mod schedule;
mod simplify;
mod sums;
mod symbol;
mod uses;

pub use abi::Convention;
pub use code::{Code, clif};
pub use jit::{Jit, supports};
pub use link::{define, object};
pub use symbol::routines;

use crate::ir::{Type, VerifyError};
use crate::target::Target;

/// Why a function cannot be compiled or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It has an opaque instruction of this name.
    #[error("`{0}` is not modelled")]
    Instruction(String),
    /// It uses this opaque constant.
    #[error("the constant `{0}` is not modelled")]
    Constant(String),
    /// It has a value of this type.
    #[error("the type `{0}` is not modelled")]
    Type(Type),
    /// Its data layout is big-endian, and no target is.
    #[error("the data layout is big-endian")]
    BigEndian,
    /// It names this global, which the JIT would have to find in the process.
    #[error("`@{0}` is not a constant with known contents")]
    Global(String),
    /// Its stack slots are too large.
    #[error("it needs more than {} MiB of stack", limit >> 20)]
    Frame {
        /// The most bytes that they may take.
        limit: u64,
    },
    /// [`Convention::C`] was asked for, and does not apply.
    #[error("its signature cannot be passed as C does")]
    Signature,
    /// This machine lacks instructions of the target.
    #[error("this machine cannot run {0} code")]
    Host(Target),
    /// The ISA of the caller's module fits no [`Target`].
    #[error("the module's ISA is neither AArch64 nor x86-64 with SSE4.2")]
    Isa,
    /// It is malformed.
    #[error("{0}")]
    Invalid(String),
    /// Cranelift refused it, as it does a name that the module already has.
    #[error("Cranelift: {0}")]
    Cranelift(String),
}

impl Error {
    fn cranelift(error: impl std::fmt::Display) -> Self {
        Self::Cranelift(error.to_string())
    }
}

impl From<VerifyError> for Error {
    fn from(error: VerifyError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<cranelift_module::ModuleError> for Error {
    fn from(error: cranelift_module::ModuleError) -> Self {
        Self::cranelift(error)
    }
}
