//! The instructions of a layout, and the lanes that they claim.

use cranelift_entity::SecondaryMap;

use super::memory::MergedLoad;
use crate::combine::plan::{Node, Plan};
use crate::combine::sized;
use crate::combine::trace::{Definition, LaneId, Operation, Piece, Role, Trace, Tuple};
use crate::ir::{LaneOp, Op};

/// One instruction of a layout.
#[derive(Clone)]
pub enum Item {
    Operation(Box<Operation>),
    Load(MergedLoad),
}

impl Item {
    pub fn tuple(&self) -> &Tuple {
        match self {
            Self::Operation(operation) => &operation.tuple,
            Self::Load(load) => &load.tuple,
        }
    }

    pub fn cost(&self, plan: &Plan) -> i64 {
        match self {
            Self::Operation(operation) => plan.work_cost(
                &operation.kind.op,
                operation.ty,
                operation.operands.iter().map(|operand| operand.1),
                operation.kind.block,
            ),
            Self::Load(load) => load.cost(plan),
        }
    }

    /// The pieces that it makes, as opposed to those that a `freeze` passes on.
    pub fn products(&self, trace: &Trace) -> impl Iterator<Item = Piece> {
        let freezes = matches!(self, Self::Operation(operation) if is_freeze(&operation.kind.op));
        self.tuple().variables().filter(move |&piece| !freezes || is_computed(trace, piece))
    }
}

pub(super) fn is_freeze(op: &Op) -> bool {
    matches!(op, Op::Lanewise(LaneOp::Freeze))
}

fn is_computed(trace: &Trace, piece: Piece) -> bool {
    matches!(trace.lanes[piece].definition, Definition::Operation { .. })
}

/// For each lane, the bytes of it that the layout at hand computes. One table serves every layout
/// in turn, since making one takes time in proportion to the function.
pub struct Claims {
    bytes: SecondaryMap<LaneId, u16>,
    /// The position of the last item that computes some of each lane.
    items: SecondaryMap<LaneId, u32>,
    count: u32,
    claimed: Vec<LaneId>,
}

impl Claims {
    pub fn new(trace: &Trace) -> Self {
        Self {
            bytes: sized(trace.lanes.len()),
            items: sized(trace.lanes.len()),
            count: 0,
            claimed: Vec::with_capacity(trace.lanes.len().next_power_of_two()),
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.claimed.drain(..).for_each(|lane| self.bytes[lane] = 0);
    }

    pub fn add(&mut self, item: &Item, trace: &Trace) {
        let width = item.tuple().width();
        for piece in item.products(trace) {
            self.bytes[piece.lane()] |= bytes(piece, width);
            self.items[piece.lane()] = self.count;
            self.claimed.push(piece.lane());
        }
        self.count += 1;
    }

    /// The position of an item that computes some of the lane of `piece`.
    pub fn item(&self, piece: Piece) -> Option<usize> {
        (self.bytes[piece.lane()] != 0).then(|| self.items[piece.lane()] as usize)
    }

    fn claimed(&self, piece: Piece, width: u32) -> u16 {
        self.bytes[piece.lane()] & bytes(piece, width)
    }

    pub fn has_some_of(&self, piece: Piece, width: u32) -> bool {
        self.claimed(piece, width) != 0
    }

    /// Whether the layout computes all that is needed of what `node` does.
    pub fn retires(&self, plan: &Plan, node: Node) -> bool {
        let (data, width) = (&plan[node], plan[node].tuple.width());
        let is_needed = |&piece: &Piece| {
            plan.trace.is_read(piece) && (!is_freeze(&data.op) || is_computed(&plan.trace, piece))
        };
        let mut needed = data.tuple.variables().filter(is_needed);
        (data.role == Role::Lanewise || matches!(data.op, Op::Load(_)))
            && needed.all(|piece| self.claimed(piece, width) == bytes(piece, width))
    }
}

fn bytes(piece: Piece, width: u32) -> u16 {
    u16::MAX >> (16 - width.div_ceil(8)) << (piece.offset() / 8)
}
