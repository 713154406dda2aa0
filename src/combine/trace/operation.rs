//! Recognises a tuple whose lanes are all one operation, which is the step of
//! `foldShuffleToIdentity`.
//!
//! ```text
//! %e = add nsw <2 x i8> %a_even, %b_even
//! %o = add <2 x i8> %b_odd, %a_odd
//! %r = shufflevector %e, %o, <0, 2, 1, 3>     ; is add <4 x i8> of the tuples of %a and %b
//! ```
//!
//! The operation keeps only the flags that all its lanes had, so it makes no new poison. It
//! computes only lanes that the function computed already, so it has no new undefined behaviour.

use std::rc::Rc;

use smallvec::SmallVec;

use super::kind::can_trap;
use super::{Definition, Kind, KindId, Operand, Piece, Pieces, Trace, Tuple};
use crate::ir::{Flags, Lane, LaneOp, Op, Scalar, Type, Value};

/// One instruction that computes a tuple.
#[derive(Clone, Debug)]
pub struct Operation {
    pub tuple: Tuple,
    pub kind: Rc<Kind>,
    pub flags: Flags,
    pub ty: Type,
    pub operands: SmallVec<[(Tuple, Type); 3]>,
    /// The instructions whose lanes it computes.
    pub members: SmallVec<[Value; 2]>,
}

