//! The tuples of the instructions that only move lanes.

use std::rc::Rc;

use super::{Piece, Trace, Tuple, splits, traced_shape};
use crate::ir::{Lane, LaneSource, Op, Scalar, Shape, Value};

impl Trace<'_> {
    /// The tuple of `inst`, if it is a move with constant indices or a bitcast that costs nothing.
    pub(super) fn trace_move(&mut self, inst: Value) -> Option<Tuple> {
        let function = self.function;
        let (data, shape) = (&function[inst], function[inst].ty.shape()?);
        let index = |value: Value| match function.constant(value)?[0] {
            Lane::Bits(index) => Some(usize::try_from(index).unwrap_or(usize::MAX)),
            Lane::Poison => Some(usize::MAX),
            Lane::Undef => None,
        };
        let pieces: Rc<[Piece]> = match (&data.op, &data.args[..]) {
            (Op::Bitcast, &[from]) if self.is_free_bitcast(traced_shape(function[from].ty)?, shape) => {
                return self.tuple(from);
            }
            (Op::Shuffle(mask), &[a, b]) => {
                let (a, b) = (self.lanes_of(a)?, self.lanes_of(b)?);
                let pick = |lane: usize| lane.checked_sub(a.len()).map_or_else(|| a[lane], |lane| b[lane]);
                mask.iter().map(|lane| lane.map_or(Piece::HOLE, |lane| pick(lane as usize))).collect()
            }
            (Op::InsertElement, &[vector, scalar, at]) => {
                let mut pieces = self.lanes_of(vector)?;
                match (index(at)?, Rc::make_mut(&mut pieces)) {
                    (at, pieces) if at < pieces.len() => pieces[at] = self.lanes_of(scalar)?[0],
                    (_, pieces) => pieces.fill(Piece::HOLE),
                }
                pieces
            }
            (Op::ExtractElement, &[vector, at]) => {
                [self.lanes_of(vector)?.get(index(at)?).copied().unwrap_or(Piece::HOLE)].into()
            }
            (Op::Intrinsic(_), _) => self.trace_intrinsic(inst, &[], shape.lane)?,
            (Op::ExtractValue(path), &[call]) if matches!(function[call].op, Op::Intrinsic(_)) => {
                self.trace_intrinsic(call, path, shape.lane)?
            }
            _ => return None,
        };
        Some(self.lanes.tuple_from(shape.lane.bits(), pieces))
    }

    /// The lanes of the field at `path` of what `call` returns.
    fn trace_intrinsic(&mut self, call: Value, path: &[u32], lane: Scalar) -> Option<Rc<[Piece]>> {
        let (data, sources) = (&self.function[call], self.function.lane_sources(call)?);
        let operands: Vec<_> = data.args.iter().map(|&arg| self.lanes_of(arg)).collect::<Option<_>>()?;
        let zero = self.lanes.constant(lane.bits(), Lane::Bits(0));
        let piece = |source: &LaneSource| match *source {
            LaneSource::Operand { operand, lane } => operands[operand as usize][lane as usize],
            LaneSource::Zero => zero,
            LaneSource::Poison => Piece::HOLE,
        };
        Some(sources[data.ty.lanes_at(path)?].iter().map(piece).collect())
    }

    /// Whether a bitcast leaves each bit where it is in a register. One that packs `i1` lanes does not.
    fn is_free_bitcast(&self, from: Shape, to: Shape) -> bool {
        let regroups = splits(from.lane.bits()) && splits(to.lane.bits()) && !self.function.layout.big_endian;
        !from.lane.is_pointer() && (from.count == to.count || regroups)
    }
}
