//! Describes each scalar and vector of a function as a tuple of lanes.
//!
//! Lane moves and bitcasts vanish in this form. What remains are constants, the lanes of values
//! that cannot be looked into, and lanewise operations on those, of which equal ones are one.

mod kind;
mod lanes;
mod operation;

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use kind::{Kind, KindId, Operand};
pub use lanes::{Definition, LaneId, Lanes, Piece, Pieces, Tuple};
pub use operation::Operation;

use crate::ir::{
    Block, Cfg, Flags, Function, Lane, LaneOp, LaneSource, Op, Scalar, Shape, Slot, Type, Value,
};

/// The most lanes of a vector that is traced. A chain of inserts costs the square of this.
const MAX_LANES: u32 = 256;

/// The lanes of every value in the reachable blocks of a function.
pub struct Trace<'f> {
    pub function: &'f Function,
    pub lanes: Lanes,
    kinds: IndexSet<Kind, FxBuildHasher>,
    values: SecondaryMap<Value, (Role, Option<Tuple>)>,
    operations: FxHashMap<(KindId, Flags, SmallVec<[Piece; 4]>), Piece>,
    /// The instructions whose attributes promise something of their operands or their result.
    annotated: EntitySet<Value>,
    read: EntitySet<LaneId>,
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

/// Where a move takes one lane of its result from.
#[derive(Clone, Copy)]
enum Origin {
    Lane(Value, u32),
    Constant(Lane),
}

impl<'f> Trace<'f> {
    pub fn new(function: &'f Function, cfg: &Cfg) -> Self {
        let mut annotated = EntitySet::new();
        annotated.extend(function.attributes.keys().filter_map(|slot| match *slot {
            Slot::Value(value) | Slot::Argument(value, _) => Some(value),
            Slot::Return => None,
        }));
        let mut trace = Self {
            function,
            lanes: Lanes::new(),
            kinds: IndexSet::default(),
            values: SecondaryMap::with_capacity(function.values.len()),
            operations: FxHashMap::default(),
            annotated,
            read: EntitySet::new(),
        };
        let insts = || {
            cfg.order()
                .iter()
                .flat_map(|&block| function.blocks[block].insts.iter().map(move |&inst| (block, inst)))
        };
        for (block, inst) in insts().filter(|&(_, inst)| traced_shape(function[inst].ty).is_some()) {
            if let Some(tuple) = trace.trace_move(inst) {
                trace.values[inst] = (Role::Move, Some(tuple));
            } else if let Some(tuple) = trace.trace_lanewise(cfg, block, inst) {
                trace.values[inst] = (Role::Lanewise, Some(tuple));
            } else {
                trace.tuple(inst);
            }
        }
        for (_, phi) in insts().filter(|&(_, inst)| matches!(function[inst].op, Op::Phi(_))) {
            trace.close_phi(phi);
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
            let (width, outline) = (lane.bits(), FxBuildHasher.hash_one(value) as u32);
            let pieces: Pieces = match self.function.constant(value) {
                Some(constant) => constant.iter().map(|&lane| self.lanes.constant(width, lane)).collect(),
                None => (0..count)
                    .map(|index| self.lanes.add(Definition::Leaf { value, index }, width, outline))
                    .collect(),
            };
            self.values[value].1 = Some(self.lanes.tuple(width, &pieces));
        }
        self.values[value].1.clone()
    }

    pub fn kind(&self, kind: KindId) -> &Kind {
        &self.kinds[kind.index()]
    }

    pub fn is_annotated(&self, inst: Value) -> bool {
        self.annotated.contains(inst)
    }

    /// Whether anything depends on `piece`.
    pub fn is_read(&self, piece: Piece) -> bool {
        self.read.contains(piece.lane()) || self.lanes.is_constant(piece)
    }

    /// Whether something depends on every lane of `value`.
    pub fn is_wholly_read(&self, value: Value) -> bool {
        self.values[value].1.iter().flat_map(Tuple::pieces).all(|&piece| self.is_read(piece))
    }

    /// `tuple` with a hole for each lane that nothing depends on.
    pub fn without_unread(&mut self, tuple: &Tuple) -> Tuple {
        let read: SmallVec<[bool; 16]> = tuple.pieces().iter().map(|&piece| self.is_read(piece)).collect();
        self.lanes.filter(tuple, |index, _| read[index])
    }

    /// The instruction whose operands a move reads: itself, or the call that it takes a field of.
    pub fn mover(&self, inst: Value) -> Value {
        match self.function[inst].op {
            Op::ExtractValue(_) => self.function[inst].args[0],
            _ => inst,
        }
    }

