//! What one node costs, by the target's prices.

use smallvec::SmallVec;

use super::{Input, Node, Plan, Source};
use crate::combine::trace::{Role, Tuple};
use crate::ir::{Block, Family, Intrinsic, Lane, LaneOp, Op, Scalar, Shape, Type};
use crate::target::{Cost, Pick, REGISTER_BITS};

/// What a move costs on top of its instructions, so that of two equally fast plans the shorter wins.
const MOVE: Cost = Cost(Cost::UNIT.0 / 2);
/// A core has about half as many ports for memory as for simple vector instructions.
const ACCESS: Cost = Cost(2 * Cost::UNIT.0);

/// An unmodelled operation may be a library call for each lane, which no saving of moves pays for.
const UNKNOWN_LANE: Cost = Cost(16 * Cost::UNIT.0);

/// The most moves that count towards the share of one.
const MAX_FEEDERS: usize = 64;

impl Plan<'_> {
    /// Whether an instruction that yields `tuple` is paid for with the one before it.
    pub fn is_fused(&self, op: &Op, tuple: &Tuple) -> bool {
        matches!(op, Op::Lanewise(LaneOp::Select)) && self.trace.is_extremum(tuple)
    }

    /// The cost of a node in `block`.
    pub(super) fn price(&self, op: &Op, ty: Type, role: Role, inputs: &[Input], block: Block) -> i64 {
        let index =
            |position: usize| self.constant(&inputs[position], 0).and_then(Lane::bits).unwrap_or(0) as u32;
        let transfer =
            |input: &Input| match input.source.node().map(|node| [self[node].ty, input.ty].map(is_general)) {
                // A store reads either kind of register.
                _ if matches!(op, Op::Store(_)) => Cost::FREE,
                Some([true, false]) => Cost::UNIT,
                // This is an extract in all but name.
                Some([false, true]) => self.target.extract_cost(Scalar::I64, 0) + MOVE,
                _ => Cost::FREE,
            };
        let transfers: Cost = inputs.iter().map(transfer).sum();
        let moving = match (op, ty.shape().filter(|_| role == Role::Move)) {
            (Op::Shuffle(mask), Some(result)) => self
                .splat_price(mask, result.lane, &inputs[0])
                .unwrap_or_else(|| self.shuffle_price(mask, result, inputs)),
            (Op::InsertElement, Some(result)) => self.insert_price(result.lane, inputs),
            (Op::ExtractElement, Some(result)) => self.target.extract_cost(result.lane, index(1)),
            _ => {
                return self.work_cost(op, ty, inputs.iter().map(|input| input.ty), block)
                    + self.weigh(transfers + self.pairing_price(op, inputs).unwrap_or_default(), block);
            }
        };
        self.weigh(moving + MOVE + transfers, block)
    }

    /// The cost of an instruction that is no move. One that the search cannot change is free.
    pub fn work_cost(
        &self,
        op: &Op,
        ty: Type,
        operands: impl IntoIterator<Item = Type>,
        block: Block,
    ) -> i64 {
        let mut operands = operands.into_iter();
        let cost = match op {
            Op::Lanewise(op) => operands
                .take(2)
                .last()
                .filter(|_| ty.shape().is_some())
                .map(|operand| self.target.op_cost(*op, operand, ty)),
            Op::Reduce(op) => {
                operands.last().and_then(Type::shape).map(|vector| self.target.reduce_cost(*op, vector))
            }
            Op::Intrinsic(intrinsic) => operands
                .next()
                .and_then(Type::shape)
                .map(|vector| self.target.intrinsic_cost(intrinsic.family, vector)),
            Op::Opaque(opaque) if opaque.is_lanewise => ty.shape().map(|result| UNKNOWN_LANE * result.count),
            Op::Load(_) => ty.shape().map(access_cost),
            Op::Store(_) => operands.next().and_then(Type::shape).map(access_cost),
            _ => None,
        };
        self.weigh(cost.unwrap_or_default(), block)
    }

    /// The least that the moves which gather `tuple` from `sources` for `block` are likely to cost.
    pub fn least_move_cost(&self, tuple: &Tuple, sources: &[Node], block: Block) -> i64 {
        let vectors = sources.iter().filter(|&&source| self[source].ty.is_vector()).count();
        let moves = (sources.len() - vectors.min(1)).max(1) as u32;
        self.weigh(
            MOVE * moves + Cost::UNIT * moves.max(registers(tuple.bits())),
            self.coldest(sources.iter().copied(), block),
        )
    }

    /// The cost of the move `node`, and its share of the moves that feed it.
    pub fn share(&self, node: Node) -> i64 {
        let mut pending = SmallVec::<[(Node, i64); 4]>::from_elem((node, 1), 1);
        let mut share = 0;
        for _ in 0..MAX_FEEDERS {
            let Some((node, sharers)) = pending.pop() else { break };
            share += self[node].cost / sharers;
            let feeders = self[node].input_nodes().filter(|&input| self[input].is_move());
            pending
                .extend(feeders.map(|input| (input, sharers.saturating_mul(self[input].references.into()))));
        }
        share
    }

    fn weigh(&self, cost: Cost, block: Block) -> i64 {
        i64::from(cost.0) * self.schedule.weight(block)
    }

    fn shuffle_price(&self, mask: &[Option<u32>], result: Shape, inputs: &[Input]) -> Cost {
        let count = inputs[0].ty.shape().map_or(1, |operand| operand.count);
        let has_two_sources = inputs[1].source != inputs[0].source;
        let pick = |&index: &Option<u32>| {
            let Some(index) = index else { return Pick::Any };
            let (second, lane) = if index < count { (false, index) } else { (true, index - count) };
            match self.constant(&inputs[usize::from(second)], lane) {
                Some(Lane::Poison | Lane::Undef) => Pick::Any,
                Some(Lane::Bits(0)) => Pick::Zero,
                _ => Pick::Lane { source: u32::from(second && has_two_sources), lane },
            }
        };
        let picks: SmallVec<[Pick; 16]> = mask.iter().map(pick).collect();
        // A vector of `i1` is a mask as wide as what was compared, which is most often one register.
        // Moving it also parts a `select` from its compare, with which it is often one instruction.
        let mask_bits = (REGISTER_BITS / count.max(result.count).next_power_of_two()).clamp(8, 32);
        match result.lane {
            Scalar::BOOL => self.target.shuffle_cost(mask_bits, &picks) + Cost::UNIT,
            lane => self.target.shuffle_cost(lane.bits(), &picks),
        }
    }

    /// What x86 pays to part the even lanes from the odd, if `op` is pairwise.
    fn pairing_price(&self, op: &Op, inputs: &[Input]) -> Option<Cost> {
        let Op::Intrinsic(Intrinsic { family: Family::Pairwise(_), .. }) = op else { return None };
        let shape = inputs[0].ty.shape().filter(|_| self.target.is_x86())?;
        let half = shape.count.min(REGISTER_BITS / shape.lane.bits());
        let evens = (0..half).step_by(2).chain((shape.count..shape.count + half).step_by(2));
        Some(
            self.shuffle_price(&evens.map(Some).collect::<Vec<_>>(), shape, inputs)
                * 2
                * registers(shape.bits()),
        )
    }

    /// What is left to pay for the splat of a scalar, if this shuffle and the insert before it are one.
    fn splat_price(&self, mask: &[Option<u32>], lane: Scalar, vector: &Input) -> Option<Cost> {
        let insert = &self[vector.source.node()?];
        let is_splat = insert.op == Op::InsertElement
            && insert.ty == vector.ty
            && mask.len() > 1
            && mask.iter().all(|&index| index == Some(0));
        let inputs = is_splat.then_some(insert.inputs()).filter(|inputs| self.starts_vector(inputs))?;
        Some(self.target.splat_cost(lane, self.is_load(&inputs[1])) - self.insert_price(lane, inputs))
    }

    fn insert_price(&self, lane: Scalar, inputs: &[Input]) -> Cost {
        match self.starts_vector(inputs) {
            // A float is in a vector register already, and a load can go straight to one.
            true if lane.is_float() || self.is_load(&inputs[1]) => Cost::FREE,
            true => Cost::UNIT,
            false => self.target.insert_cost(lane, self.is_load(&inputs[1])),
        }
    }

    /// Whether the insert with these inputs fills the first lane of an empty vector.
    fn starts_vector(&self, inputs: &[Input]) -> bool {
        self.constant(&inputs[2], 0) == Some(Lane::Bits(0))
            && matches!(&inputs[0].source, Source::Constant(rest) if rest.pieces().iter().all(|&piece| piece.is_blank()))
    }

    fn is_load(&self, input: &Input) -> bool {
        input.source.node().is_some_and(|node| matches!(self[node].op, Op::Load(_)))
    }

    /// A lane of `input`, if that is a constant.
    #[inline]
    fn constant(&self, input: &Input, lane: u32) -> Option<Lane> {
        let Source::Constant(tuple) = &input.source else { return None };
        Some(self.trace.lanes.constant_lane(tuple, input.ty.lane()?.bits(), lane))
    }
}

/// Whether values of `ty` live in general registers.
fn is_general(ty: Type) -> bool {
    matches!(ty, Type::Scalar(lane) if !lane.is_float())
}

fn registers(bits: u32) -> u32 {
    bits.div_ceil(REGISTER_BITS)
}

/// The cost of touching `shape` in memory: an access a register, and for an odd rest one for each
/// power of two in it, with a move between each two.
fn access_cost(shape: Shape) -> Cost {
    let rest = (shape.bits() % REGISTER_BITS).div_ceil(8).count_ones();
    ACCESS * (shape.bits() / REGISTER_BITS + rest) + Cost::UNIT * rest.saturating_sub(1)
}
