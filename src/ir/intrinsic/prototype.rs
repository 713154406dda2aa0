//! The types that each family takes and gives.

use std::iter::{StepBy, repeat_n};
use std::ops::Range;

use smallvec::SmallVec;

use super::{Family, Intrinsic};
use crate::ir::{LaneOp, Scalar, Shape, Type};

/// One way to call an intrinsic.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// The intrinsic.
    pub intrinsic: Intrinsic,
    /// The types of its operands.
    pub params: SmallVec<[Type; 4]>,
    /// The type of its result.
    pub result: Type,
    /// If the last operand must be a constant, the values that it may have, read as signed.
    pub immediates: Option<StepBy<Range<i64>>>,
}

impl Prototype {
    fn with_immediate(mut self, ty: Scalar, range: Range<i64>, step: u32) -> Self {
        self.params.push(ty.into());
        self.immediates = Some(range.step_by(step as usize));
        self
    }
}

impl Intrinsic {
    /// The prototype whose first operand has type `first`. In a family that leaves the type of the
    /// result or of the second operand free, that type is `other`.
    pub(super) fn prototype(self, first: Type, other: Type) -> Option<Prototype> {
        use Family::*;
        const BYTE: Range<i64> = -128..128;
        let Shape { lane, count } = first.shape().filter(|shape| shape.count > 0)?;
        let (bits, lanes, factor) = (lane.bits(), i64::from(count), self.factor());
        let int = |bits: u32, count| Scalar::Int(bits as u8).by(count);
        let of = |params: &[Type], result| Prototype {
            intrinsic: self,
            params: params.into(),
            result,
            immediates: None,
        };
        let (unary, binary) = (|result| of(&[first], result), |result| of(&[first, first], result));
        let tables = || repeat_n(Scalar::I8.by(16), factor as usize);
        let part = || match other {
            Type::Vector(of, part @ 1..) if of == lane && part <= count => Some(part),
            _ => None,
        };
        let total = |bits: u32| {
            let fits = other == Scalar::Int(bits as u8).into() || (bits < 32 && other == Scalar::I32.into());
            fits.then(|| unary(other))
        };
        Some(match self.family {
            Overflow(..) if lane.is_int() => binary(Type::structure([first, first.with_lane(Scalar::BOOL)])),
            Overflow(..) => return None,
            _ if !first.is_vector() => return None,

            Interleave => of(&vec![first; factor as usize], lane.by(count.checked_mul(factor)?)),
            Deinterleave if count % factor != 0 => return None,
            Deinterleave => unary(Type::structure(vec![lane.by(count / factor); factor as usize])),
            Splice if self.name.as_str().ends_with("left") => {
                binary(first).with_immediate(Scalar::I32, 0..lanes, 1)
            }
            Splice => binary(first).with_immediate(Scalar::I32, -lanes..lanes, 1),
            SpliceRight => binary(first).with_immediate(Scalar::I32, 0..lanes + 1, 1),
            InsertVector | ExtractVector => {
                let call =
                    if self.family == InsertVector { of(&[first, other], first) } else { unary(other) };
                call.with_immediate(Scalar::I64, 0..(count - part()? + 1).into(), part()?)
            }
            TableLookup if !matches!(part()?, 8 | 16) => return None,
            TableLookup => of(&tables().chain([other]).collect::<Vec<_>>(), other),
            TableLookupOr => {
                of(&[first].into_iter().chain(tables()).chain([first]).collect::<Vec<_>>(), first)
            }
            PermuteHalves | Permute => of(&[first, int(bits, count)], first),

            Reverse | LeastAndPosition | Plain(LaneOp::Abs) => unary(first),
            Blend | MultiplyAddSub => of(&[first; 3], first),
            ShiftByScalar(_) => of(&[first, Scalar::I32.into()], first),
            ShiftByLowHalf(_) => of(&[first, lane.by(128 / bits)], first),
            Pack(_) => binary(int(bits / 2, count * 2)),
            MultiplyAddWords | MultiplyAddBytes => binary(int(bits * 2, count / 2)),
            SumOfDifferences => binary(int(64, count / 8)),
            SlidingDifferences => binary(int(16, count / 2)).with_immediate(Scalar::I8, BYTE, 1),
            InsertAndClear | DotProduct => binary(first).with_immediate(Scalar::I8, BYTE, 1),
            Compare | Lowest(Compare) => binary(first).with_immediate(Scalar::I8, 0..32, 1),
            Round => unary(first).with_immediate(Scalar::I32, 0..16, 1),
            Lowest(Round) => binary(first).with_immediate(Scalar::I32, 0..16, 1),
            Lowest(ToFloats) => of(&[first, Scalar::Double.by(2)], first),
            SignBits => unary(Scalar::I32.into()),
            CompareLowest(_) | Test(_) => binary(Scalar::I32.into()),
            ToInts(_) => unary(int(32, count.max(4))),
            LowestToInt(_, to) => unary(to.into()),
            ToFloats => unary(Scalar::Float.by(4)),

            Across(_) if lane.is_float() => unary(lane.into()),
            Across(_) => total(bits)?,
            AddAcrossLong(_) => total(bits * 2)?,
            AddPairsLong(_) => unary(int(bits * 2, count / 2)),
            MultiplyLong(_) => binary(int(bits * 2, count)),
            Narrow(..) => unary(int(bits / 2, count)),
            ShiftNarrow(..) => {
                unary(int(bits / 2, count)).with_immediate(Scalar::I32, 1..(bits / 2 + 1).into(), 1)
            }
            ShiftInsert(op) => {
                let least = i64::from(op != LaneOp::Shl);
                binary(first).with_immediate(Scalar::I32, least..least + i64::from(bits), 1)
            }
            RoundToInt(..) => unary(int(bits, count)),
            DotBytes(_) => of(&[first, int(8, count * 4), int(8, count * 4)], first),

            ByteShuffle | ShiftEach(_) | MultiplyHigh(_) | MultiplyHighRounded | Average | SignedAverage
            | ApplySign | Pairwise(_) | AddSub | Lesser | Greater | Lowest(_) | Plain(_) | Distance(_)
            | Halve(..) | DoubledHigh(_) | ShiftEitherWay(..) => binary(first),
        })
    }
}
