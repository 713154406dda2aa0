//! The prices of operations other than shuffles.
//!
//! They count the instructions that the lowering emits, since on the cores that matter nearly all
//! vector instructions issue at about the same rate. Division and calls are the exceptions.

use super::{Cost, Pick, REGISTER_BITS, Target};
use crate::ir::{Family, FloatPredicate, IntPredicate, LaneOp, Scalar, Shape, Signature, Type};

impl Target {
    /// The price of `op` on all lanes. `operand` is the type of a value operand, not of a condition.
    /// A shift is taken to be by one constant.
    pub(crate) fn op_cost(self, op: LaneOp, operand: Type, result: Type) -> Cost {
        let (Some(from), Some(to)) = (operand.shape(), result.shape()) else {
            return result.leaves().into_iter().map(|leaf| self.op_cost(op, leaf, leaf)).sum();
        };
        if !result.is_vector() {
            return Cost::UNIT * scalar_instructions(op);
        }
        let from = Shape { count: to.count, ..from };
        let compares = matches!(op.signature(), Signature::CompareInt | Signature::CompareFloat);
        let work = match self.vector_instructions(op, from.lane) {
            Some(count) => Cost::UNIT * count * registers(from).max(if compares { 1 } else { registers(to) }),
            // Each lane of each operand is extracted, and each lane of the result inserted.
            None => Cost::UNIT * (scalar_instructions(op) + op.arity() as u32 + 1) * to.count,
        };
        let keeps_width = from.lane == to.lane && to.lane != Scalar::BOOL;
        if compares || keeps_width { work } else { work + self.resize_cost(from, to) }
    }

    /// The price of an intrinsic whose first operand is `vector`, apart from the moves of a pairwise one.
    pub(crate) fn intrinsic_cost(self, family: Family, vector: Shape) -> Cost {
        // Cranelift has no `psadbw`.
        let instructions = if family == Family::SumOfDifferences { 7 } else { 1 };
        Cost::UNIT * instructions * vector.bits().div_ceil(REGISTER_BITS)
    }

    /// The price of combining all lanes with `op`: in a tree, or one by one for `FAdd` and `FMul`.
    pub(crate) fn reduce_cost(self, op: LaneOp, shape: Shape) -> Cost {
        if matches!(op, LaneOp::FAdd | LaneOp::FMul) {
            return (0..shape.count).map(|lane| self.extract_cost(shape.lane, lane) + Cost::UNIT).sum();
        }
        if shape.lane == Scalar::BOOL {
            return Cost::UNIT * (registers(shape) + if self.is_x86() { 1 } else { 3 });
        }
        let lanes = shape.count.min(REGISTER_BITS / width(shape.lane));
        let step = self.op_cost(op, shape.lane.by(lanes), shape.lane.by(lanes));
        let halvings = lanes.next_power_of_two().ilog2();
        step * (registers(shape) - 1) + (step + Cost::UNIT) * halvings + self.extract_cost(shape.lane, 0)
    }

    /// The price of putting a scalar into a lane, beyond that of its load if it comes from one.
    pub(crate) fn insert_cost(self, scalar: Scalar, from_load: bool) -> Cost {
        match scalar {
            _ if from_load && self.is_x86() && scalar != Scalar::Double => Cost::CONSTANT,
            Scalar::Float | Scalar::Double => Cost::UNIT,
            // The move from a general register is an operation of its own.
            _ => Cost::UNIT + Cost::CONSTANT,
        }
    }

    /// The price of reading a lane as a scalar.
    pub(crate) fn extract_cost(self, scalar: Scalar, lane: u32) -> Cost {
        match scalar {
            Scalar::Float | Scalar::Double if lane.is_multiple_of(REGISTER_BITS / scalar.bits()) => {
                Cost::FREE
            }
            Scalar::Float | Scalar::Double => Cost::UNIT,
            _ => Cost::UNIT + Cost::CONSTANT,
        }
    }

    /// The price of a scalar in every lane, beyond that of its load if it comes from one.
    pub(crate) fn splat_cost(self, scalar: Scalar, from_load: bool) -> Cost {
        let instructions = match (self, width(scalar)) {
            (Self::Aarch64 | Self::X86_64V3, _) | (Self::X86_64V2, 64) if from_load => 0,
            (Self::Aarch64, _) => 1,
            _ if matches!(scalar, Scalar::Float | Scalar::Double) => 1,
            (Self::X86_64V2, 8 | 16) => 3 - u32::from(from_load),
            _ => 2 - u32::from(from_load),
        };
        Cost::UNIT * instructions
    }

