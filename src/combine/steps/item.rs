//! The instructions of a layout, and the lanes that they claim.

use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::memory::MergedLoad;
use crate::combine::plan::{Node, Plan};
use crate::combine::sized;
use crate::combine::trace::{Definition, LaneId, Operation, Piece, Role, Trace, Tuple};
use crate::ir::{LaneOp, Op};

/// One instruction of a layout.
#[derive(Clone)]
pub enum Item {
    Operation(Rc<Operation>),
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
            Self::Operation(operation) if plan.is_fused(&operation.kind.op, &operation.tuple) => 0,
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
    lanes: SecondaryMap<LaneId, Claim>,
    /// The numbers of the layout's items. Claims by earlier ones have lapsed.
    items: Range<u32>,
}

#[derive(Clone, Copy, Default)]
struct Claim {
    /// The last item that computes some of the lane.
    item: u32,
    bytes: u16,
}

impl Claims {
    pub fn new(trace: &Trace) -> Self {
        Self { lanes: sized(trace.lanes.len()), items: 1..1 }
    }

    pub fn clear(&mut self) {
        self.items.start = self.items.end;
    }

    pub fn add(&mut self, item: &Item, trace: &Trace) {
        let width = item.tuple().width();
        for piece in item.products(trace) {
            let bytes = self.bytes(piece) | bytes(piece, width);
            self.lanes[piece.lane()] = Claim { item: self.items.end, bytes };
        }
        self.items.end += 1;
    }

    /// The position of an item that computes some of the lane of `piece`.
    pub fn item(&self, piece: Piece) -> Option<usize> {
        self.lanes[piece.lane()].item.checked_sub(self.items.start).map(|position| position as usize)
    }

    fn bytes(&self, piece: Piece) -> u16 {
        let Claim { item, bytes } = self.lanes[piece.lane()];
        if item >= self.items.start { bytes } else { 0 }
    }

    fn claimed(&self, piece: Piece, width: u32) -> u16 {
        self.bytes(piece) & bytes(piece, width)
    }

    pub fn has_some_of(&self, piece: Piece, width: u32) -> bool {
        self.claimed(piece, width) != 0
    }

    /// Whether the layout computes all that is needed of what `node` does.
    pub fn retires(&self, plan: &Plan, node: Node) -> bool {
        let (data, width) = (&plan[node], plan[node].tuple.width());
        let is_needed = |piece: Piece| {
            plan.trace.is_read(piece) && (!is_freeze(&data.op) || is_computed(&plan.trace, piece))
        };
        (data.role == Role::Lanewise || matches!(data.op, Op::Load(_)))
            && data
                .tuple
                .variables()
                .all(|piece| self.claimed(piece, width) == bytes(piece, width) || !is_needed(piece))
    }
}

fn bytes(piece: Piece, width: u32) -> u16 {
    (((2u32 << ((width - 1) / 8)) - 1) << (piece.offset() / 8)) as u16
}
