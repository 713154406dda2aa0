//! Lanes, and the tuples of them that describe values.
//!
//! A tuple names the bits of a value and forgets its type: a bitcast has the tuple of its operand.
//! Each of its pieces lies within one lane of a source and is poison only if that lane is. The
//! value that it describes may be poison in more places, since a bitcast to wider lanes spreads
//! poison, so code that computes the tuple exactly always refines that value.

use std::borrow::Cow;
use std::ops::{Index, Range};
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::KindId;
use crate::ir::{Flags, Lane, Scalar, Type, Value};

/// One lane that the function reads or computes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(u32);
entity_impl!(LaneId, "lane");

/// Part of a lane, or all of it: the lane, whether it is a constant, and a byte offset. The context
/// gives the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Piece(u32);

/// The pieces of a tuple under construction.
pub type Pieces = Vec<Piece>;

impl Piece {
    /// A piece that is poison, or that nobody reads. Anything may fill it.
    pub const HOLE: Self = Self(Self::CONSTANT);
    /// A piece that is undef. Only a constant may fill it.
    pub const UNDEF: Self = Self(1 << Self::LANE_SHIFT | Self::CONSTANT);

    const CONSTANT: u32 = 1 << 4;
    const LANE_SHIFT: u32 = 5;

    pub fn is_constant(self) -> bool {
        self.0 & Self::CONSTANT != 0
    }

    /// Whether it is poison or undef.
    pub fn is_blank(self) -> bool {
        self <= Self::UNDEF
    }

    pub fn lane(self) -> LaneId {
        LaneId(self.0 >> Self::LANE_SHIFT)
    }

    /// The offset within the lane, in bits.
    pub fn offset(self) -> u32 {
        self.0 % Self::CONSTANT * 8
    }

    /// The piece that starts `bits` further into the lane.
    pub fn skip(self, bits: u32) -> Self {
        if self.is_blank() { self } else { Self(self.0 + bits / 8) }
    }
}

/// A row of pieces of one width, which is the widest that describes the row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuple {
    width: u32,
    pieces: Rc<[Piece]>,
}

impl Tuple {
    /// The width of each piece, in bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// The pieces that are not constants.
    pub fn variables(&self) -> impl Iterator<Item = Piece> {
        self.pieces.iter().copied().filter(|piece| !piece.is_constant())
    }

    /// Whether its variables are one piece, more than once.
    pub fn is_splat(&self) -> bool {
        let mut variables = self.variables().peekable();
        let first = variables.next();
        variables.peek().is_some() && variables.all(|piece| Some(piece) == first)
    }

    /// The type of its bits as lanes of `lane`, which is a scalar if there is one.
    pub fn ty(&self, lane: Scalar) -> Type {
        if self.bits() == lane.bits() { lane.into() } else { lane.by(self.bits() / lane.bits()) }
    }

    /// The width of all pieces together.
    pub fn bits(&self) -> u32 {
        self.width * self.pieces.len() as u32
    }

    /// The same bits as pieces of `width`, which divides the tuple's own.
    pub fn split(&self, width: u32) -> Cow<'_, [Piece]> {
        if width == self.width {
            return Cow::Borrowed(&self.pieces);
        }
        let parts = |piece: Piece| (0..self.width / width).map(move |part| piece.skip(part * width));
        self.pieces.iter().copied().flat_map(parts).collect()
    }
}

/// What a lane is.
#[derive(Clone, Copy, Debug)]
pub enum Definition {
    /// Poison, undef or known bits, by their index among the constants.
    Constant(u32),
    /// Narrower pieces that an operation reads as one lane, by their index among the joins.
    Join(u32),
    /// The lane at `index` of a value that cannot be looked into.
    Leaf { value: Value, index: u32 },
    /// A lane of a lanewise instruction, the first in its block to compute it.
    Operation { inst: Value, kind: KindId, flags: Flags },
}

#[derive(Clone, Debug)]
pub struct LaneData {
    pub definition: Definition,
    pub bits: u32,
    /// A hash of the expression that ignores lane positions, constants and the order of operands,
    /// so that lanes which could share an instruction have the same.
    pub outline: u32,
    /// Where its operands, or the parts of a join, are in the list of all.
    operands: Range<u32>,
}

/// Every lane of one function.
pub struct Lanes {
    lanes: PrimaryMap<LaneId, LaneData>,
    operands: Vec<Piece>,
    constants: IndexMap<(u32, Lane), Piece, FxBuildHasher>,
    joins: IndexMap<Tuple, Piece, FxBuildHasher>,
    /// Whether any constant so far has an undef lane, as few have.
    any_undef: bool,
}