    fn trace_move(&mut self, inst: Value) -> Option<Tuple> {
        let function = self.function;
        let (data, shape) = (&function[inst], function[inst].ty.shape()?);
        let length = |value: Value| traced_shape(function[value].ty).map(|shape| shape.count);
        let index = |value: Value| match function.constant(value)?[0] {
            Lane::Bits(index) => Some(u32::try_from(index).unwrap_or(u32::MAX)),
            Lane::Poison => Some(u32::MAX),
            Lane::Undef => None,
        };
        let poison = Origin::Constant(Lane::Poison);
        let origins: SmallVec<[Origin; 16]> = match (&data.op, &data.args[..]) {
            (Op::Bitcast, &[from]) if self.is_free_bitcast(traced_shape(function[from].ty)?, shape) => {
                return self.tuple(from);
            }
            (Op::Shuffle(mask), &[a, b]) => {
                let count = length(a)?;
                let origin = |lane: u32| Origin::Lane(if lane < count { a } else { b }, lane % count);
                mask.iter().map(|lane| lane.map_or(poison, origin)).collect()
            }
            (Op::InsertElement, &[vector, scalar, at]) => {
                let at = index(at)?;
                let origin =
                    |lane| if lane == at { Origin::Lane(scalar, 0) } else { Origin::Lane(vector, lane) };
                (0..shape.count).map(|lane| if at < shape.count { origin(lane) } else { poison }).collect()
            }
            (Op::ExtractElement, &[vector, at]) => {
                let at = index(at)?;
                SmallVec::from_elem(if at < length(vector)? { Origin::Lane(vector, at) } else { poison }, 1)
            }
            (Op::Intrinsic(_) | Op::ExtractValue(_), _) => self.intrinsic_origins(inst)?,
            _ => return None,
        };
        let width = shape.lane.bits();
        let mut sources: SmallVec<[(Value, Pieces); 2]> = SmallVec::new();
        let mut pieces = Pieces::new();
        for origin in origins {
            pieces.push(match origin {
                Origin::Constant(lane) => self.lanes.constant(width, lane),
                Origin::Lane(value, lane) => {
                    if sources.iter().all(|source| source.0 != value) {
                        sources.push((value, self.read_lanes(value)?));
                    }
                    sources.iter().find(|source| source.0 == value)?.1[lane as usize]
                }
            });
        }
        Some(self.lanes.tuple(width, &pieces))
    }

    fn intrinsic_origins(&self, inst: Value) -> Option<SmallVec<[Origin; 16]>> {
        let call = &self.function[self.mover(inst)];
        let path = match (&self.function[inst].op, &call.op) {
            (Op::ExtractValue(path), Op::Intrinsic(_)) => &path[..],
            (Op::Intrinsic(_), _) => &[],
            _ => return None,
        };
        call.args.iter().try_for_each(|&arg| traced_shape(self.function[arg].ty).map(drop))?;
        let sources = self.function.lane_sources(self.mover(inst))?;
        let origin = |source: &LaneSource| match *source {
            LaneSource::Operand { operand, lane } => Origin::Lane(call.args[operand as usize], lane),
            LaneSource::Zero => Origin::Constant(Lane::Bits(0)),
            LaneSource::Poison => Origin::Constant(Lane::Poison),
        };
        Some(sources[call.ty.lanes_at(path)?].iter().map(origin).collect())
    }

    /// Whether a bitcast leaves each bit where it is in a register. One that packs `i1` lanes does not.
    pub fn is_free_bitcast(&self, from: Shape, to: Shape) -> bool {
        let splits = |lane: Scalar| lane.bits() >= 8 && lane.bits().is_power_of_two();
        !from.lane.is_pointer()
            && (from.count == to.count
                || splits(from.lane) && splits(to.lane) && !self.function.layout.big_endian)
    }

    /// The lanes of `value` at its own type.
    fn read_lanes(&mut self, value: Value) -> Option<Pieces> {
        let tuple = self.tuple(value)?;
        Some(self.lanes.read(&tuple, self.function[value].ty.lane()?.bits())[..].into())
    }