impl Trace<'_> {
    /// The instruction that computes `tuple` in one go, if there is one.
    pub fn operation(&mut self, tuple: &Tuple) -> Option<Operation> {
        let kind = |piece: Piece| match self.lanes[piece].definition {
            Definition::Operation { kind, .. } => Some(kind),
            _ => None,
        };
        let mut kinds = tuple.variables().filter_map(kind);
        let first = kinds.next()?;
        let second = kinds.find(|&other| other != first);
        self.operation_as(tuple, first, |_| None).or_else(|| self.operation_as(tuple, second?, |_| None))
    }

    /// The operation with a constant that computes the youngest lanes of `tuple`, and passes the
    /// others on by a neutral constant in theirs.
    pub fn padded_operation(&mut self, tuple: &Tuple) -> Option<Operation> {
        let youngest = tuple.variables().max()?;
        let Definition::Operation { inst, kind, .. } = self.lanes[youngest].definition else { return None };
        let (op, lane) = (self.kind(kind).lane_op()?, self.kind(kind).result);
        let neutral = op.neutral(lane).filter(|_| lane.bits() == tuple.width() && lane != Scalar::BOOL)?;
        self.lanes.operands(youngest)[1].is_constant().then_some(())?;
        let (neutral, own) = (self.lanes.constant(lane.bits(), Lane::Bits(neutral)), self.tuple(inst)?);
        let pass = |piece: Piece| (!own.pieces().contains(&piece)).then_some([piece, neutral]);
        let operation = self.operation_as(tuple, kind, pass)?;
        (operation.operands[1].0.variables().next().is_none() && !self.lanes.has_undef(tuple.pieces()))
            .then_some(operation)
    }

    /// The operation of `tuple` with the older operand of each lane first, if that changes only some lanes.
    pub fn sorted_operation(&mut self, tuple: &Tuple) -> Option<Operation> {
        let mut operation = self.operation(tuple).filter(|operation| operation.kind.commutes())?;
        let width = operation.kind.operands[0].bits();
        let [mut left, mut right] =
            [0, 1].map(|at| self.lanes.read(&operation.operands[at].0, width).to_vec());
        let swapped =
            left.iter_mut().zip(&mut right).filter(|(a, b)| a > b).map(|(a, b)| std::mem::swap(a, b)).count();
        operation.operands[0].0 = self.lanes.tuple(width, &left);
        operation.operands[1].0 = self.lanes.tuple(width, &right);
        (1..left.len()).contains(&swapped).then_some(operation)
    }

    /// `tuple` as an operation of one kind. `pass` gives the operands of each lane that it only passes on.
    fn operation_as(
        &mut self,
        tuple: &Tuple,
        id: KindId,
        pass: impl Fn(Piece) -> Option<[Piece; 2]>,
    ) -> Option<Operation> {
        let mut kind = self.kind(id).clone();
        let (width, count) = (tuple.width(), tuple.pieces().len() as u32);
        if kind.result.bits() != width {
            // Narrower lanes spread poison less far than the original did. Wider ones never occur.
            kind.lane_op().filter(|op| op.is_bitwise())?;
            let kind = Rc::make_mut(&mut kind);
            kind.result = Scalar::Int(width as u8);
            kind.operands.fill(Operand::each(kind.result));
        }
        // One lane would be a scalar, and these calls exist only on vectors.
        let needs_vector = kind.count.is_some() || matches!(kind.op, Op::Opaque(_));
        if kind.count.is_some_and(|only| only != count) || count == 1 && needs_vector {
            return None;
        }
        let tuple = if can_trap(&kind.op) { self.without_holes(tuple)? } else { tuple.clone() };
        let pieces = tuple.pieces();
        let freezes = kind.lane_op() == Some(LaneOp::Freeze);
        let mut flags = Flags::all();
        let (mut members, mut latest) = (SmallVec::new(), None);
        // One row of lanes for each operand.
        let rows =
            &mut SmallVec::<[Piece; 64]>::from_elem(Piece::HOLE, kind.operands.len() * pieces.len())[..];
        for (index, &piece) in pieces.iter().enumerate().filter(|&(_, &piece)| piece != Piece::HOLE) {
            if let Some([value, neutral]) = pass(piece) {
                (rows[index], rows[pieces.len() + index]) = (value, neutral);
                continue;
            }
            let recast;
            let definition = self.lanes[piece].definition;
            let (operands, promised) = match definition {
                Definition::Operation { kind: own, flags, .. }
                    if own == id && self.lanes[piece].bits == width =>
                {
                    (self.lanes.operands(piece), flags)
                }
                _ => {
                    recast = self.recast(piece, &kind)?;
                    (&recast.0[..], recast.1)
                }
            };
            // A lane that chooses its value could choose two if it were computed twice.
            if (freezes || self.lanes.has_undef(operands))
                && !piece.is_constant()
                && pieces[..index].contains(&piece)
            {
                return None;
            }
            for (position, &operand) in operands.iter().enumerate() {
                rows[position * pieces.len() + index] = operand;
            }
            flags &= promised;
            if let Definition::Operation { inst, .. } = definition
                && latest.replace(inst) != Some(inst)
                && !members.contains(&inst)
            {
                members.push(inst);
            }
        }
        // Under a transpose of packs lies one of twice as many registers, which is not worth a search.
        if kind.turn.is_some() && members.len() > 2 {
            return None;
        }
        if members.len() > 1 && kind.commutes() {
            let (left, right) = rows.split_at_mut(pieces.len());
            self.line_up(&members, pieces, left, right);
        }
        let mut operands = SmallVec::new();
        for (&operand, row) in kind.operands.iter().zip(rows.chunks(pieces.len())) {
            let mut add = |lane: Scalar, row: &[Piece]| {
                let tuple = self.lanes.tuple(operand.bits(), row);
                let ty = tuple.ty(lane);
                operands.push((tuple, ty));
            };
            match (operand, kind.turn) {
                (Operand::Each(group), None) => add(group.lane, row),
                (Operand::Each(group), Some(turn)) => {
                    let turns = || row.chunks(turn as usize);
                    for first in [0, 1] {
                        add(
                            group.lane,
                            &turns().skip(first).step_by(2).flatten().copied().collect::<Pieces>(),
                        );
                    }
                }
                (Operand::Shared(lane), _) => add(lane, &[shared(row, pieces)?]),
            }
        }
        Some(Operation { ty: tuple.ty(kind.result), tuple, kind, flags, operands, members })
    }

    /// The operands and flags with which `kind` computes `piece`, whose own kind is another.
    fn recast(&mut self, piece: Piece, kind: &Kind) -> Option<(Pieces, Flags)> {
        let width = kind.result.bits();
        if kind.lane_op() == Some(LaneOp::Freeze) {
            return self.is_well_defined(piece).then(|| (vec![piece], Flags::empty()));
        }
        let Definition::Operation { kind: own, flags, .. } = self.lanes[piece].definition else {
            return None;
        };
        let (own, mut operands) = (self.kind(own), self.lanes.operands(piece).to_vec());
        let (Op::Lanewise(from), Op::Lanewise(to), true) = (&own.op, &kind.op, own.block == kind.block)
        else {
            return None;
        };
        if from == to && to.is_bitwise() {
            return Some((
                operands.iter().map(|operand| operand.skip(piece.offset())).collect(),
                Flags::empty(),
            ));
        }
        if (own.result, &own.operands) != (kind.result, &kind.operands) {
            return None;
        }
        match (*from, *to) {
            (from, to) if from.swapped() == Some(to) => {
                operands.swap(0, 1);
                Some((operands, flags))
            }
            (LaneOp::Or, LaneOp::Add) if flags.contains(Flags::DISJOINT) => Some((operands, Flags::empty())),
            (LaneOp::Sub, LaneOp::Add) => {
                let negated =
                    self.lanes.value(operands[1], width)?.bits()?.wrapping_neg() & kind.result.ones();
                operands[1] = self.lanes.constant(width, Lane::Bits(negated));
                Some((operands, Flags::empty()))
            }
            (LaneOp::Shl, LaneOp::Mul) => {
                let amount =
                    self.lanes.value(operands[1], width)?.bits().filter(|&amount| amount < width.into())?;
                operands[1] = self.lanes.constant(width, Lane::Bits(1 << amount));
                Some((operands, flags & Flags::NUW))
            }
            _ => None,
        }
    }

    /// Swaps the operands of each of `members` that line up better with the first the other way round.
    fn line_up(&self, members: &[Value], pieces: &[Piece], left: &mut [Piece], right: &mut [Piece]) {
        let lanes_of = |member: Value| {
            (0..pieces.len()).filter(move |&index| self.lanes.owner(pieces[index]) == Some(member))
        };
        let likeness = |a: Piece, b: Piece| {
            let same_source = self.lanes.owner(a) == self.lanes.owner(b);
            2 * i32::from(self.lanes[a].outline == self.lanes[b].outline)
                + i32::from(same_source)
                + i32::from(a == b)
        };
        for &member in members.iter().skip(1) {
            let gain = |(model, lane): (usize, usize)| {
                likeness(left[model], right[lane]) + likeness(right[model], left[lane])
                    - likeness(left[model], left[lane])
                    - likeness(right[model], right[lane])
            };
            if lanes_of(members[0]).zip(lanes_of(member)).map(gain).sum::<i32>() > 0 {
                lanes_of(member).for_each(|lane| std::mem::swap(&mut left[lane], &mut right[lane]));
            }
        }
    }

    /// `tuple` with lanes that the function computes in place of its holes, since a
    /// poison divisor is undefined behaviour. Lanes that it leaves out come first: with those, the
    /// operands are most likely to be whole values.
    fn without_holes(&mut self, tuple: &Tuple) -> Option<Tuple> {
        let mut pieces = Pieces::from(tuple.pieces());
        let first = tuple.variables().next()?;
        for hole in (0..pieces.len()).filter(|&index| tuple.pieces()[index] == Piece::HOLE) {
            let siblings = tuple.pieces().iter().filter_map(|&piece| match self.lanes[piece].definition {
                Definition::Operation { inst, .. } => self.values[inst].1.as_ref(),
                _ => None,
            });
            let left_out = siblings.flat_map(Tuple::pieces).find(|piece| !pieces.contains(piece));
            pieces[hole] = left_out.copied().unwrap_or(first);
        }
        Some(self.lanes.tuple(tuple.width(), &pieces))
    }
}

/// The one operand that `row` has for all `pieces` but their holes.
fn shared(row: &[Piece], pieces: &[Piece]) -> Option<Piece> {
    let mut read = row.iter().zip(pieces).filter(|&(_, &piece)| piece != Piece::HOLE).map(|pair| *pair.0);
    read.next().filter(|&first| read.all(|other| other == first))
}