impl Lanes {
    /// No lanes yet, and room for about `count`.
    pub fn with_capacity(count: usize) -> Self {
        let mut lanes = Self {
            lanes: PrimaryMap::with_capacity(count),
            operands: Vec::with_capacity(2 * count),
            constants: IndexMap::with_capacity_and_hasher(count / 4, FxBuildHasher),
            joins: IndexMap::default(),
            any_undef: false,
        };
        lanes.add_constant(0, Lane::Poison);
        lanes.add_constant(0, Lane::Undef);
        lanes
    }

    pub fn len(&self) -> usize {
        self.lanes.len()
    }

    pub fn add(&mut self, definition: Definition, bits: u32, outline: u32, operands: &[Piece]) -> Piece {
        let start = self.operands.len() as u32;
        operands.iter().for_each(|&operand| self.operands.push(operand));
        let lane = self.lanes.push(LaneData {
            definition,
            bits,
            outline,
            operands: start..self.operands.len() as u32,
        });
        Piece(lane.0 << Piece::LANE_SHIFT)
    }

    /// The pieces that the lane of `piece` is made from.
    pub fn operands(&self, piece: Piece) -> &[Piece] {
        self.operands_of(piece.lane())
    }

    pub fn operands_of(&self, lane: LaneId) -> &[Piece] {
        let Range { start, end } = self.lanes[lane].operands;
        &self.operands[start as usize..end as usize]
    }

    pub fn is_constant(&self, lane: LaneId) -> bool {
        matches!(self.lanes[lane].definition, Definition::Constant(_))
    }

    pub fn set_operand(&mut self, piece: Piece, position: usize, operand: Piece) {
        let start = self[piece].operands.start as usize;
        self.operands[start + position] = operand;
    }

    /// The piece that holds `lane`.
    pub fn constant(&mut self, width: u32, lane: Lane) -> Piece {
        match lane {
            Lane::Poison => Piece::HOLE,
            Lane::Undef => {
                self.any_undef = true;
                Piece::UNDEF
            }
            Lane::Bits(_) => self.add_constant(width, lane),
        }
    }

    fn add_constant(&mut self, bits: u32, lane: Lane) -> Piece {
        let definition = Definition::Constant(self.constants.len() as u32);
        *self.constants.entry((bits, lane)).or_insert_with(|| {
            let lane = self.lanes.push(LaneData { definition, bits, outline: 0, operands: 0..0 });
            Piece(lane.0 << Piece::LANE_SHIFT | Piece::CONSTANT)
        })
    }

    /// What `piece` holds, if that is a constant.
    pub fn value(&self, piece: Piece, width: u32) -> Option<Lane> {
        let Definition::Constant(index) = self[piece].definition else { return None };
        match self.constants.get_index(index as usize)?.0.1 {
            Lane::Bits(bits) => Some(Lane::Bits(bits >> piece.offset() & u128::MAX >> (128 - width))),
            lane => Some(lane),
        }
    }

    /// Whether any of `pieces` is undef, wholly or in part.
    #[inline]
    pub fn has_undef(&self, pieces: &[Piece]) -> bool {
        let in_join = |piece: Piece| self.join(piece).is_some_and(|join| join.pieces.contains(&Piece::UNDEF));
        self.any_undef && pieces.iter().any(|&piece| piece == Piece::UNDEF || in_join(piece))
    }

    /// The value that `piece` is a lane of.
    pub fn owner(&self, piece: Piece) -> Option<Value> {
        match &self[piece].definition {
            Definition::Leaf { value, .. } | Definition::Operation { inst: value, .. } => Some(*value),
            Definition::Join(_) => self.owner(self.operands(piece)[0]),
            Definition::Constant(_) => None,
        }
    }

    /// The tuple of these pieces, which may be joins.
    pub fn tuple(&mut self, width: u32, pieces: &[Piece]) -> Tuple {
        self.tuple_from(width, pieces.into())
    }

    /// The same for pieces that were collected in place, which saves a copy.
    #[inline]
    pub fn tuple_from(&mut self, width: u32, pieces: Rc<[Piece]>) -> Tuple {
        let is_whole =
            pieces.iter().find(|piece| !piece.is_constant()).is_none_or(|&first| self[first].bits <= width);
        if is_whole && (self.joins.is_empty() || pieces.iter().all(|&piece| self.join(piece).is_none())) {
            Tuple { width, pieces }
        } else {
            self.regrouped(width, &pieces)
        }
    }

    /// The tuple of `pieces` once their joins are taken apart and their neighbours merged.
    fn regrouped(&mut self, mut width: u32, pieces: &[Piece]) -> Tuple {
        let mut pieces = Cow::Borrowed(pieces);
        if !self.joins.is_empty()
            && let Some(finest) = pieces.iter().filter_map(|&piece| self.join(piece)).map(Tuple::width).min()
        {
            let finest = finest.min(width);
            let mut parts = Vec::new();
            for &piece in pieces.iter() {
                let count = (width / finest) as usize;
                match self.join(piece) {
                    Some(join) => {
                        parts.extend(&join.split(finest)[(piece.offset() / finest) as usize..][..count])
                    }
                    None => parts.extend((0..width / finest).map(|part| piece.skip(part * finest))),
                }
            }
            (width, pieces) = (finest, parts.into());
        }
        while pieces.len().is_multiple_of(2)
            && pieces
                .iter()
                .find(|&&piece| !piece.is_constant())
                .is_some_and(|&first| self[first].bits > width)
            && let Some(merged) =
                pieces.chunks(2).map(|pair| self.merge(width, pair)).collect::<Option<Vec<_>>>()
        {
            (width, pieces) = (2 * width, merged.into());
        }
        Tuple { width, pieces: pieces.as_ref().into() }
    }

