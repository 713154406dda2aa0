//! The name and the types of each intrinsic, one row a family.

use super::Family::{self, *};
use super::Rounding::{Down, Nearest};
use super::TestFlag;
use crate::ir::Extension::{Sign, Zero};
use crate::ir::FloatPredicate::{Oeq, Oge, Ogt, Ole, Olt, Une};
use crate::ir::LaneOp::{
    AShr, Abs, Add, Ceil, FAdd, FPToSISat, FPToUISat, FSub, FTrunc, Floor, LShr, MaxNum, Maximum, MinNum,
    Minimum, Mul, RoundEven, SAddSat, SMax, SMin, SSubSat, Shl, Sub, UAddSat, UMax, UMin, USubSat,
};
use crate::ir::Scalar::{self, Double, Float};
use crate::ir::Type::Vector;
use crate::ir::{LaneOp, Type};

/// One name.
pub(super) struct Row {
    pub name: &'static str,
    pub family: Family,
    /// The types that its first operand may have, or `None` for all that suit the family.
    pub types: Option<&'static [Type]>,
}

macro_rules! types {
    ($($name:ident = $($lane:expr, $count:literal)|*;)*) => {
        $(const $name: Option<&[Type]> = Some(&[$(Vector($lane, $count)),*]);)*
    };
}

const ANY: Option<&[Type]> = None;
const B: Scalar = Scalar::I8;
const W: Scalar = Scalar::I16;
const D: Scalar = Scalar::I32;
const Q: Scalar = Scalar::I64;

types! {
    B16 = B, 16;  W8 = W, 8;    D4 = D, 4;  Q2 = Q, 2;  PS4 = Float, 4;  PD2 = Double, 2;
    B32 = B, 32;  W16 = W, 16;  D8 = D, 8;  Q4 = Q, 4;  PS8 = Float, 8;  PD4 = Double, 4;
    BYTES  = B, 8 | B, 16;
    DWORDS = D, 2 | D, 4;
    MIDDLE = W, 4 | W, 8 | D, 2 | D, 4;
    SHORT  = B, 8 | W, 4 | D, 2;
    LONG   = W, 8 | D, 4 | Q, 2;
    SMALL  = B, 8 | B, 16 | W, 4 | W, 8 | D, 2 | D, 4;
    INTS   = B, 8 | B, 16 | W, 4 | W, 8 | D, 2 | D, 4 | Q, 2;
    FLOATS = Float, 2 | Float, 4 | Double, 2;
}

macro_rules! table {
    ($($prefix:literal { $($family:expr => $($name:literal $types:ident)*;)* })*) => {
        pub(super) const ROWS: &[Row] =
            &[$($($(Row { name: concat!($prefix, $name), family: $family, types: $types },)*)*)*];
    };
}

