//! `shufflevector`, `insertelement`, `extractelement`, `insertvalue` and `extractvalue`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, types};
use smallvec::{SmallVec, smallvec};

use super::access::Region;
use super::gather::Piece;
use super::lanes::{Lanes, common_width, register_type};
use super::lower::{Leaves, Lowering};
use super::memory::Pointer;
use super::node::Node;
use crate::ir::{Aggregate, Extension, Function, Lane, Op, Scalar, Shape, Type, Value};

/// The lane that an `insertelement` replaces, if that is a constant.
pub(super) fn inserted_lane(function: &Function, inst: Value) -> Option<u128> {
    (function[inst].op == Op::InsertElement).then(|| function.splat(function[inst].args[2]))?
}

impl<'g> Lowering<'g> {
    /// A lane of `value`, which lies in `lanes`. A poison or undef lane may be anything.
    fn piece(&self, value: Value, lanes: &Lanes<'g>, index: u32) -> Piece<'g> {
        match self.function.constant(value).map(|lanes| lanes[index as usize]) {
            // An undef `i1` is still 0 or 1, which not all bits in a mask's lane are.
            Some(Lane::Undef) if lanes.shape.lane != Scalar::BOOL => Piece::Any,
            Some(Lane::Poison) => Piece::Any,
            _ => lanes.piece(index),
        }
    }

    pub fn shuffle(&self, operands: [Value; 2], mask: &[Option<u32>], shape: Shape) -> Lanes<'g> {
        let mut sources = operands.map(|operand| self.lanes(operand));
        let mut ty = register_type(shape);
        if sources[0].is_mask() && ty.is_vector() {
            let width = common_width(&sources.each_ref());
            sources = sources.map(|source| source.resize(width, Extension::Sign));
            ty = sources[0].ty();
        }
        let count = sources[0].shape.count;
        let piece = |lane: u32| {
            let source = (lane / count) as usize;
            self.piece(operands[source], &sources[source], lane % count)
        };
        Lanes::from_pieces(self.graph, shape, ty, mask.iter().map(|lane| lane.map_or(Piece::Any, piece)))
    }

    /// A whole chain of inserts at once, so that it can become a shuffle or a splat.
    pub fn insert_element(&self, inst: Value, shape: Shape) -> Lanes<'g> {
        let mut inserted: SmallVec<[Option<Piece>; 16]> = smallvec![None; shape.count as usize];
        let mut vector = inst;
        while vector == inst || self.uses.is_chained(vector) {
            let args = &self.function[vector].args;
            let Some(index) = inserted_lane(self.function, vector) else {
                return insert_anywhere(&self.lanes(args[0]), self.scalar(args[1]), self.index(args[2]));
            };
            if let Some(lane) = usize::try_from(index).ok().and_then(|index| inserted.get_mut(index)) {
                lane.get_or_insert_with(|| self.piece(args[1], &self.lanes(args[1]), 0));
            }
            vector = args[0];
        }
        let base = self.lanes(vector);
        let pieces = (0..)
            .zip(inserted)
            .map(|(index, piece)| piece.unwrap_or_else(|| self.piece(vector, &base, index)));
        Lanes::from_pieces(self.graph, shape, base.ty(), pieces)
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Node<'g> {
        let (lanes, index) = (self.lanes(vector), self.index(index));
        // An index past the end gives poison, so any lane will do, but no other memory.
        let index = index.binary(Opcode::Umin, index.like((lanes.shape.count - 1).into()));
        if let Some(index) = index.bits() {
            return lanes.lane(index as u32);
        }
        let (graph, ty) = (self.graph, lanes.ty());
        let size = ty.bytes() * lanes.registers.len() as u32;
        let slot = *self.scratch.entry(size).or_insert_with(|| graph.stack_slot(size, 16));
        let start = Pointer::new(slot, Region::Scratch);
        for (at, &register) in (0..).step_by(ty.bytes() as usize).zip(&lanes.registers) {
            start.at(at).store(register);
        }
        let lane = Pointer::new(slot + index * index.like(ty.lane_type().bytes().into()), Region::Scratch)
            .load(ty.lane_type());
        if lanes.is_mask() {
            lane.resize(types::I8, Extension::Zero) & graph.constant(types::I8, 1)
        } else {
            lane
        }
    }

    fn index(&self, value: Value) -> Node<'g> {
        self.scalar(value).resize(types::I64, Extension::Zero)
    }

    pub fn insert_value(&mut self, aggregate: Value, field: Value, path: &[u32]) -> Leaves<'g> {
        let start = first_leaf(self.function[aggregate].ty, path);
        let mut leaves = self.take(aggregate);
        leaves[start..].iter_mut().zip(self.leaves(field).iter()).for_each(|(old, new)| old.clone_from(new));
        leaves
    }

    pub fn extract_value(&self, aggregate: Value, path: &[u32], ty: Type) -> Leaves<'g> {
        let start = first_leaf(self.function[aggregate].ty, path);
        self.leaves(aggregate)[start..][..leaf_count(ty)].iter().cloned().collect()
    }
}

/// `lanes` with `scalar` at a variable `index`, by a select in each register.
fn insert_anywhere<'g>(lanes: &Lanes<'g>, scalar: Node<'g>, index: Node<'g>) -> Lanes<'g> {
    let (graph, ty) = (lanes.graph(), lanes.ty());
    let shape = Shape { count: ty.lane_count(), ..lanes.shape };
    let everywhere = Lanes::from_pieces(graph, shape, ty, (0..shape.count).map(|_| Piece::Scalar(scalar)));
    let registers = (0..).step_by(shape.count as usize).zip(&lanes.registers).map(|(first, &register)| {
        let within = index - index.like(first);
        let is_here = if ty.is_vector() {
            let within = within.binary(Opcode::Umin, within.like(shape.count.into()));
            let within = within.resize(ty.lane_type().as_int(), Extension::Zero).splat();
            within.icmp(IntCC::Equal, graph.constant_lanes(within.ty, u128::from))
        } else {
            within.icmp(IntCC::Equal, within.like(0))
        };
        is_here.choose(everywhere.registers[0], register)
    });
    Lanes::new(lanes.shape, registers)
}

fn leaf_count(ty: Type) -> usize {
    let Type::Aggregate(aggregate) = ty else { return 1 };
    match aggregate.as_ref() {
        Aggregate::Array { element, length } => leaf_count(*element) * *length as usize,
        Aggregate::Struct { fields, .. } => fields.iter().copied().map(leaf_count).sum(),
    }
}

/// The number of scalars and vectors that lie before the field at `path`.
fn first_leaf(ty: Type, path: &[u32]) -> usize {
    let (Type::Aggregate(aggregate), &[index, ref rest @ ..]) = (ty, path) else { return 0 };
    let index = index as usize;
    match aggregate.as_ref() {
        Aggregate::Array { element, .. } => leaf_count(*element) * index + first_leaf(*element, rest),
        Aggregate::Struct { fields, .. } => {
            fields[..index].iter().copied().map(leaf_count).sum::<usize>() + first_leaf(fields[index], rest)
        }
    }
}
