//! The table of lanewise operations: their spelling, typing, flags and algebraic laws.
//!
//! The reader, the combiner, the checker and the lowering all take these facts from here.

use super::{FloatPredicate, IntPredicate, Scalar};

macro_rules! lane_ops {
    ($($op:ident $name:literal $syntax:ident $signature:ident $arity:literal [$($law:ident)*] [$($flag:ident)*])*) => {
        /// An operation whose every result lane depends on that lane of its operands alone.
        ///
        /// `Select` and `Freeze` also apply to aggregates.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum LaneOp {
            $(#[doc = concat!("LLVM's `", $name, "`.")] $op,)*
            /// LLVM's `icmp`.
            ICmp(IntPredicate),
            /// LLVM's `fcmp`.
            FCmp(FloatPredicate),
        }

        impl LaneOp {
            const TABLE: &[Self] = &[$(Self::$op),*];

            #[inline]
            fn row(self) -> Row {
                let row = |name, syntax, signature, arity, laws, flags| Row { name, syntax, signature, arity, laws, flags };
                match self {
                    $(Self::$op => row(
                        $name,
                        Syntax::$syntax,
                        Signature::$signature,
                        $arity,
                        Laws::empty()$(.union(Laws::$law))*,
                        Flags::empty()$(.union(Flags::$flag))*,
                    ),)*
                    Self::ICmp(_) => row("icmp", Syntax::Instruction, Signature::CompareInt, 2, Laws::empty(), Flags::SAMESIGN),
                    Self::FCmp(_) => row("fcmp", Syntax::Instruction, Signature::CompareFloat, 2, Laws::empty(), Flags::FAST),
                }
            }
        }
    };
}

