//! What one node costs, by the target's prices.

use smallvec::SmallVec;

use super::{Input, Plan, Source};
use crate::combine::trace::{Piece, Role};
use crate::ir::{Lane, Op, Scalar, Shape, Type};
use crate::target::{Cost, Pick};

/// What a move costs on top of its instructions, so that of two equally fast plans the shorter wins.
const MOVE: Cost = Cost(Cost::UNIT.0 / 2);

const REGISTER_BITS: u32 = 128;

impl Plan<'_> {
    pub(super) fn price(&self, op: &Op, ty: Type, role: Role, inputs: &[Input]) -> i64 {
        let shape = |position: usize| inputs[position].ty.shape();
        let index =
            |position: usize| self.constant(&inputs[position], 0).and_then(Lane::bits).unwrap_or(0) as u32;
        let cost = match (op, ty.shape()) {
            (Op::Shuffle(mask), Some(result)) if role == Role::Move => {
                self.shuffle_price(mask, result, inputs)
            }
            (Op::InsertElement, Some(result)) if role == Role::Move => {
                self.insert_price(result.lane, index(2), inputs)
            }
            (Op::ExtractElement, Some(result)) if role == Role::Move => {
                self.target.extract_cost(result.lane, index(1))
            }
            (Op::Lanewise(op), Some(_)) => self.target.op_cost(*op, inputs[op.arity().min(2) - 1].ty, ty),
            (Op::Reduce(op), _) => {
                shape(inputs.len() - 1).map_or(Cost(0), |vector| self.target.reduce_cost(*op, vector))
            }
            (Op::Intrinsic(_) | Op::Load(_), Some(result)) => accesses(result),
            (Op::ExtractValue(_), Some(result)) if role == Role::Lanewise => accesses(result),
            // A store reads either kind of register, so it pays for no transfer.
            (Op::Store(_), _) => return shape(0).map_or(0, |stored| accesses(stored).0.into()),
            _ => Cost(0),
        };
        let transfers = inputs.iter().filter(|input| {
            input.source.node().is_some_and(|node| is_general(self[node].ty) != is_general(input.ty))
        });
        let overhead = if role == Role::Move { MOVE } else { Cost(0) };
        (cost + overhead + transfers.map(|_| Cost::UNIT).sum()).0.into()
    }

    fn shuffle_price(&self, mask: &[Option<u32>], result: Shape, inputs: &[Input]) -> Cost {
        let count = inputs[0].ty.shape().map_or(1, |operand| operand.count);
        let pick = |&index: &Option<u32>| {
            let Some(index) = index else { return Pick::Any };
            let (input, lane) = (&inputs[(index / count) as usize], index % count);
            match self.constant(input, lane) {
                Some(Lane::Poison | Lane::Undef) => Pick::Any,
                Some(Lane::Bits(0)) => Pick::Zero,
                _ => Pick::Lane { source: u32::from(input.source != inputs[0].source), lane },
            }
        };
        let picks: SmallVec<[Pick; 16]> = mask.iter().map(pick).collect();
        // A vector of `i1` is a mask as wide as what was compared, which is most often one register.
        let lane_bits = match result.lane {
            Scalar::BOOL => (REGISTER_BITS / count.max(result.count).next_power_of_two()).clamp(8, 32),
            lane => lane.bits().next_power_of_two().max(8),
        };
        self.target.shuffle_cost(lane_bits, &picks)
    }

    fn insert_price(&self, lane: Scalar, index: u32, inputs: &[Input]) -> Cost {
        let from_load = inputs[1].source.node().is_some_and(|node| matches!(self[node].op, Op::Load(_)));
        let into_nothing = self.tuple(&inputs[0].source).pieces().iter().all(|&piece| piece <= Piece::UNDEF);
        match index {
            // A float is in a vector register already, and a load can go straight to one.
            0 if into_nothing && (lane.is_float() || from_load) => Cost(0),
            0 if into_nothing => Cost::UNIT,
            _ => self.target.insert_cost(lane, index, from_load),
        }
    }

    /// A lane of `input`, if that is a constant.
    fn constant(&self, input: &Input, lane: u32) -> Option<Lane> {
        let Source::Constant(tuple) = &input.source else { return None };
        Some(self.trace.lanes.constant_lane(tuple, input.ty.lane()?.bits(), lane))
    }
}

/// Whether values of `ty` live in general registers.
fn is_general(ty: Type) -> bool {
    matches!(ty, Type::Scalar(lane) if !lane.is_float())
}

/// The cost of touching `shape` in memory: a unit a register, and for an odd rest one access for
/// each power of two in it, with a move between each two.
fn accesses(shape: Shape) -> Cost {
    let rest = (shape.bits() % REGISTER_BITS).div_ceil(8).count_ones();
    Cost(Cost::UNIT.0 * (shape.bits() / REGISTER_BITS + (2 * rest).saturating_sub(1)))
}
