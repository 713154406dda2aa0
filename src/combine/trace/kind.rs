//! What lanes must have in common to be computed by one instruction.

use std::hash::{Hash, Hasher};

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::ir::{Block, Family, Footprint, Function, LaneOp, Op, Scalar, Shape, Type, Value};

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
    /// For a pack or a pairwise operation, how many lanes of the result each operand supplies in
    /// turn. The two then count as one operand.
    pub turn: Option<u32>,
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
    /// These neighbouring lanes, most often one, for each lane of the result.
    Each(Shape),
    /// One scalar for all lanes.
    Shared(Scalar),
}

impl Operand {
    pub fn each(lane: Scalar) -> Self {
        Self::Each(Shape { lane, count: 1 })
    }

    /// The width of what one lane of the result reads.
    pub fn bits(self) -> u32 {
        match self {
            Self::Each(group) => group.bits(),
            Self::Shared(lane) => lane.bits(),
        }
    }
}

impl Kind {
    /// The kind of `inst` and its operands, if it is lanewise on scalars and vectors.
    pub fn of(function: &Function, block: Block, inst: Value) -> Option<(Self, &[Value])> {
        let (call, field) = match &function[inst].op {
            Op::ExtractValue(path) => (&function[function[inst].args[0]], Some(path[0])),
            _ => (&function[inst], None),
        };
        let shape = function[inst].ty.shape()?;
        let (count, footprint) = match (&call.op, field) {
            (Op::Lanewise(_) | Op::Phi(_), None) => (None, Footprint::Lane),
            (Op::Intrinsic(intrinsic), Some(_)) if matches!(intrinsic.family, Family::Overflow(..)) => {
                (None, Footprint::Lane)
            }
            (Op::Intrinsic(intrinsic), None) => (Some(shape.count), intrinsic.family.footprint()?),
            (Op::Opaque(opaque), None) if opaque.is_lanewise => {
                ((!opaque.has_any_length()).then_some(shape.count), Footprint::Lane)
            }
            _ => return None,
        };
        let operand = |arg: Value| match (function[arg].ty, footprint) {
            (Type::Scalar(lane), _) if function[inst].ty.is_vector() => Some(Operand::Shared(lane)),
            (ty, Footprint::Lane) => {
                ty.shape().filter(|own| own.count == shape.count).map(|own| Operand::each(own.lane))
            }
            (ty, _) => {
                let Shape { lane, count } = ty.shape()?;
                let count = if footprint == Footprint::Halves { 2 * count } else { count };
                Some(Operand::Each(Shape { lane, count: count / shape.count }))
            }
        };
        let turn = (footprint == Footprint::Halves).then(|| shape.count.min(128 / shape.lane.bits()) / 2);
        let mut operands = SmallVec::new();
        for &arg in &call.args[usize::from(turn.is_some())..] {
            operands.push(operand(arg)?);
        }
        Some((
            Self { op: call.op.clone(), block, result: shape.lane, operands, count, field, turn },
            &call.args,
        ))
    }

    /// The generic shift that this is, if it is one of x86's by a constant within the lane's width.
    pub fn as_plain_shift(&self, function: &Function, args: &[Value]) -> Option<(Self, u128)> {
        let Op::Intrinsic(intrinsic) = self.op else { return None };
        let Family::ShiftByScalar(shift) = intrinsic.family else { return None };
        let amount = function.splat(args[1]).filter(|&amount| amount < self.result.bits().into())?;
        let operands = SmallVec::from_elem(Operand::each(self.result), 2);
        Some((Self { op: Op::Lanewise(shift), operands, count: None, ..self.clone() }, amount))
    }

    /// The operation, if it is one of the table's.
    pub fn lane_op(&self) -> Option<LaneOp> {
        match self.op {
            Op::Lanewise(op) => Some(op),
            _ => None,
        }
    }

    /// Whether its first two operands may change places.
    pub fn commutes(&self) -> bool {
        self.lane_op().is_some_and(|op| op.swapped() == Some(op))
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
