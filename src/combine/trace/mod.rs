//! Describes each scalar and vector of a function as a tuple of lanes.
//!
//! Lane moves and bitcasts vanish in this form. What remains are constants, the lanes of values
//! that cannot be looked into, and lanewise operations on those, of which equal ones are one.

mod extremum;
mod kind;
mod lanes;
mod lanewise;
mod moves;
mod operation;
mod order;

use std::hash::BuildHasher;
use std::rc::Rc;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub use kind::{Kind, KindId, Operand};
pub use lanes::{Definition, LaneId, Lanes, Piece, Pieces, Tuple};
pub use operation::Operation;

use super::sized;
use crate::ir::{Cfg, Function, LaneOp, Op, Shape, Slot, Type, Value};
use lanewise::Users;

/// The most lanes of a vector that is traced. A chain of inserts costs the square of this.
const MAX_TRACED_LANES: u32 = 256;
/// About how many lanes a value has, to size the tables by.
const TYPICAL_LANES: usize = 8;
/// About how many kinds of operation a function has.
const TYPICAL_KINDS: usize = 14;

/// The lanes of every value in the reachable blocks of a function.
pub struct Trace<'f> {
    pub function: &'f Function,
    pub lanes: Lanes,
    kinds: IndexSet<Rc<Kind>, FxBuildHasher>,
    values: SecondaryMap<Value, (Role, Option<Tuple>)>,
    users: SecondaryMap<LaneId, Users>,
    /// The instructions whose attributes promise something of their operands or their result.
    annotated: EntitySet<Value>,
    read: SecondaryMap<LaneId, bool>,
    /// Whether every lane but the constants is known to be read.
    is_all_read: bool,
    unordered: EntitySet<Value>,
}

/// What a value does with lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It only rearranges lanes.
    Move,
    /// It computes each lane from that lane of its operands.
    Lanewise,
    /// It needs its operands as they are, and its own lanes are new.
    #[default]
    Other,
}

impl<'f> Trace<'f> {
    pub fn new(function: &'f Function, cfg: &Cfg) -> Self {
        let mut annotated = EntitySet::new();
        annotated.extend(function.attributes.keys().filter_map(|slot| match *slot {
            Slot::Value(value) | Slot::Argument(value, _) => Some(value),
            Slot::Return => None,
        }));
        // Few sizes of table let the allocator use one function's memory for the next.
        let room = (TYPICAL_LANES * function.values.len()).next_power_of_two();
        let mut trace = Self {
            function,
            lanes: Lanes::with_capacity(room),
            kinds: IndexSet::with_capacity_and_hasher(TYPICAL_KINDS, FxBuildHasher),
            values: sized(function.values.len()),
            users: sized(room),
            annotated,
            read: SecondaryMap::new(),
            is_all_read: true,
            unordered: order::unordered_masks(function, cfg),
        };
        let insts = || {
            cfg.order()
                .iter()
                .flat_map(|&block| function.blocks[block].insts.iter().map(move |&inst| (block, inst)))
        };
        for (block, inst) in insts().filter(|&(_, inst)| traced_shape(function[inst].ty).is_some()) {
            if let Some(tuple) = trace.trace_move(inst) {
                trace.values[inst] = (Role::Move, Some(tuple));
            } else if let Some(tuple) = trace.trace_lanewise(block, inst) {
                trace.values[inst] = (Role::Lanewise, Some(tuple));
            } else {
                trace.tuple(inst);
            }
        }
        for (_, phi) in insts().filter(|&(_, inst)| matches!(function[inst].op, Op::Phi(_))) {
            trace.close_phi(cfg, phi);
        }
        trace.find_read_lanes(insts().map(|(_, inst)| inst));
        trace
    }

    pub fn role(&self, value: Value) -> Role {
        self.values[value].0
    }

    /// The lanes of `value`, if it is a scalar or a vector that is traced.
    pub fn tuple(&mut self, value: Value) -> Option<Tuple> {
        if self.values[value].1.is_none() {
            let Shape { lane, count } = traced_shape(self.function[value].ty)?;
            // The numbers of values change when a function is printed and read, and those of lanes do not.
            let (width, outline) = (lane.bits(), FxBuildHasher.hash_one(self.lanes.len()) as u32);
            let pieces = match self.function.constant(value) {
                Some(constant) => constant.iter().map(|&lane| self.lanes.constant(width, lane)).collect(),
                None => (0..count)
                    .map(|index| self.lanes.add(Definition::Leaf { value, index }, width, outline, &[]))
                    .collect(),
            };
            self.values[value].1 = Some(self.lanes.tuple_from(width, pieces));
        }
        self.values[value].1.clone()
    }

