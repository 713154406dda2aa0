//! What the intrinsics compute.

use crate::ir::{Extension, FloatPredicate, LaneOp, Scalar};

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
    /// `vector.splice` and `vector.splice.left`: a negative offset counts from the first vector's end.
    Splice,
    /// `vector.splice.right`.
    SpliceRight,
    /// `vector.insert`.
    InsertVector,
    /// `vector.extract`.
    ExtractVector,
    /// `pshufb`.
    ByteShuffle,
    /// `tbl1` to `tbl4`: the tables, then the indices.
    TableLookup,
    /// `tbx1` to `tbx4`: the lanes to keep where an index is out of range, the tables, the indices.
    TableLookupOr,
    /// `vpermilps` and `vpermilpd` with their indices in a vector.
    PermuteHalves,
    /// `vpermd` and `vpermps`, which cross the halves.
    Permute,
    /// `insertps`.
    InsertAndClear,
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
    /// `pavg` and `urhadd`.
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
    /// `vfmaddsub`.
    MultiplyAddSub,
    /// `cmpps` and `cmppd`: all ones where the predicate in the last operand holds.
    Compare,
    /// `comiss` and its kin: whether the predicate holds for the lowest lanes.
    CompareLowest(FloatPredicate),
    /// `roundps` and `roundpd`, in the default rounding mode.
    Round,
    /// `minss` and its kin: that family in the lowest lane, and the first operand in the others.
    Lowest(&'static Family),
    /// `cvtps2dq` and its kin: rounded by this operation, with the least integer for what does not fit.
    ToInts(LaneOp),
    /// `cvtss2si` and its kin: the same for the lowest lane, to this type.
    LowestToInt(LaneOp, Scalar),
    /// `cvtpd2ps`.
    ToFloats,
    /// `ptest` and `vtestps`, which looks only at the signs.
    Test(TestFlag),
    /// `dpps` and `dppd`.
    DotProduct,
    /// `mpsadbw`.
    SlidingDifferences,
    /// `phminposuw`.
    LeastAndPosition,
    /// NEON's name for a lanewise operation.
    Plain(LaneOp),
    /// `addv`, `smaxv` and their kin: neighbours combined until one lane is left. A wider result
    /// has zeros above it.
    Across(LaneOp),
    /// `saddlv` and `uaddlv`.
    AddAcrossLong(Extension),
    /// `saddlp` and `uaddlp`.
    AddPairsLong(Extension),
    /// `sabd`, `uabd` and `fabd`.
    Distance(Extension),
    /// `shadd`, `uhsub` and their kin: half of the exact sum or difference.
    Halve(LaneOp, Extension),
    /// `srhadd`.
    SignedAverage,
    /// `smull` and `umull`.
    MultiplyLong(Extension),
    /// `sqdmulh` and `sqrdmulh`.
    DoubledHigh(Rounding),
    /// `sqxtn` and its kin: lanes read as the first, saturated to those of half the width as the second.
    Narrow(Extension, Extension),
    /// `sqrshrn` and its kin: a right shift, then [`Self::Narrow`], or a truncation without the second.
    ShiftNarrow(Rounding, Extension, Option<Extension>),
    /// `sshl`, `urshl` and their kin: left by the signed count in a lane's low byte, right if negative.
    ShiftEitherWay(Rounding, Extension),
    /// `sli` and `sri`: the second operand shifted, with the first in the bits that fall free.
    ShiftInsert(LaneOp),
    /// `fcvtns` and its kin: rounded by the first operation, converted by the second.
    RoundToInt(LaneOp, LaneOp),
    /// `sdot` and `udot`.
    DotBytes(Extension),
}

/// What a right shift does with the bits that it drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Nothing.
    Down,
    /// It adds the highest of them.
    Nearest,
}

/// The outcome of `ptest` that an intrinsic returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TestFlag {
    /// No bit of the second operand is set in the first.
    Zero,
    /// Every bit of the second operand is set in the first.
    Carry,
    /// Neither of those.
    Mixed,
}

/// Which lanes of its vector operands one lane of an intrinsic's result depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Footprint {
    /// That lane of each.
    Lane,
    /// Its equal share of the neighbouring lanes of each.
    Neighbours,
    /// Its equal share of the neighbouring lanes of both together. Within each 128 bits, the first
    /// operand gives the lower half of the result and the second the upper.
    Halves,
}

impl Family {
    /// What each lane of the result depends on, if that is alike for all lanes.
    pub(crate) fn footprint(self) -> Option<Footprint> {
        use Family::*;
        match self {
            // These have as many lanes as they read, unless they fill a register with zeros.
            ToInts(_) | ToFloats => Some(Footprint::Lane),
            MultiplyAddWords | MultiplyAddBytes | SumOfDifferences | AddPairsLong(_) | DotBytes(_) => {
                Some(Footprint::Neighbours)
            }
            Pack(_) | Pairwise(_) => Some(Footprint::Halves),
            _ => self.is_lanewise().then_some(Footprint::Lane),
        }
    }

    /// Whether it does nothing but move lanes.
    pub fn moves_lanes(self) -> bool {
        use Family::*;
        matches!(
            self,
            Reverse
                | Interleave
                | Deinterleave
                | Splice
                | SpliceRight
                | InsertVector
                | ExtractVector
                | ByteShuffle
                | TableLookup
                | TableLookupOr
                | PermuteHalves
                | Permute
                | InsertAndClear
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
                | Compare
                | Round
                | Plain(_)
                | Distance(_)
                | Halve(..)
                | SignedAverage
                | MultiplyLong(_)
                | DoubledHigh(_)
                | Narrow(..)
                | ShiftNarrow(..)
                | ShiftEitherWay(..)
                | ShiftInsert(_)
                | RoundToInt(..)
        )
    }
}
