//! Lanes, and the tuples of them that describe values.
//!
//! A tuple names the bits of a value and forgets its type: a bitcast has the tuple of its operand.
//! Each of its pieces lies within one lane of a source and is poison only if that lane is. The
//! value that it describes may be poison in more places, since a bitcast to wider lanes spreads
//! poison, so code that computes the tuple exactly always refines that value.

use std::borrow::Cow;
use std::ops::Index;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::KindId;
use crate::ir::{Flags, Lane, Value};

/// One lane that the function reads or computes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(u32);
entity_impl!(LaneId, "lane");

/// Part of a lane, or all of it: the lane and a byte offset. The context gives the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Piece(u32);

/// The pieces of a tuple under construction.
pub type Pieces = SmallVec<[Piece; 16]>;

impl Piece {
    /// A piece that is poison, or that nobody reads. Anything may fill it.
    pub const HOLE: Self = Self(0);
    /// A piece that is undef. Only a constant may fill it.
    pub const UNDEF: Self = Self(1 << 4);

    pub fn whole(lane: LaneId) -> Self {
        Self(lane.0 << 4)
    }

    pub fn lane(self) -> LaneId {
        LaneId(self.0 >> 4)
    }

    /// The offset within the lane, in bits.
    pub fn offset(self) -> u32 {
        (self.0 & 15) * 8
    }

    /// The piece that starts `bits` further into the lane.
    pub fn skip(self, bits: u32) -> Self {
        if self <= Self::UNDEF { self } else { Self(self.0 + bits / 8) }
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
#[derive(Clone, Debug)]
pub enum Definition {
    /// Poison, undef or known bits.
    Constant(Lane),
    /// Narrower pieces that an operation reads as one lane.
    Join(Tuple),
    /// A lane of a value that cannot be looked into.
    Leaf { value: Value, index: u32 },
    /// A lane of a lanewise instruction, the first in its block to compute it.
    Operation { inst: Value, kind: KindId, flags: Flags, operands: SmallVec<[Piece; 4]> },
}

#[derive(Clone, Debug)]
pub struct LaneData {
    pub definition: Definition,
    pub bits: u32,
    /// A hash of the expression that ignores lane positions, constants and the order of operands,
    /// so that lanes which could share an instruction have the same.
    pub outline: u32,
}

/// Every lane of one function.
pub struct Lanes {
    lanes: PrimaryMap<LaneId, LaneData>,
    constants: FxHashMap<(u32, u128), Piece>,
    joins: FxHashMap<Tuple, Piece>,
}

impl Lanes {
    pub fn new() -> Self {
        let mut lanes =
            Self { lanes: PrimaryMap::new(), constants: FxHashMap::default(), joins: FxHashMap::default() };
        lanes.add(Definition::Constant(Lane::Poison), 0, 0);
        lanes.add(Definition::Constant(Lane::Undef), 0, 0);
        lanes
    }

    pub fn add(&mut self, definition: Definition, bits: u32, outline: u32) -> Piece {
        Piece::whole(self.lanes.push(LaneData { definition, bits, outline }))
    }

    pub fn definition_mut(&mut self, piece: Piece) -> &mut Definition {
        &mut self.lanes[piece.lane()].definition
    }

    /// The piece that holds `lane`.
    pub fn constant(&mut self, width: u32, lane: Lane) -> Piece {
        match lane {
            Lane::Poison => Piece::HOLE,
            Lane::Undef => Piece::UNDEF,
            Lane::Bits(bits) => *self.constants.entry((width, bits)).or_insert_with(|| {
                Piece::whole(self.lanes.push(LaneData {
                    definition: Definition::Constant(lane),
                    bits: width,
                    outline: 0,
                }))
            }),
        }
    }

    /// What `piece` holds, if that is a constant.
    pub fn value(&self, piece: Piece, width: u32) -> Option<Lane> {
        match self[piece].definition {
            Definition::Constant(Lane::Bits(bits)) => {
                Some(Lane::Bits(bits >> piece.offset() & u128::MAX >> (128 - width)))
            }
            Definition::Constant(lane) => Some(lane),
            _ => None,
        }
    }

    pub fn is_constant(&self, piece: Piece) -> bool {
        matches!(self[piece].definition, Definition::Constant(_))
    }

    /// The value that `piece` is a lane of.
    pub fn owner(&self, piece: Piece) -> Option<Value> {
        match &self[piece].definition {
            Definition::Leaf { value, .. } | Definition::Operation { inst: value, .. } => Some(*value),
            Definition::Join(parts) => self.owner(parts.pieces[0]),
            Definition::Constant(_) => None,
        }
    }

    /// The pieces of `tuple` that are not constants.
    pub fn variables(&self, tuple: &Tuple) -> impl Iterator<Item = Piece> {
        tuple.pieces.iter().copied().filter(|&piece| !self.is_constant(piece))
    }

    /// The tuple of these pieces, which may be joins.
    pub fn tuple(&mut self, mut width: u32, pieces: &[Piece]) -> Tuple {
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
                .find(|&&piece| !self.is_constant(piece))
                .is_some_and(|&first| self[first].bits > width)
            && let Some(merged) =
                pieces.chunks(2).map(|pair| self.merge(width, pair)).collect::<Option<Vec<_>>>()
        {
            (width, pieces) = (2 * width, merged.into());
        }
        Tuple { width, pieces: pieces.as_ref().into() }
    }

    /// The lanes of `tuple` when it is read at `width`, with a join where several pieces make one.
    pub fn read<'t>(&mut self, tuple: &'t Tuple, width: u32) -> Cow<'t, [Piece]> {
        if width <= tuple.width {
            return tuple.split(width);
        }
        let lane = |parts: &[Piece]| {
            self.merge(tuple.width, parts).unwrap_or_else(|| {
                let join = self.tuple(tuple.width, parts);
                let outline = self[parts[0]].outline;
                *self.joins.entry(join.clone()).or_insert_with(|| {
                    Piece::whole(self.lanes.push(LaneData {
                        definition: Definition::Join(join),
                        bits: width,
                        outline,
                    }))
                })
            })
        };
        tuple.pieces.chunks((width / tuple.width) as usize).map(lane).collect()
    }