    pub fn kind(&self, kind: KindId) -> &Rc<Kind> {
        &self.kinds[kind.index()]
    }

    /// Whether `inst`, or the call that it takes a field of, has attributes.
    pub fn is_annotated(&self, inst: Value) -> bool {
        self.annotated.contains(inst) || self.annotated.contains(self.mover(inst))
    }

    /// Whether some operands of `inst` are undefined behaviour, by its operation or its attributes.
    pub fn can_trap(&self, inst: Value) -> bool {
        kind::can_trap(&self.function[inst].op) || self.is_annotated(inst)
    }

    /// Whether anything depends on `piece`.
    pub fn is_read(&self, piece: Piece) -> bool {
        self.read[piece.lane()] || piece.is_constant()
    }

    /// Whether every lane of `value` stays as it is, since something depends on it or it is a leaf.
    pub fn is_intact(&self, value: Value) -> bool {
        let mut pieces = self.values[value].1.iter().flat_map(Tuple::pieces);
        !order::packed(self.function, value).is_some_and(|mask| self.is_unordered(mask))
            && (self.role(value) == Role::Other || pieces.all(|&piece| self.is_read(piece)))
    }

    /// Whether `value` packs `i1` lanes into an integer, and nothing depends on their order there.
    pub fn is_unordered(&self, value: Value) -> bool {
        self.unordered.contains(value)
    }

    /// `tuple` with a hole for each lane that nothing depends on.
    pub fn without_unread(&mut self, tuple: &Tuple) -> Tuple {
        if self.is_all_read {
            tuple.clone()
        } else {
            self.lanes.filter(tuple, |piece| self.read[piece.lane()])
        }
    }

    /// The instruction whose operands a move reads: itself, or the call that it takes a field of.
    pub fn mover(&self, inst: Value) -> Value {
        match self.function[inst].op {
            Op::ExtractValue(_) => self.function[inst].args[0],
            _ => inst,
        }
    }

    /// The lanes of `value` at its own type.
    fn lanes_of(&mut self, value: Value) -> Option<Rc<[Piece]>> {
        self.read_at(value, self.function[value].ty.lane()?.bits())
    }

    fn read_at(&mut self, value: Value, width: u32) -> Option<Rc<[Piece]>> {
        let tuple = self.tuple(value)?;
        Some(self.lanes.read(&tuple, width))
    }

    /// Whether `piece` is known to be neither poison nor undef.
    fn is_well_defined(&self, piece: Piece) -> bool {
        match &self.lanes[piece].definition {
            Definition::Constant(_) => !piece.is_blank(),
            Definition::Join(_) => self.lanes.operands(piece).iter().all(|&part| self.is_well_defined(part)),
            Definition::Leaf { value, .. } => {
                self.function.attributes.get(&Slot::Value(*value)).is_some_and(|promised| promised.noundef)
            }
            Definition::Operation { kind, .. } => self.kind(*kind).lane_op() == Some(LaneOp::Freeze),
        }
    }

    /// Marks the lanes that are read: all operand and result lanes of what is not lanewise or can
    /// trap, and whatever those are computed from.
    fn find_read_lanes(&mut self, insts: impl Iterator<Item = Value>) {
        let function = self.function;
        for inst in insts {
            let data = &function[inst];
            if !matches!(data.op, Op::Debug) && (self.role(inst) == Role::Other || self.can_trap(inst)) {
                for &value in
                    data.args.iter().chain([&inst]).filter(|&&value| function.constant(value).is_none())
                {
                    for piece in self.tuple(value).iter().flat_map(Tuple::pieces) {
                        self.read[piece.lane()] = true;
                    }
                }
            }
        }
        self.read.resize(self.lanes.len());
        // Operands come before their users, so one sweep meets all but those that a `phi` has later.
        let mut passed = Vec::new();
        for newest in (0..self.lanes.len()).rev().map(LaneId::new) {
            let mut next = Some(newest).filter(|&lane| self.read[lane]);
            self.is_all_read &= next.is_some() || self.lanes.is_constant(newest);
            while let Some(lane) = next {
                for operand in self.lanes.operands_of(lane).iter().map(|operand| operand.lane()) {
                    if !std::mem::replace(&mut self.read[operand], true) && operand > newest {
                        passed.push(operand);
                    }
                }
                next = passed.pop();
            }
        }
    }
}

/// Whether a lane of this width can be taken apart into bytes by halving.
pub fn splits(bits: u32) -> bool {
    bits >= 8 && bits.is_power_of_two()
}

fn traced_shape(ty: Type) -> Option<Shape> {
    ty.shape().filter(|shape| shape.count <= MAX_TRACED_LANES)
}