    /// The lanes of `tuple` when it is read at `width`, with a join where several pieces make one.
    pub fn read(&mut self, tuple: &Tuple, width: u32) -> Rc<[Piece]> {
        if width == tuple.width {
            return tuple.pieces.clone();
        } else if width < tuple.width {
            return tuple.split(width).into();
        }
        let lane = |parts: &[Piece]| {
            self.merge(tuple.width, parts).unwrap_or_else(|| {
                let join = self.tuple(tuple.width, parts);
                self.joins.get(&join).copied().unwrap_or_else(|| {
                    let piece = self.add(
                        Definition::Join(self.joins.len() as u32),
                        width,
                        self[parts[0]].outline,
                        join.pieces(),
                    );
                    *self.joins.entry(join).or_insert(piece)
                })
            })
        };
        tuple.pieces.chunks((width / tuple.width) as usize).map(lane).collect()
    }

    /// `tuple` with a hole for each variable that `keep` refuses.
    pub fn filter(&mut self, tuple: &Tuple, keep: impl Fn(Piece) -> bool) -> Tuple {
        if tuple.variables().all(&keep) {
            return tuple.clone();
        }
        let kept = |&piece: &Piece| if piece.is_constant() || keep(piece) { piece } else { Piece::HOLE };
        self.tuple_from(tuple.width, tuple.pieces.iter().map(kept).collect())
    }

    /// Whether a value described by `have` may stand for one described by `want`.
    pub fn covers(&self, have: &Tuple, want: &Tuple) -> bool {
        if have == want {
            return true;
        }
        let width = have.width.min(want.width);
        let fits = |(&have, &want): (&Piece, &Piece)| self.fits(have, want, width);
        have.bits() == want.bits() && have.split(width).iter().zip(want.split(width).iter()).all(fits)
    }

    /// Whether the piece `have` may stand for `want`.
    pub fn fits(&self, have: Piece, want: Piece, width: u32) -> bool {
        have == want || want == Piece::HOLE || want.is_constant() && self.constant_fits(have, want, width)
    }

    #[cold]
    fn constant_fits(&self, have: Piece, want: Piece, width: u32) -> bool {
        let have = self.value(have, width);
        have.and_then(Lane::bits).is_some() && (want == Piece::UNDEF || self.value(want, width) == have)
    }

    /// One lane of the constant `tuple` when read at `width`. Zeros fill the gaps in a partly defined lane.
    pub fn constant_lane(&self, tuple: &Tuple, width: u32, index: u32) -> Lane {
        if width == tuple.width {
            return self.value(tuple.pieces[index as usize], width).unwrap_or(Lane::Poison);
        }
        let part = width.min(tuple.width);
        let starts = (index * width..(index + 1) * width).step_by(part as usize);
        let piece = |start: u32| tuple.pieces[(start / tuple.width) as usize].skip(start % tuple.width);
        let parts = starts.rev().filter_map(|start| self.value(piece(start), part));
        let join = |high: Lane, low: Lane| match (high.bits(), low.bits()) {
            (None, None) if high == low => high,
            (high, low) => Lane::Bits(high.unwrap_or(0) << part | low.unwrap_or(0)),
        };
        parts.reduce(join).unwrap_or(Lane::Poison)
    }

    fn join(&self, piece: Piece) -> Option<&Tuple> {
        let Definition::Join(index) = self[piece].definition else { return None };
        Some(self.joins.get_index(index as usize)?.0)
    }

    /// The one piece that `parts` are, if they are neighbours in a lane or all known.
    fn merge(&mut self, width: u32, parts: &[Piece]) -> Option<Piece> {
        let (first, total) = (parts[0], width * parts.len() as u32);
        let fits = first.is_blank() || first.offset() % total == 0 && total <= self[first].bits;
        if fits && (0..).zip(parts).all(|(index, &part)| part == first.skip(index * width)) {
            return Some(first);
        }
        let bits = parts
            .iter()
            .try_rfold(0u128, |high, &low| Some(high << width | self.value(low, width)?.bits()?))?;
        Some(self.constant(total, Lane::Bits(bits)))
    }
}

impl Index<Piece> for Lanes {
    type Output = LaneData;

    fn index(&self, piece: Piece) -> &LaneData {
        &self.lanes[piece.lane()]
    }
}
