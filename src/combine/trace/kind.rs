//! What lanes must have in common to be computed by one instruction.

use std::hash::{Hash, Hasher};

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::ir::{Block, Family, Function, LaneOp, Op, Scalar, Type, Value};

/// An interned [`Kind`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KindId(u32);
entity_impl!(KindId, "kind");

/// A lanewise instruction without its flags, its operands and its number of lanes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    pub op: Op,
    pub block: Block,
    pub result: Scalar,
    pub operands: SmallVec<[Operand; 3]>,
    /// The only number of lanes at which the instruction exists, for one that is spelled per type.
    pub count: Option<u32>,
    /// The field that the lanes are in, if the instruction returns a struct.
    pub field: Option<u32>,
}

/// The other fields seldom tell kinds apart.
impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.op, self.block, self.result.bits()).hash(state);
    }
}

/// How an instruction reads one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A lane of this type for each lane of the result.
    Each(Scalar),
    /// One scalar for all lanes.
    Shared(Scalar),
}

impl Kind {
    /// The kind of `inst` and its operands, if it is lanewise on scalars and vectors.
    pub fn of(function: &Function, block: Block, inst: Value) -> Option<(Self, &[Value])> {
        let (call, field) = match &function[inst].op {
            Op::ExtractValue(path) => (&function[function[inst].args[0]], Some(path[0])),
            _ => (&function[inst], None),
        };
        let shape = function[inst].ty.shape()?;
        let count = match (&call.op, field) {
            (Op::Lanewise(_) | Op::Phi(_), None) => None,
            (Op::Intrinsic(intrinsic), Some(_)) if matches!(intrinsic.family, Family::Overflow(..)) => None,
            (Op::Intrinsic(intrinsic), None) if intrinsic.family.is_lanewise() => Some(shape.count),
            (Op::Opaque(opaque), None) if opaque.is_lanewise => Some(shape.count),
            _ => return None,
        };
        let operand = |&arg: &Value| match function[arg].ty {
            Type::Scalar(lane) if function[inst].ty.is_vector() => Some(Operand::Shared(lane)),
            ty => ty
                .shape()
                .filter(|operand| operand.count == shape.count)
                .map(|operand| Operand::Each(operand.lane)),
        };
        let mut operands = SmallVec::new();
        for arg in &call.args {
            operands.push(operand(arg)?);
        }
        Some((Self { op: call.op.clone(), block, result: shape.lane, operands, count, field }, &call.args))
    }

    /// The generic shift that this is, if it is one of x86's by a constant within the lane's width.
    pub fn as_plain_shift(&self, function: &Function, args: &[Value]) -> Option<(Self, u128)> {
        let Op::Intrinsic(intrinsic) = self.op else { return None };
        let Family::ShiftByScalar(shift) = intrinsic.family else { return None };
        let amount = function.splat(args[1]).filter(|&amount| amount < self.result.bits().into())?;
        let operands = SmallVec::from_elem(Operand::Each(self.result), 2);
        Some((Self { op: Op::Lanewise(shift), operands, count: None, ..self.clone() }, amount))
    }

    /// The operation, if it is one of the table's.
    pub fn lane_op(&self) -> Option<LaneOp> {
        match self.op {
            Op::Lanewise(op) => Some(op),
            _ => None,
        }
    }

    /// How many of the first operands make a lane of the result poison by being poison there.
    pub fn strict_operands(&self) -> usize {
        match self.lane_op() {
            Some(LaneOp::Select) => 1,
            Some(op) if op != LaneOp::Freeze && !op.can_trap() => op.arity(),
            _ => 0,
        }
    }
}

/// Whether a lanewise `op` may be undefined on a poison lane. An opaque one may say `noundef`.
pub fn can_trap(op: &Op) -> bool {
    matches!(op, Op::Opaque(_)) || matches!(op, Op::Lanewise(op) if op.can_trap())
}
