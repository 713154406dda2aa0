//! The intrinsics that are defined in terms of the other operations.

use super::{Extension, LaneOp, Symbol};

/// An intrinsic that is neither one lanewise operation nor a reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic {
    /// Its name without `llvm.` and type suffixes, such as `x86.sse2.pmadd.wd`.
    pub name: Symbol,
    /// What it computes.
    pub family: Family,
}

/// Intrinsics that compute the same thing at different types. Those of x86 work within each
/// 128-bit half of a 256-bit vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// `sadd.with.overflow` and its kin: the result of `Add`, `Sub` or `Mul`, and whether it overflowed.
    Overflow(LaneOp, Extension),
    /// `vector.reverse`.
    Reverse,
    /// `vector.interleave2` and up.
    Interleave,
    /// `vector.deinterleave2` and up.
    Deinterleave,
    /// `vector.splice`.
    Splice,
    /// `vector.insert`.
    InsertVector,
    /// `vector.extract`.
    ExtractVector,
    /// `pshufb`.
    ByteShuffle,
    /// `tbl1` to `tbl4`: the tables, then the indices.
    TableLookup,
    /// `pslli` and its kin: a shift by one `i32` count, which may pass the lane's width.
    ShiftByScalar(LaneOp),
    /// `psll` and its kin: a shift by the count in the low 64 bits of a vector.
    ShiftByLowHalf(LaneOp),
    /// `psllv` and its kin: a shift of each lane by its own count, which may pass its width.
    ShiftEach(LaneOp),
    /// `packss` and `packus`: signed lanes saturated to the signed or unsigned lanes of half the width.
    Pack(Extension),
    /// `pmaddwd`.
    MultiplyAddWords,
    /// `pmaddubsw`.
    MultiplyAddBytes,
    /// `pmulhw` and `pmulhuw`.
    MultiplyHigh(Extension),
    /// `pmulhrsw`.
    MultiplyHighRounded,
    /// `pavg`.
    Average,
    /// `psadbw`.
    SumOfDifferences,
    /// `psign`.
    ApplySign,
    /// `hadd`, `phsub`, `addp` and their kin: the operation on each pair of neighbours.
    Pairwise(LaneOp),
    /// `addsubps` and `addsubpd`.
    AddSub,
    /// `minps` and `minpd`: the second operand unless the first is less.
    Lesser,
    /// `maxps` and `maxpd`: the second operand unless the first is greater.
    Greater,
    /// `blendv`.
    Blend,
    /// `movmsk`.
    SignBits,
}

/// Where a lane-moving intrinsic takes one lane of its result from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneSource {
    /// A lane of an operand.
    Operand {
        /// The operand's position.
        operand: u32,
        /// The lane within it.
        lane: u32,
    },
    /// The lane is zero.
    Zero,
    /// The lane is poison.
    Poison,
}

impl Family {
    /// Whether it does nothing but move lanes.
    pub fn moves_lanes(self) -> bool {
        use Family::*;
        matches!(
            self,
            Reverse
                | Interleave
                | Deinterleave
                | Splice
                | InsertVector
                | ExtractVector
                | ByteShuffle
                | TableLookup
        )
    }

    /// Whether each lane of each result depends only on that lane of the vector operands, and on
    /// the scalar operands.
    pub fn is_lanewise(self) -> bool {
        use Family::*;
        matches!(
            self,
            Overflow(..)
                | ShiftByScalar(_)
                | ShiftEach(_)
                | MultiplyHigh(_)
                | MultiplyHighRounded
                | Average
                | ApplySign
                | Lesser
                | Greater
                | Blend
        )
    }
}