table! {
    "" {
        Overflow(Add, Sign) => "sadd.with.overflow" ANY;
        Overflow(Add, Zero) => "uadd.with.overflow" ANY;
        Overflow(Sub, Sign) => "ssub.with.overflow" ANY;
        Overflow(Sub, Zero) => "usub.with.overflow" ANY;
        Overflow(Mul, Sign) => "smul.with.overflow" ANY;
        Overflow(Mul, Zero) => "umul.with.overflow" ANY;
    }
    "vector." {
        Reverse       => "reverse" ANY;
        Interleave    => "interleave2" ANY "interleave3" ANY "interleave4" ANY "interleave5" ANY
                         "interleave6" ANY "interleave7" ANY "interleave8" ANY;
        Deinterleave  => "deinterleave2" ANY "deinterleave3" ANY "deinterleave4" ANY "deinterleave5" ANY
                         "deinterleave6" ANY "deinterleave7" ANY "deinterleave8" ANY;
        Splice        => "splice" ANY "splice.left" ANY;
        SpliceRight   => "splice.right" ANY;
        InsertVector  => "insert" ANY;
        ExtractVector => "extract" ANY;
    }
    "x86." {
        ByteShuffle          => "ssse3.pshuf.b.128" B16 "avx2.pshuf.b" B32;
        PermuteHalves        => "avx.vpermilvar.ps" PS4 "avx.vpermilvar.ps.256" PS8
                                "avx.vpermilvar.pd" PD2 "avx.vpermilvar.pd.256" PD4;
        Permute              => "avx2.permd" D8 "avx2.permps" PS8;
        InsertAndClear       => "sse41.insertps" PS4;
        ShiftByScalar(Shl)   => "sse2.pslli.w" W8 "sse2.pslli.d" D4 "sse2.pslli.q" Q2
                                "avx2.pslli.w" W16 "avx2.pslli.d" D8 "avx2.pslli.q" Q4;
        ShiftByScalar(LShr)  => "sse2.psrli.w" W8 "sse2.psrli.d" D4 "sse2.psrli.q" Q2
                                "avx2.psrli.w" W16 "avx2.psrli.d" D8 "avx2.psrli.q" Q4;
        ShiftByScalar(AShr)  => "sse2.psrai.w" W8 "sse2.psrai.d" D4 "avx2.psrai.w" W16 "avx2.psrai.d" D8;
        ShiftByLowHalf(Shl)  => "sse2.psll.w" W8 "sse2.psll.d" D4 "sse2.psll.q" Q2
                                "avx2.psll.w" W16 "avx2.psll.d" D8 "avx2.psll.q" Q4;
        ShiftByLowHalf(LShr) => "sse2.psrl.w" W8 "sse2.psrl.d" D4 "sse2.psrl.q" Q2
                                "avx2.psrl.w" W16 "avx2.psrl.d" D8 "avx2.psrl.q" Q4;
        ShiftByLowHalf(AShr) => "sse2.psra.w" W8 "sse2.psra.d" D4 "avx2.psra.w" W16 "avx2.psra.d" D8;
        ShiftEach(Shl)       => "avx2.psllv.d" D4 "avx2.psllv.d.256" D8 "avx2.psllv.q" Q2 "avx2.psllv.q.256" Q4;
        ShiftEach(LShr)      => "avx2.psrlv.d" D4 "avx2.psrlv.d.256" D8 "avx2.psrlv.q" Q2 "avx2.psrlv.q.256" Q4;
        ShiftEach(AShr)      => "avx2.psrav.d" D4 "avx2.psrav.d.256" D8;
        Pack(Sign)           => "sse2.packsswb.128" W8 "sse2.packssdw.128" D4 "avx2.packsswb" W16 "avx2.packssdw" D8;
        Pack(Zero)           => "sse2.packuswb.128" W8 "sse41.packusdw" D4 "avx2.packuswb" W16 "avx2.packusdw" D8;
        MultiplyAddWords     => "sse2.pmadd.wd" W8 "avx2.pmadd.wd" W16;
        MultiplyAddBytes     => "ssse3.pmadd.ub.sw.128" B16 "avx2.pmadd.ub.sw" B32;
        MultiplyHigh(Sign)   => "sse2.pmulh.w" W8 "avx2.pmulh.w" W16;
        MultiplyHigh(Zero)   => "sse2.pmulhu.w" W8 "avx2.pmulhu.w" W16;
        MultiplyHighRounded  => "ssse3.pmul.hr.sw.128" W8 "avx2.pmul.hr.sw" W16;
        Average              => "sse2.pavg.b" B16 "sse2.pavg.w" W8 "avx2.pavg.b" B32 "avx2.pavg.w" W16;
        SumOfDifferences     => "sse2.psad.bw" B16 "avx2.psad.bw" B32;
        SlidingDifferences   => "sse41.mpsadbw" B16 "avx2.mpsadbw" B32;
        LeastAndPosition     => "sse41.phminposuw" W8;
        ApplySign            => "ssse3.psign.b.128" B16 "ssse3.psign.w.128" W8 "ssse3.psign.d.128" D4
                                "avx2.psign.b" B32 "avx2.psign.w" W16 "avx2.psign.d" D8;
        Pairwise(Add)        => "ssse3.phadd.w.128" W8 "ssse3.phadd.d.128" D4 "avx2.phadd.w" W16 "avx2.phadd.d" D8;
        Pairwise(Sub)        => "ssse3.phsub.w.128" W8 "ssse3.phsub.d.128" D4 "avx2.phsub.w" W16 "avx2.phsub.d" D8;
        Pairwise(SAddSat)    => "ssse3.phadd.sw.128" W8 "avx2.phadd.sw" W16;
        Pairwise(SSubSat)    => "ssse3.phsub.sw.128" W8 "avx2.phsub.sw" W16;
        Pairwise(FAdd)       => "sse3.hadd.ps" PS4 "sse3.hadd.pd" PD2 "avx.hadd.ps.256" PS8 "avx.hadd.pd.256" PD4;
        Pairwise(FSub)       => "sse3.hsub.ps" PS4 "sse3.hsub.pd" PD2 "avx.hsub.ps.256" PS8 "avx.hsub.pd.256" PD4;
        AddSub               => "sse3.addsub.ps" PS4 "sse3.addsub.pd" PD2 "avx.addsub.ps.256" PS8 "avx.addsub.pd.256" PD4;
        MultiplyAddSub       => "fma.vfmaddsub.ps" PS4 "fma.vfmaddsub.ps.256" PS8
                                "fma.vfmaddsub.pd" PD2 "fma.vfmaddsub.pd.256" PD4;
        DotProduct           => "sse41.dpps" PS4 "sse41.dppd" PD2 "avx.dp.ps.256" PS8;
        Lesser               => "sse.min.ps" PS4 "sse2.min.pd" PD2 "avx.min.ps.256" PS8 "avx.min.pd.256" PD4;
        Greater              => "sse.max.ps" PS4 "sse2.max.pd" PD2 "avx.max.ps.256" PS8 "avx.max.pd.256" PD4;
        Compare              => "sse.cmp.ps" PS4 "sse2.cmp.pd" PD2 "avx.cmp.ps.256" PS8 "avx.cmp.pd.256" PD4;
        Round                => "sse41.round.ps" PS4 "sse41.round.pd" PD2 "avx.round.ps.256" PS8 "avx.round.pd.256" PD4;
        Lowest(&Lesser)      => "sse.min.ss" PS4 "sse2.min.sd" PD2;
        Lowest(&Greater)     => "sse.max.ss" PS4 "sse2.max.sd" PD2;
        Lowest(&Compare)     => "sse.cmp.ss" PS4 "sse2.cmp.sd" PD2;
        Lowest(&Round)       => "sse41.round.ss" PS4 "sse41.round.sd" PD2;
        Lowest(&ToFloats)    => "sse2.cvtsd2ss" PS4;
        CompareLowest(Oeq)   => "sse.comieq.ss" PS4 "sse.ucomieq.ss" PS4 "sse2.comieq.sd" PD2 "sse2.ucomieq.sd" PD2;
        CompareLowest(Une)   => "sse.comineq.ss" PS4 "sse.ucomineq.ss" PS4 "sse2.comineq.sd" PD2 "sse2.ucomineq.sd" PD2;
        CompareLowest(Olt)   => "sse.comilt.ss" PS4 "sse.ucomilt.ss" PS4 "sse2.comilt.sd" PD2 "sse2.ucomilt.sd" PD2;
        CompareLowest(Ole)   => "sse.comile.ss" PS4 "sse.ucomile.ss" PS4 "sse2.comile.sd" PD2 "sse2.ucomile.sd" PD2;
        CompareLowest(Ogt)   => "sse.comigt.ss" PS4 "sse.ucomigt.ss" PS4 "sse2.comigt.sd" PD2 "sse2.ucomigt.sd" PD2;
        CompareLowest(Oge)   => "sse.comige.ss" PS4 "sse.ucomige.ss" PS4 "sse2.comige.sd" PD2 "sse2.ucomige.sd" PD2;
        ToFloats             => "sse2.cvtpd2ps" PD2 "avx.cvt.pd2.ps.256" PD4;
        ToInts(RoundEven)    => "sse2.cvtps2dq" PS4 "sse2.cvtpd2dq" PD2 "avx.cvt.ps2dq.256" PS8 "avx.cvt.pd2dq.256" PD4;
        ToInts(FTrunc)       => "sse2.cvttps2dq" PS4 "sse2.cvttpd2dq" PD2 "avx.cvtt.ps2dq.256" PS8 "avx.cvtt.pd2dq.256" PD4;
        LowestToInt(RoundEven, D) => "sse.cvtss2si" PS4 "sse2.cvtsd2si" PD2;
        LowestToInt(RoundEven, Q) => "sse.cvtss2si64" PS4 "sse2.cvtsd2si64" PD2;
        LowestToInt(FTrunc, D)    => "sse.cvttss2si" PS4 "sse2.cvttsd2si" PD2;
        LowestToInt(FTrunc, Q)    => "sse.cvttss2si64" PS4 "sse2.cvttsd2si64" PD2;
        Blend                 => "sse41.pblendvb" B16 "sse41.blendvps" PS4 "sse41.blendvpd" PD2
                                 "avx2.pblendvb" B32 "avx.blendv.ps.256" PS8 "avx.blendv.pd.256" PD4;
        SignBits              => "sse2.pmovmskb.128" B16 "sse.movmsk.ps" PS4 "sse2.movmsk.pd" PD2
                                 "avx2.pmovmskb" B32 "avx.movmsk.ps.256" PS8 "avx.movmsk.pd.256" PD4;
        Test(TestFlag::Zero)  => "sse41.ptestz" Q2 "avx.ptestz.256" Q4 "avx.vtestz.ps" PS4 "avx.vtestz.pd" PD2
                                 "avx.vtestz.ps.256" PS8 "avx.vtestz.pd.256" PD4;
        Test(TestFlag::Carry) => "sse41.ptestc" Q2 "avx.ptestc.256" Q4 "avx.vtestc.ps" PS4 "avx.vtestc.pd" PD2
                                 "avx.vtestc.ps.256" PS8 "avx.vtestc.pd.256" PD4;
        Test(TestFlag::Mixed) => "sse41.ptestnzc" Q2 "avx.ptestnzc.256" Q4 "avx.vtestnzc.ps" PS4 "avx.vtestnzc.pd" PD2
                                 "avx.vtestnzc.ps.256" PS8 "avx.vtestnzc.pd.256" PD4;
    }
    "aarch64.neon." {
        TableLookup   => "tbl1" B16 "tbl2" B16 "tbl3" B16 "tbl4" B16;
        TableLookupOr => "tbx1" BYTES "tbx2" BYTES "tbx3" BYTES "tbx4" BYTES;
        Plain(Abs)     => "abs" INTS;
        Plain(SMin)    => "smin" SMALL;    Pairwise(SMin)    => "sminp" SMALL;    Across(SMin)    => "sminv" SMALL;
        Plain(SMax)    => "smax" SMALL;    Pairwise(SMax)    => "smaxp" SMALL;    Across(SMax)    => "smaxv" SMALL;
        Plain(UMin)    => "umin" SMALL;    Pairwise(UMin)    => "uminp" SMALL;    Across(UMin)    => "uminv" SMALL;
        Plain(UMax)    => "umax" SMALL;    Pairwise(UMax)    => "umaxp" SMALL;    Across(UMax)    => "umaxv" SMALL;
        Plain(Minimum) => "fmin" FLOATS;   Pairwise(Minimum) => "fminp" FLOATS;   Across(Minimum) => "fminv" FLOATS;
        Plain(Maximum) => "fmax" FLOATS;   Pairwise(Maximum) => "fmaxp" FLOATS;   Across(Maximum) => "fmaxv" FLOATS;
        Plain(MinNum)  => "fminnm" FLOATS; Pairwise(MinNum)  => "fminnmp" FLOATS; Across(MinNum)  => "fminnmv" FLOATS;
        Plain(MaxNum)  => "fmaxnm" FLOATS; Pairwise(MaxNum)  => "fmaxnmp" FLOATS; Across(MaxNum)  => "fmaxnmv" FLOATS;
        Pairwise(Add)                 => "addp" INTS;     Across(Add)                   => "saddv" INTS "uaddv" INTS;
        Pairwise(FAdd)                => "faddp" FLOATS;  Across(FAdd)                  => "faddv" FLOATS;
        AddAcrossLong(Sign)           => "saddlv" SMALL;  AddAcrossLong(Zero)           => "uaddlv" SMALL;
        AddPairsLong(Sign)            => "saddlp" SMALL;  AddPairsLong(Zero)            => "uaddlp" SMALL;
        Plain(SAddSat)                => "sqadd" INTS;    Plain(UAddSat)                => "uqadd" INTS;
        Plain(SSubSat)                => "sqsub" INTS;    Plain(USubSat)                => "uqsub" INTS;
        Distance(Sign)  => "fabd" FLOATS "sabd" SMALL;    Distance(Zero)                => "uabd" SMALL;
        Halve(Add, Sign)              => "shadd" SMALL;   Halve(Add, Zero)              => "uhadd" SMALL;
        Halve(Sub, Sign)              => "shsub" SMALL;   Halve(Sub, Zero)              => "uhsub" SMALL;
        SignedAverage                 => "srhadd" SMALL;  Average                       => "urhadd" SMALL;
        MultiplyLong(Sign)            => "smull" SHORT;   MultiplyLong(Zero)            => "umull" SHORT;
        DoubledHigh(Down)             => "sqdmulh" MIDDLE; DoubledHigh(Nearest)         => "sqrdmulh" MIDDLE;
        DotBytes(Sign)                => "sdot" DWORDS;   DotBytes(Zero)                => "udot" DWORDS;
        ShiftEitherWay(Down, Sign)    => "sshl" INTS;     ShiftEitherWay(Down, Zero)    => "ushl" INTS;
        ShiftEitherWay(Nearest, Sign) => "srshl" INTS;    ShiftEitherWay(Nearest, Zero) => "urshl" INTS;
        ShiftInsert(Shl)              => "vsli" INTS;     ShiftInsert(LShr)             => "vsri" INTS;
        Narrow(Sign, Sign) => "sqxtn" LONG;  Narrow(Sign, Zero) => "sqxtun" LONG;  Narrow(Zero, Zero) => "uqxtn" LONG;
        ShiftNarrow(Down, Sign, Some(Sign)) => "sqshrn" LONG;  ShiftNarrow(Nearest, Sign, Some(Sign)) => "sqrshrn" LONG;
        ShiftNarrow(Down, Sign, Some(Zero)) => "sqshrun" LONG; ShiftNarrow(Nearest, Sign, Some(Zero)) => "sqrshrun" LONG;
        ShiftNarrow(Down, Zero, Some(Zero)) => "uqshrn" LONG;  ShiftNarrow(Nearest, Zero, Some(Zero)) => "uqrshrn" LONG;
        ShiftNarrow(Nearest, Zero, None)    => "rshrn" LONG;
        RoundToInt(FTrunc, FPToSISat)        => "fcvtzs" FLOATS;  RoundToInt(FTrunc, FPToUISat)        => "fcvtzu" FLOATS;
        RoundToInt(RoundEven, FPToSISat)     => "fcvtns" FLOATS;  RoundToInt(RoundEven, FPToUISat)     => "fcvtnu" FLOATS;
        RoundToInt(Floor, FPToSISat)         => "fcvtms" FLOATS;  RoundToInt(Floor, FPToUISat)         => "fcvtmu" FLOATS;
        RoundToInt(Ceil, FPToSISat)          => "fcvtps" FLOATS;  RoundToInt(Ceil, FPToUISat)          => "fcvtpu" FLOATS;
        RoundToInt(LaneOp::Round, FPToSISat) => "fcvtas" FLOATS;  RoundToInt(LaneOp::Round, FPToUISat) => "fcvtau" FLOATS;
    }
}