    /// `tuple` with a hole for each piece that `keep` refuses.
    pub fn filter(&mut self, tuple: &Tuple, mut keep: impl FnMut(usize, Piece) -> bool) -> Tuple {
        let pieces = tuple.pieces.iter().enumerate();
        let kept: Pieces =
            pieces.map(|(index, &piece)| if keep(index, piece) { piece } else { Piece::HOLE }).collect();
        if kept[..] == tuple.pieces[..] { tuple.clone() } else { self.tuple(tuple.width, &kept) }
    }

    /// Whether a value described by `have` may stand for one described by `want`.
    pub fn covers(&self, have: &Tuple, want: &Tuple) -> bool {
        let width = have.width.min(want.width);
        let fits = |(&have, &want): (&Piece, &Piece)| self.fits(have, want, width);
        have.bits() == want.bits() && have.split(width).iter().zip(want.split(width).iter()).all(fits)
    }

    /// Whether the piece `have` may stand for `want`.
    pub fn fits(&self, have: Piece, want: Piece, width: u32) -> bool {
        have == want
            || match (self.value(want, width), self.value(have, width)) {
                (Some(Lane::Poison), _) | (Some(Lane::Undef), Some(Lane::Bits(_))) => true,
                (want, have) => want.is_some() && want == have,
            }
    }

    /// One lane of the constant `tuple` when read at `width`. Zeros fill the gaps in a partly defined lane.
    pub fn constant_lane(&self, tuple: &Tuple, width: u32, index: u32) -> Lane {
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
        match &self[piece].definition {
            Definition::Join(tuple) => Some(tuple),
            _ => None,
        }
    }

    /// The one piece that `parts` are, if they are neighbours in a lane or all known.
    fn merge(&mut self, width: u32, parts: &[Piece]) -> Option<Piece> {
        let (first, total) = (parts[0], width * parts.len() as u32);
        let fits = first <= Piece::UNDEF || first.offset() % total == 0 && total <= self[first].bits;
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