lane_ops! {
    Add        "add"        Instruction Int          2 [COMMUTES ANY_ORDER]         [WRAP]
    Sub        "sub"        Instruction Int          2 []                           [WRAP]
    Mul        "mul"        Instruction Int          2 [COMMUTES ANY_ORDER]         [WRAP]
    UDiv       "udiv"       Instruction Int          2 [TRAPS]                      [EXACT]
    SDiv       "sdiv"       Instruction Int          2 [TRAPS]                      [EXACT]
    URem       "urem"       Instruction Int          2 [TRAPS]                      []
    SRem       "srem"       Instruction Int          2 [TRAPS]                      []
    Shl        "shl"        Instruction Int          2 []                           [WRAP]
    LShr       "lshr"       Instruction Int          2 []                           [EXACT]
    AShr       "ashr"       Instruction Int          2 []                           [EXACT]
    And        "and"        Instruction Int          2 [COMMUTES ANY_ORDER BITWISE] []
    Or         "or"         Instruction Int          2 [COMMUTES ANY_ORDER BITWISE] [DISJOINT]
    Xor        "xor"        Instruction Int          2 [COMMUTES ANY_ORDER BITWISE] []
    SMin       "smin"       Intrinsic   Int          2 [COMMUTES ANY_ORDER]         []
    SMax       "smax"       Intrinsic   Int          2 [COMMUTES ANY_ORDER]         []
    UMin       "umin"       Intrinsic   Int          2 [COMMUTES ANY_ORDER]         []
    UMax       "umax"       Intrinsic   Int          2 [COMMUTES ANY_ORDER]         []
    Abs        "abs"        Intrinsic   Int          1 []                           [EDGE_IS_POISON]
    SAddSat    "sadd.sat"   Intrinsic   Int          2 [COMMUTES]                   []
    UAddSat    "uadd.sat"   Intrinsic   Int          2 [COMMUTES]                   []
    SSubSat    "ssub.sat"   Intrinsic   Int          2 []                           []
    USubSat    "usub.sat"   Intrinsic   Int          2 []                           []
    FShl       "fshl"       Intrinsic   Int          3 []                           []
    FShr       "fshr"       Intrinsic   Int          3 []                           []
    CtPop      "ctpop"      Intrinsic   Int          1 []                           []
    Ctlz       "ctlz"       Intrinsic   Int          1 []                           [EDGE_IS_POISON]
    Cttz       "cttz"       Intrinsic   Int          1 []                           [EDGE_IS_POISON]
    BSwap      "bswap"      Intrinsic   Int          1 []                           []
    BitReverse "bitreverse" Intrinsic   Int          1 []                           []
    SCmp       "scmp"       Intrinsic   ThreeWay     2 []                           []
    UCmp       "ucmp"       Intrinsic   ThreeWay     2 []                           []
    FNeg       "fneg"       Instruction Float        1 []                           [FAST]
    FAdd       "fadd"       Instruction Float        2 [COMMUTES]                   [FAST]
    FSub       "fsub"       Instruction Float        2 []                           [FAST]
    FMul       "fmul"       Instruction Float        2 [COMMUTES]                   [FAST]
    FDiv       "fdiv"       Instruction Float        2 []                           [FAST]
    FRem       "frem"       Instruction Float        2 []                           [FAST]
    FAbs       "fabs"       Intrinsic   Float        1 []                           [FAST]
    CopySign   "copysign"   Intrinsic   Float        2 []                           [FAST]
    Sqrt       "sqrt"       Intrinsic   Float        1 []                           [FAST]
    Fma        "fma"        Intrinsic   Float        3 [COMMUTES]                   [FAST]
    FMulAdd    "fmuladd"    Intrinsic   Float        3 [COMMUTES]                   [FAST]
    MinNum     "minnum"     Intrinsic   Float        2 [COMMUTES]                   [FAST]
    MaxNum     "maxnum"     Intrinsic   Float        2 [COMMUTES]                   [FAST]
    Minimum    "minimum"    Intrinsic   Float        2 [COMMUTES]                   [FAST]
    Maximum    "maximum"    Intrinsic   Float        2 [COMMUTES]                   [FAST]
    Floor      "floor"      Intrinsic   Float        1 []                           [FAST]
    Ceil       "ceil"       Intrinsic   Float        1 []                           [FAST]
    FTrunc     "trunc"      Intrinsic   Float        1 []                           [FAST]
    Round      "round"      Intrinsic   Float        1 []                           [FAST]
    RoundEven  "roundeven"  Intrinsic   Float        1 []                           [FAST]
    Rint       "rint"       Intrinsic   Float        1 []                           [FAST]
    NearbyInt  "nearbyint"  Intrinsic   Float        1 []                           [FAST]
    Ldexp      "ldexp"      Intrinsic   Scale        2 []                           [FAST]
    Select     "select"     Instruction Select       3 []                           [FAST]
    Freeze     "freeze"     Instruction Any          1 []                           []
    Trunc      "trunc"      Cast        NarrowInt    1 []                           [WRAP]
    ZExt       "zext"       Cast        WidenInt     1 []                           [NNEG]
    SExt       "sext"       Cast        WidenInt     1 []                           []
    FPTrunc    "fptrunc"    Cast        NarrowFloat  1 []                           [FAST]
    FPExt      "fpext"      Cast        WidenFloat   1 []                           [FAST]
    FPToSI     "fptosi"     Cast        FloatToInt   1 []                           []
    FPToUI     "fptoui"     Cast        FloatToInt   1 []                           []
    FPToSISat  "fptosi.sat" Intrinsic   FloatToInt   1 []                           []
    FPToUISat  "fptoui.sat" Intrinsic   FloatToInt   1 []                           []
    SIToFP     "sitofp"     Cast        IntToFloat   1 []                           []
    UIToFP     "uitofp"     Cast        IntToFloat   1 []                           [NNEG]
    PtrToInt   "ptrtoint"   Cast        PointerToInt 1 []                           []
    IntToPtr   "inttoptr"   Cast        IntToPointer 1 []                           []
}

struct Row {
    name: &'static str,
    syntax: Syntax,
    signature: Signature,
    arity: usize,
    laws: Laws,
    flags: Flags,
}

impl LaneOp {
    /// Every operation, with every predicate.
    pub fn all() -> impl Iterator<Item = Self> {
        let compares = IntPredicate::ALL.iter().copied().map(Self::ICmp);
        Self::TABLE.iter().copied().chain(compares).chain(FloatPredicate::ALL.iter().copied().map(Self::FCmp))
    }

    /// The opcode, or the intrinsic's name without `llvm.` and type suffixes.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// How the operation is written.
    pub fn syntax(self) -> Syntax {
        self.row().syntax
    }

    /// The lane types that it takes and gives.
    #[inline]
    pub fn signature(self) -> Signature {
        self.row().signature
    }

    /// The number of operands. The `i1` argument of `abs`, `ctlz` and `cttz` is a flag instead.
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// The flags that it may carry.
    pub fn allowed_flags(self) -> Flags {
        self.row().flags
    }

    /// The operation that gives the same result when the first two operands change places.
    pub fn swapped(self) -> Option<Self> {
        match self {
            Self::ICmp(predicate) => Some(Self::ICmp(predicate.swapped())),
            Self::FCmp(predicate) => Some(Self::FCmp(predicate.swapped())),
            _ => self.row().laws.contains(Laws::COMMUTES).then_some(self),
        }
    }

    /// Whether, without flags, it combines any number of values to one result in any order.
    pub fn combines_in_any_order(self) -> bool {
        self.row().laws.contains(Laws::ANY_ORDER)
    }