    /// The moves that a conversion needs to change the width of its lanes.
    fn resize_cost(self, from: Shape, to: Shape) -> Cost {
        let (before, after) = (width(from.lane), width(to.lane));
        if from.lane == Scalar::BOOL || to.lane == Scalar::BOOL {
            Cost::UNIT * registers(from).max(registers(to))
        } else if after < before {
            let low_part = |lane| Pick::Lane { source: 0, lane: lane * (before / after) };
            self.shuffle_cost(after, &(0..to.count).map(low_part).collect::<Vec<_>>())
        } else {
            let doublings =
                (before.ilog2()..after.ilog2()).map(|log| (to.count << (log + 1)).div_ceil(REGISTER_BITS));
            Cost::UNIT * doublings.sum()
        }
    }

    /// The instructions for `op` on one register of such lanes, or `None` if it goes lane by lane.
    fn vector_instructions(self, op: LaneOp, lane: Scalar) -> Option<u32> {
        use LaneOp::*;
        let bits = width(lane);
        let (x86, neon) = match op {
            Freeze | Trunc | ZExt | SExt | PtrToInt | IntToPtr => (0, 0),
            And | Or | Xor => (1, 1),
            Select => (2, 1),
            _ if bits > 64 || lane == Scalar::Half => return None,
            // Narrow integers are divided as floats, which takes a division for every four lanes.
            UDiv | SDiv | URem | SRem if bits <= 32 => {
                (12 + REGISTER_BITS / bits * 2, 12 + REGISTER_BITS / bits * 2)
            }
            UDiv | SDiv | URem | SRem | FRem | Ldexp => return None,
            Fma if self == Self::X86_64V2 => return None,
            FMulAdd if self == Self::X86_64V2 => (2, 1),
            Mul if bits == 8 => (7, 1),
            Mul if bits == 64 => (8, 7),
            Shl | LShr if bits == 8 => (2, 1),
            AShr if bits == 8 || bits == 64 => (5, 1),
            SMin | SMax if bits == 64 => (2, 2),
            UMin | UMax if bits == 64 => (4, 2),
            Abs if bits == 64 => (3, 1),
            SAddSat | SSubSat if bits > 16 => (8, 1),
            UAddSat | USubSat if bits > 16 => (if bits == 64 { 6 } else { 3 }, 1),
            ICmp(IntPredicate::Eq | IntPredicate::Sgt | IntPredicate::Slt) => (1, 1),
            ICmp(_) => (3, 1),
            FCmp(FloatPredicate::One | FloatPredicate::Ueq) | FShl | FShr | SCmp | CopySign => (3, 3),
            UCmp => (8, 3),
            FCmp(FloatPredicate::Ord | FloatPredicate::Uno) => (1, 3),
            CtPop => (2 * bits.ilog2(), 2 * bits.ilog2() - 5),
            Cttz => (2 * bits.ilog2() + 3, 2 * bits.ilog2() - 2),
            Ctlz => (4 * bits.ilog2() + 3, 4 * bits.ilog2() - 3),
            BitReverse => (7, 6),
            FDiv | Sqrt => (4, 4),
            MinNum | MaxNum => (7, 5),
            Minimum | Maximum => (8, 1),
            Round => (5, 5),
            FPToSI if bits == 64 => (4, 1),
            FPToSISat | UIToFP => (7, 1),
            FPToUI | FPToUISat => (13, 1),
            SIToFP if bits == 64 => (7, 1),
            _ => (1, 1),
        };
        Some(if self.is_x86() { x86 } else { neon })
    }
}

fn scalar_instructions(op: LaneOp) -> u32 {
    use LaneOp::*;
    match op {
        Freeze | Trunc | PtrToInt | IntToPtr => 0,
        SMin | SMax | UMin | UMax | Abs => 2,
        FDiv | Sqrt => 4,
        UDiv | SDiv | URem | SRem => 6,
        FRem | Ldexp => 30,
        _ => 1,
    }
}

/// The bits that a lane takes in a register.
fn width(lane: Scalar) -> u32 {
    lane.bits().next_power_of_two().max(8)
}

fn registers(shape: Shape) -> u32 {
    (width(shape.lane) * shape.count).div_ceil(REGISTER_BITS).max(1)
}
