//! What each machine can do, and at what price.
//!
//! [`Target::plan_shuffle`] finds the cheapest instruction sequence for a mask. The combiner prices
//! layouts with it and the code generator emits it, so the two cannot disagree.
//!
//! The planner splits a mask into one goal for each register, and the search meets each goal with the
//! candidates that `sse` or `neon` offers. Another target needs such a file, and its column in `price`.

mod cost;
mod goal;
mod instruction;
mod memo;
mod neon;
mod plan;
mod planner;
mod price;
mod problem;
mod search;
mod sse;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

pub use cost::Cost;
pub use instruction::{Instruction, Opcode};
pub use plan::{Pick, Plan, Step};

/// The width of a vector register on every target, as far as Cranelift is concerned.
pub(crate) const REGISTER_BITS: u32 = 128;

/// A machine to compile for. Each has 128-bit vector registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    /// x86-64 with SSE4.2.
    #[default]
    X86_64V2,
    /// x86-64 with the three-operand forms of AVX and AVX2, and FMA.
    X86_64V3,
    /// AArch64 with NEON.
    Aarch64,
}

impl Target {
    /// Every target.
    pub const ALL: [Self; 3] = [Self::X86_64V2, Self::X86_64V3, Self::Aarch64];

    /// The best target for this machine. On one that fits none, running code is an error.
    pub fn host() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") {
                return Self::X86_64V3;
            }
        }
        if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X86_64V2 }
    }

    /// The default for a module with this triple, whatever the host.
    pub fn for_triple(triple: Option<&str>) -> Self {
        match triple {
            Some(triple) if triple.starts_with("aarch64") || triple.starts_with("arm64") => Self::Aarch64,
            _ => Self::X86_64V2,
        }
    }

    /// Whether this is one of the x86-64 levels.
    pub fn is_x86(self) -> bool {
        self != Self::Aarch64
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::X86_64V2 => "x86-64-v2",
            Self::X86_64V3 => "x86-64-v3",
            Self::Aarch64 => "aarch64",
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        let native = (name == "native").then(Self::host);
        native.or(Self::ALL.into_iter().find(|target| target.name() == name)).ok_or(UnknownTarget)
    }
}

/// A name that is not that of a [`Target`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the targets are {} and native", Target::ALL.map(Target::name).join(", "))]
pub struct UnknownTarget;
