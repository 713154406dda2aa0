//! The meaning of the intrinsics that only move lanes.

use super::{Family, immediate};
use crate::ir::{Builder, Function, IntPredicate, Lane, LaneOp, Op, Shape, Type, Value};

/// Where a lane-moving intrinsic takes one lane of its result from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneSource {
    /// A lane of an operand.
    Operand {
        /// The operand's position.
        operand: u32,
        /// The lane within it.
        lane: u32,
    },
    /// The lane is zero.
    Zero,
    /// The lane is poison.
    Poison,
}

/// How an intrinsic reads the vector of indices in its last operand.
struct Lookup {
    family: Family,
    /// The number of lanes that an index chooses from.
    choices: u32,
    /// The position of the lowest bit of an index that counts.
    shift: u32,
}

impl Lookup {
    fn new(family: Family, operands: usize, first: Shape) -> Option<Self> {
        let (choices, shift) = match family {
            Family::ByteShuffle => (16, 0),
            Family::TableLookup => (16 * (operands as u32 - 1), 0),
            Family::TableLookupOr => (16 * (operands as u32 - 2), 0),
            Family::PermuteHalves => (128 / first.lane.bits(), u32::from(first.lane.bits() == 64)),
            Family::Permute => (first.count, 0),
            _ => return None,
        };
        Some(Self { family, choices, shift })
    }

    /// The least index that chooses no lane, if there is one.
    fn limit(&self) -> Option<u128> {
        match self.family {
            Family::ByteShuffle => Some(128),
            Family::TableLookup | Family::TableLookupOr => Some(self.choices.into()),
            _ => None,
        }
    }

    /// What `index` chooses for the result's lane at `position`.
    fn source(&self, position: u32, index: u128) -> LaneSource {
        let choice = (index >> self.shift) as u32 % self.choices;
        let (operand, lane) = match (self.family, self.limit().is_some_and(|limit| index >= limit)) {
            (Family::TableLookupOr, true) => (0, position),
            (_, true) => return LaneSource::Zero,
            (Family::TableLookup, _) => (choice / 16, choice % 16),
            (Family::TableLookupOr, _) => (choice / 16 + 1, choice % 16),
            _ => (0, position - position % self.choices + choice),
        };
        LaneSource::Operand { operand, lane }
    }
}

impl Function {
    /// The source of each flattened lane of the result, if `call` is an intrinsic that only moves
    /// lanes and its indices are constant.
    pub fn lane_sources(&self, call: Value) -> Option<Vec<LaneSource>> {
        let data = &self[call];
        let Op::Intrinsic(intrinsic) = data.op else { return None };
        let first = self[*data.args.first()?].ty.shape().filter(|_| intrinsic.family.moves_lanes())?;
        if let Some(lookup) = Lookup::new(intrinsic.family, data.args.len(), first) {
            let indices = (0..).zip(self.constant(*data.args.last()?)?.iter());
            let source = |(position, &index)| match index {
                Lane::Bits(index) => Some(lookup.source(position, index)),
                Lane::Poison => Some(LaneSource::Poison),
                Lane::Undef => None,
            };
            return indices.map(source).collect();
        }
        let (count, factor) = (first.count, intrinsic.factor());
        let immediate = immediate(self, call).unwrap_or(0) as i32;
        let offset = immediate.unsigned_abs();
        let inserted = data.args.get(1).and_then(|&part| self[part].ty.shape()).map_or(0, |part| part.count);
        let joined = |lane| (lane / count, lane % count);
        let source = |at: u32| {
            let (operand, lane) = match intrinsic.family {
                Family::Reverse => (0, count - 1 - at),
                Family::Interleave => (at % factor, at / factor),
                Family::Deinterleave => (0, at % (count / factor) * factor + at / (count / factor)),
                Family::Splice if immediate >= 0 => joined(offset + at),
                Family::Splice | Family::SpliceRight => joined(count - offset + at),
                Family::ExtractVector => (0, offset + at),
                Family::InsertVector if (offset..offset + inserted).contains(&at) => (1, at - offset),
                Family::InsertAndClear if immediate >> at & 1 == 1 => return LaneSource::Zero,
                Family::InsertAndClear if immediate >> 4 & 3 == at as i32 => (1, immediate as u32 >> 6 & 3),
                _ => (0, at),
            };
            LaneSource::Operand { operand, lane }
        };
        Some((0..data.ty.lane_count()? as u32).map(source).collect())
    }
}