    fn trace_lanewise(&mut self, cfg: &Cfg, block: Block, inst: Value) -> Option<Tuple> {
        let function = self.function;
        let Shape { lane, count } = function[inst].ty.shape()?;
        let (mut kind, args) = Kind::of(function, block, inst)?;
        let mut rows: SmallVec<[Pieces; 3]> = SmallVec::new();
        if let Op::Phi(from) = &mut kind.op {
            // Its operands may come later, so they are filled in at the end, in one order of blocks.
            from.iter().try_for_each(|&block| cfg.rank(block).map(drop))?;
            from.sort_unstable();
        } else if let Some((shift, amount)) = kind.as_plain_shift(function, args) {
            kind = shift;
            rows.push(self.read_lanes(args[0])?);
            rows.push(Pieces::from_elem(self.lanes.constant(lane.bits(), Lane::Bits(amount)), 1));
        } else {
            rows = args.iter().map(|&arg| self.read_lanes(arg)).collect::<Option<_>>()?;
        }
        let kind = KindId::new(self.kinds.insert_full(kind).0);
        let operands = |index: usize| rows.iter().map(|row| row[index.min(row.len() - 1)]).collect();
        let pieces: Pieces =
            (0..count as usize).map(|index| self.operation_lane(inst, kind, operands(index))).collect();
        Some(self.lanes.tuple(lane.bits(), &pieces))
    }

    fn operation_lane(&mut self, inst: Value, id: KindId, operands: SmallVec<[Piece; 4]>) -> Piece {
        let (kind, flags) = (&self.kinds[id.index()], self.function[inst].flags);
        let freezes = kind.lane_op() == Some(LaneOp::Freeze);
        if freezes && self.is_well_defined(operands[0]) {
            return operands[0];
        }
        if operands
            .iter()
            .enumerate()
            .any(|(position, &piece)| piece == Piece::HOLE && kind.spreads_poison(position))
        {
            return Piece::HOLE;
        }
        // Two freezes of one lane may differ, and attributes make a lane poison on inputs of their own.
        let unique = freezes || operands.is_empty() || self.annotated.contains(inst);
        let mut add = || {
            let below = operands.iter().fold(0u32, |sum, &piece| sum.wrapping_add(self.lanes[piece].outline));
            let definition = Definition::Operation { inst, kind: id, flags, operands: operands.clone() };
            self.lanes.add(definition, kind.result.bits(), FxBuildHasher.hash_one((id, below)) as u32)
        };
        if unique { add() } else { *self.operations.entry((id, flags, operands.clone())).or_insert_with(add) }
    }

    /// Whether `piece` is known to be neither poison nor undef.
    fn is_well_defined(&self, piece: Piece) -> bool {
        match &self.lanes[piece].definition {
            Definition::Constant(lane) => lane.bits().is_some(),
            Definition::Join(parts) => parts.pieces().iter().all(|&part| self.is_well_defined(part)),
            Definition::Leaf { value, .. } => {
                self.function.attributes.get(&Slot::Value(*value)).is_some_and(|promised| promised.noundef)
            }
            Definition::Operation { kind, .. } => self.kind(*kind).lane_op() == Some(LaneOp::Freeze),
        }
    }

    fn close_phi(&mut self, phi: Value) {
        let (data, (Role::Lanewise, Some(tuple))) = (&self.function[phi], self.values[phi].clone()) else {
            return;
        };
        let Op::Phi(from) = &data.op else { return };
        let mut incoming: Vec<_> = from.iter().zip(&data.args).collect();
        incoming.sort_unstable();
        for (_, &value) in incoming {
            for (&piece, operand) in tuple.pieces().iter().zip(self.read_lanes(value).into_iter().flatten()) {
                if let Definition::Operation { operands, .. } = self.lanes.definition_mut(piece) {
                    operands.push(operand);
                }
            }
        }
    }

    /// Marks the lanes that an effect depends on. A lane that can trap is an effect of its own.
    fn find_read_lanes(&mut self, insts: impl Iterator<Item = Value>) {
        let function = self.function;
        let mut stack: Vec<Piece> = Vec::new();
        for inst in insts {
            let data = &function[inst];
            let traps = matches!(data.op, Op::Lanewise(op) if op.can_trap());
            if data.op != Op::Debug && (self.role(inst) == Role::Other || traps || self.is_annotated(inst)) {
                for value in data
                    .args
                    .iter()
                    .copied()
                    .chain([inst])
                    .filter(|&value| function.constant(value).is_none())
                {
                    stack.extend(self.tuple(value).iter().flat_map(Tuple::pieces));
                }
            }
        }
        while let Some(piece) = stack.pop() {
            if self.read.insert(piece.lane()) {
                match &self.lanes[piece].definition {
                    Definition::Join(parts) => stack.extend(parts.pieces()),
                    Definition::Operation { operands, .. } => stack.extend(operands),
                    Definition::Constant(_) | Definition::Leaf { .. } => {}
                }
            }
        }
    }
}

fn traced_shape(ty: Type) -> Option<Shape> {
    ty.shape().filter(|shape| shape.count <= MAX_LANES)
}
