//! A shuffle as it is asked for, and the instructions that carry it out.

use super::{Cost, Instruction};

/// What one lane of a shuffle's result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pick {
    /// Whatever is cheapest.
    Any,
    /// Zero.
    Zero,
    /// A lane of a source. Each source starts in a register of its own.
    Lane {
        /// Which source.
        source: u32,
        /// Which of its lanes.
        lane: u32,
    },
}

/// The instructions that carry out a shuffle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Each step makes one register, and is known by its index. It reads only earlier ones.
    pub steps: Vec<Step>,
    /// The step that makes each register of the result, or `None` where any contents will do.
    pub results: Vec<Option<usize>>,
}

/// How one register of a [`Plan`] is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// It is there already.
    Source {
        /// Which source.
        source: u32,
        /// Which 128 bits of it.
        register: u32,
    },
    /// All zeros.
    Zero,
    /// An instruction on the steps `a` and `b`. With one operand, the two are equal.
    Apply(Instruction, [usize; 2]),
}

impl Step {
    pub(super) fn cost(&self) -> Cost {
        match self {
            Self::Source { .. } => Cost::FREE,
            Self::Zero => Cost::ZERO_REGISTER,
            Self::Apply(instruction, _) => instruction.cost,
        }
    }
}

impl Plan {
    /// The price of all steps.
    pub fn cost(&self) -> Cost {
        self.steps.iter().map(Step::cost).sum()
    }
}
