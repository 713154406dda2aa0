//! The tuples of lanewise instructions, in which equal lanes are one.

use std::hash::BuildHasher;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Definition, Kind, KindId, Piece, Role, Trace, Tuple};
use crate::ir::{Block, Cfg, Flags, Lane, LaneOp, Op, Shape, Value};

/// The most earlier users of a lane that are searched for an equal operation.
const MAX_TWINS: usize = 16;

/// Links of the lists of operations, each of which hangs on its youngest operand. That one has had
/// the least time to gather users.
#[derive(Clone, Copy, Default)]
pub(super) struct Users {
    latest: Option<Piece>,
    previous: Option<Piece>,
}

impl Trace<'_> {
    pub(super) fn trace_lanewise(&mut self, block: Block, inst: Value) -> Option<Tuple> {
        let function = self.function;
        let Shape { lane, count } = function[inst].ty.shape()?;
        let (mut kind, args) = Kind::of(function, block, inst)?;
        let mut rows: SmallVec<[Rc<[Piece]>; 3]> = SmallVec::new();
        if let Op::Phi(from) = &mut kind.op {
            // Its operands may come later, so `close_phi` fills them in, in one order of blocks.
            from.sort_unstable();
        } else if let Some((shift, amount)) = kind.as_plain_shift(function, args) {
            kind = shift;
            rows.extend([
                self.lanes_of(args[0])?,
                [self.lanes.constant(lane.bits(), Lane::Bits(amount))].into(),
            ]);
        } else if let Some(turn) = kind.turn {
            let width = kind.operands[0].bits();
            let (a, b) = (self.read_at(args[0], width)?, self.read_at(args[1], width)?);
            let turns = a.chunks(turn as usize).zip(b.chunks(turn as usize));
            rows.push(turns.flat_map(|(a, b)| a.iter().chain(b)).copied().collect());
        } else {
            for (&arg, operand) in args.iter().zip(&kind.operands) {
                rows.push(self.read_at(arg, operand.bits())?);
            }
        }
        let (freezes, strict) = (kind.lane_op() == Some(LaneOp::Freeze), kind.strict_operands());
        // Two freezes of one lane may differ, and attributes make a lane poison on inputs of their own.
        let is_unique = freezes || self.is_annotated(inst);
        let (known, arity) = (self.kinds.get_index_of(&kind), kind.operands.len());
        let kind = KindId::new(known.unwrap_or_else(|| self.kinds.insert_full(kind.into()).0));
        let flags = function[inst].flags;
        let firsts = rows.iter().filter_map(|row| row.iter().find(|piece| !piece.is_constant()));
        let below =
            firsts.fold(0u32, |sum, &first| sum.wrapping_add(self.lanes[first].outline.wrapping_pow(2)));
        let outline = FxBuildHasher.hash_one((kind, below)) as u32;

        let operands = &mut SmallVec::<[Piece; 4]>::from_elem(Piece::HOLE, arity)[..];
        let rows = &rows[..];
        let piece = |index: usize| {
            let (mut youngest, mut is_poison) = (Piece::HOLE, false);
            for (position, (operand, row)) in operands.iter_mut().zip(rows).enumerate() {
                *operand = row[index.min(row.len() - 1)];
                youngest = if operand.is_constant() { youngest } else { youngest.max(*operand) };
                is_poison |= *operand == Piece::HOLE && position < strict;
            }
            let youngest = (youngest != Piece::HOLE && !is_unique && !self.lanes.has_undef(operands))
                .then_some(youngest);
            if is_poison {
                Piece::HOLE
            } else if freezes && self.is_well_defined(operands[0]) {
                operands[0]
            } else if let Some(twin) =
                youngest.and_then(|youngest| self.twin(youngest, kind, flags, operands))
            {
                twin
            } else {
                let piece = self.lanes.add(
                    Definition::Operation { inst, kind, flags },
                    lane.bits(),
                    outline,
                    operands,
                );
                self.users[piece.lane()].previous =
                    youngest.and_then(|youngest| self.users[youngest.lane()].latest.replace(piece));
                piece
            }
        };
        let pieces = (0..count as usize).map(piece).collect();
        Some(self.lanes.tuple_from(lane.bits(), pieces))
    }

    /// An earlier lane with this definition, among the users of its `youngest` operand.
    fn twin(&self, youngest: Piece, kind: KindId, flags: Flags, operands: &[Piece]) -> Option<Piece> {
        let users = std::iter::successors(self.users[youngest.lane()].latest, |user| {
            self.users[user.lane()].previous
        });
        users.take(MAX_TWINS).find(|&user| {
            matches!(self.lanes[user].definition, Definition::Operation { kind: own, flags: promised, .. } if (own, promised) == (kind, flags))
                && self.lanes.operands(user) == operands
        })
    }

    /// Fills in the operands of `phi`. One from a block that never runs stays a hole.
    pub(super) fn close_phi(&mut self, cfg: &Cfg, phi: Value) {
        let data = &self.function[phi];
        let (Op::Phi(from), (Role::Lanewise, Some(tuple))) = (&data.op, self.values[phi].clone()) else {
            return;
        };
        let mut incoming: Vec<_> = from.iter().zip(&data.args).collect();
        incoming.sort_unstable();
        for (position, (_, &value)) in
            incoming.into_iter().enumerate().filter(|(_, edge)| cfg.rank(*edge.0).is_some())
        {
            for (&piece, &operand) in
                tuple.pieces().iter().zip(self.lanes_of(value).unwrap_or_default().iter())
            {
                self.lanes.set_operand(piece, position, operand);
            }
        }
    }
}