impl Builder<'_> {
    /// Shuffles, and for variable indices selects, that do what the lane-moving `call` does.
    pub(super) fn expand_move(&mut self, family: Family, call: Value) -> Option<Value> {
        let (args, ty) = (self.function[call].args.clone(), self.ty(call));
        let Some(sources) = self.function.lane_sources(call) else {
            let lookup = Lookup::new(family, args.len(), self.ty(args[0]).shape()?)?;
            return self.look_up(&lookup, &args, ty);
        };
        if ty.is_vector() {
            return Some(self.gather(&args, &sources, ty));
        }
        let part = ty.field(0)?;
        let parts = sources.chunks(part.shape()?.count as usize);
        let fields: Vec<Value> = parts.map(|sources| self.gather(&args, sources, part)).collect();
        Some(self.structure(&fields))
    }

    /// A tree of selects, one level for each bit of the indices.
    fn look_up(&mut self, lookup: &Lookup, args: &[Value], ty: Type) -> Option<Value> {
        let (&indices, count) = (args.last()?, ty.shape()?.count);
        let all_choose = |builder: &mut Self, index: u128| {
            let sources: Vec<_> = (0..count).map(|position| lookup.source(position, index)).collect();
            builder.gather(args, &sources, ty)
        };
        let mut level: Vec<Value> =
            (0..lookup.choices).map(|choice| all_choose(self, u128::from(choice) << lookup.shift)).collect();
        let mut bit = 1 << lookup.shift;
        while level.len() > 1 {
            let masked = self.with_constant(LaneOp::And, indices, bit);
            let clear = self.with_constant(LaneOp::ICmp(IntPredicate::Eq), masked, 0);
            level = level.chunks(2).map(|pair| self.select(clear, pair[0], pair[pair.len() - 1])).collect();
            bit <<= 1;
        }
        let Some(limit) = lookup.limit() else { return level.pop() };
        let within = self.with_constant(LaneOp::ICmp(IntPredicate::Ult), indices, limit);
        let outside = all_choose(self, limit);
        Some(self.select(within, level[0], outside))
    }

    /// The vector of type `ty` with these lanes of `args`.
    fn gather(&mut self, args: &[Value], sources: &[LaneSource], ty: Type) -> Value {
        let zero = self.splat(self.ty(args[0]), 0);
        let picks: Vec<Option<(Value, u32)>> = (0..)
            .zip(sources)
            .map(|(at, &source)| match source {
                LaneSource::Operand { operand, lane } => Some((args[operand as usize], lane)),
                LaneSource::Zero => Some((zero, at)),
                LaneSource::Poison => None,
            })
            .collect();
        let mut vectors = Vec::new();
        for &(vector, _) in picks.iter().flatten() {
            if !vectors.contains(&vector) {
                vectors.push(vector);
            }
        }
        let from =
            |vector| picks.iter().map(move |pick| pick.filter(|pick| pick.0 == vector).map(|pick| pick.1));
        match vectors[..] {
            [] => self.poison(ty),
            [a, b] if self.ty(a) == self.ty(b) => {
                let count = self.lanes(a);
                self.shuffle(a, b, from(a).zip(from(b)).map(|(a, b)| a.or(b.map(|lane| count + lane))))
            }
            [first, ref rest @ ..] => {
                let (count, start) = (picks.len() as u32, self.swizzle(first, from(first)));
                rest.iter().fold(start, |done, &vector| {
                    let placed = self.swizzle(vector, from(vector));
                    let mask = (0..).zip(from(vector)).map(|(at, lane)| lane.map_or(at, |_| count + at));
                    self.shuffle(done, placed, mask)
                })
            }
        }
    }
}
