//! What each lanewise operation means on concrete bits, by LLVM's language reference.
//!
//! The operands here are neither poison nor undef. What those do is the same for nearly every
//! operation, and is left to the caller.

mod float;
mod int;

pub(crate) use float::Format;

use super::{Flags, LaneOp, Scalar, Signature};

/// A lanewise operation, with all that its meaning depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// The operation.
    pub op: LaneOp,
    /// Its flags.
    pub flags: Flags,
    /// The type of its last operand. Only `select` and `ldexp` have another of a different type.
    pub from: Scalar,
    /// The type of its result.
    pub to: Scalar,
}

/// What an operation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluation {
    /// Exactly these bits.
    Bits(u128),
    /// A NaN of either sign, whose payload is zero or that of an operand.
    Nan,
    /// Poison.
    Poison,
    /// Undefined behaviour.
    Undefined,
}

/// A question that the language leaves open. Answering no to all gives IEEE 754's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latitude {
    /// Does this zero, under `nsz`, change its sign?
    FlipZero,
    /// Does this `fmuladd` round its product?
    Unfuse,
    /// Does this `minnum` or `maxnum` take a signalling NaN for a quiet one?
    IgnoreSignal,
}

impl Operation {
    /// The flags that allow other results without ever giving poison.
    pub const LICENCES: Flags = Self::REWRITES.union(Flags::NSZ);

    /// The flags that allow a whole expression to be rewritten, which [`Self::eval`] never does.
    pub const REWRITES: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

    /// `op` without flags, on operands of type `ty`. A comparison gives `i1`, and any other `ty`.
    pub fn plain(op: LaneOp, ty: Scalar) -> Self {
        let compares = matches!(op, LaneOp::ICmp(_) | LaneOp::FCmp(_));
        Self { op, flags: Flags::empty(), from: ty, to: if compares { Scalar::BOOL } else { ty } }
    }

    /// The same operation with other flags.
    pub fn with(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The type of the operand at `position`.
    pub fn operand(self, position: usize) -> Scalar {
        match (self.op, position) {
            (LaneOp::Select, 0) => Scalar::BOOL,
            (LaneOp::Ldexp, 0) => self.to,
            _ => self.from,
        }
    }

    /// Whether some operands give poison even without flags.
    pub fn is_partial(self) -> bool {
        use LaneOp::*;
        matches!(self.op, Shl | LShr | AShr | FPToSI | FPToUI)
    }

    /// Whether it passes a NaN's payload on unchanged, where arithmetic need not.
    pub fn keeps_nan_bits(self) -> bool {
        use LaneOp::*;
        matches!(self.op, FNeg | FAbs | CopySign | Select | Freeze)
    }

    /// The result on `args`, which are zero-extended. `choose` settles what the language leaves open.
    #[inline]
    pub fn eval(self, args: [u128; 3], choose: &mut dyn FnMut(Latitude) -> bool) -> Evaluation {
        use Signature::*;
        match self.op.signature() {
            Int | CompareInt | ThreeWay | NarrowInt | WidenInt | PointerToInt | IntToPointer => {
                int::eval(self, args)
            }
            Any => Evaluation::Bits(args[0]),
            Select => {
                let arm = if args[0] == 1 { args[1] } else { args[2] };
                float::finish(self, Evaluation::Bits(arm), choose)
            }
            Float | CompareFloat | Scale | NarrowFloat | WidenFloat | FloatToInt | IntToFloat => {
                float::eval(self, args, choose)
            }
        }
    }

    /// The result on `args`, if the language leaves nothing open.
    #[inline]
    pub fn eval_certain(self, args: [u128; 3]) -> Option<Evaluation> {
        let mut open = self.flags.intersects(Self::REWRITES);
        let result = self.eval(args, &mut |_| std::mem::replace(&mut open, true));
        (!open && result != Evaluation::Nan).then_some(result)
    }
}

impl Scalar {
    /// The value of a lane of this type, read as a signed integer.
    pub fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.bits();
        (bits << unused) as i128 >> unused
    }

    /// A lane with only its highest bit set.
    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }
}