    /// Whether its reduction with these flags may take the lanes in any order.
    pub(crate) fn reduces_in_any_order(self, flags: Flags) -> bool {
        !matches!(self, Self::FAdd | Self::FMul) || flags.contains(Flags::REASSOC)
    }

    /// The second operand with which the result is the first, if the operation is on integers and has one.
    pub(crate) fn neutral(self, ty: Scalar) -> Option<u128> {
        use LaneOp::*;
        match self {
            Add | Sub | Or | Xor | Shl | LShr | AShr | UMax => Some(0),
            Mul => Some(1),
            And | UMin => Some(ty.ones()),
            SMin => Some(ty.sign_bit() - 1),
            SMax => Some(ty.sign_bit()),
            _ => None,
        }
    }

    /// Whether, without flags, each bit of the result depends on that bit of the operands alone.
    pub fn is_bitwise(self) -> bool {
        self.row().laws.contains(Laws::BITWISE)
    }

    /// Whether some operands are undefined behaviour, even in a lane that nobody reads.
    pub fn can_trap(self) -> bool {
        self.row().laws.contains(Laws::TRAPS)
    }

    /// What follows `llvm.vector.reduce.` in the name of its reduction, if it has one.
    pub fn reduction_name(self) -> Option<&'static str> {
        match self {
            Self::MinNum => Some("fmin"),
            Self::MaxNum => Some("fmax"),
            Self::Minimum => Some("fminimum"),
            Self::Maximum => Some("fmaximum"),
            _ => {
                (self.combines_in_any_order() || matches!(self, Self::FAdd | Self::FMul)).then(|| self.name())
            }
        }
    }
}

/// How an operation is written in LLVM's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `add i32 %a, %b`
    Instruction,
    /// `zext i8 %a to i32`
    Cast,
    /// `call i32 @llvm.smin.i32(i32 %a, i32 %b)`
    Intrinsic,
}

/// The lane types that an operation takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// Operands and result of one integer type.
    Int,
    /// Operands and result of one float type.
    Float,
    /// Operand and result of any one type.
    Any,
    /// An `i1` condition, then arms and result of any one type.
    Select,
    /// Integers or pointers to `i1`.
    CompareInt,
    /// Floats to `i1`.
    CompareFloat,
    /// Integers to an integer of at least two bits.
    ThreeWay,
    /// A float and an integer exponent to that float type.
    Scale,
    /// An integer to a narrower one.
    NarrowInt,
    /// An integer to a wider one.
    WidenInt,
    /// A float to a narrower one.
    NarrowFloat,
    /// A float to a wider one.
    WidenFloat,
    /// A float to an integer.
    FloatToInt,
    /// An integer to a float.
    IntToFloat,
    /// A pointer to an integer.
    PointerToInt,
    /// An integer to a pointer.
    IntToPointer,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Laws: u8 {
        const COMMUTES = 1 << 0;
        const ANY_ORDER = 1 << 1;
        const BITWISE = 1 << 2;
        const TRAPS = 1 << 3;
    }
}

bitflags::bitflags! {
    /// Promises and licences on an instruction. Dropping one is always a refinement.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// Unsigned overflow gives poison.
        const NUW = 1 << 0;
        /// Signed overflow gives poison.
        const NSW = 1 << 1;
        /// A remainder, or a set bit shifted out, gives poison.
        const EXACT = 1 << 2;
        /// A bit set in both operands gives poison.
        const DISJOINT = 1 << 3;
        /// A negative operand gives poison.
        const NNEG = 1 << 4;
        /// Operands of different signs give poison.
        const SAMESIGN = 1 << 5;
        /// An address outside the object gives poison.
        const INBOUNDS = 1 << 6;
        /// An address that wraps when a signed offset is added gives poison.
        const NUSW = 1 << 7;
        /// The `i1` argument of `abs`, `ctlz` and `cttz`: the least integer, or zero, gives poison.
        const EDGE_IS_POISON = 1 << 8;
        /// The operation may be reassociated.
        const REASSOC = 1 << 9;
        /// A NaN operand or result gives poison.
        const NNAN = 1 << 10;
        /// An infinite operand or result gives poison.
        const NINF = 1 << 11;
        /// The sign of a zero may change.
        const NSZ = 1 << 12;
        /// A division may multiply by the reciprocal.
        const ARCP = 1 << 13;
        /// The operation may be fused with another.
        const CONTRACT = 1 << 14;
        /// A function may be approximated.
        const AFN = 1 << 15;

        /// Both overflow flags.
        const WRAP = Self::NUW.bits() | Self::NSW.bits();
        /// All the fast-math flags.
        const FAST = !(Self::REASSOC.bits() - 1);
    }
}
