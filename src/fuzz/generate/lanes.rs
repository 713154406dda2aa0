//! The rules that move lanes and fields.

use super::masks::{Mask, inverse};
use super::vary::View;
use super::{Generator, MOST_BITS};
use crate::ir::{Op, Scalar, Type, Value};

impl Generator<'_, '_> {
    pub(super) fn shuffle(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let Type::Vector(lane, length) = ty else { return None };
        let from = match self.choices.below(8) {
            4 | 5 => lane.by(length.div_ceil(2)),
            6 if length * lane.bits() < MOST_BITS => lane.by(2 * length),
            7 => self.vector_of(lane),
            _ => ty,
        };
        let first = self.value(from, depth);
        let (second, sources) = match self.choices.below(12) {
            ..4 => (self.filler(from), 1 + u32::from(self.choices.one_in(self.palette.undefined))),
            4..8 => (self.relative(first), 2),
            8 => (self.constant(from), 2),
            _ => (self.value(from, depth), 2),
        };
        let mask = self.mask(length, self.builder.lanes(first), sources);
        let [a, b] = if sources == 2 && self.choices.one_in(4) { [second, first] } else { [first, second] };
        Some(self.builder.shuffle(a, b, mask))
    }

    /// A computation done in a needless layout: its inputs are reordered and split into parts or
    /// scalars, each part is computed, and the results are joined and put back in order.
    pub(super) fn detour(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let plain = ty.is_vector().then(|| self.lanewise(ty, depth))??;
        Some(self.by_detour(plain))
    }

    pub(super) fn by_detour(&mut self, plain: Value) -> Value {
        let (ty, count) = (self.builder.ty(plain), self.builder.lanes(plain));
        let order = self.order(count);
        if count <= 4 && self.choices.one_in(8) {
            let start = self.filler(ty);
            return order.into_iter().fold(start, |vector, lane| {
                let scalar = self.restate(plain, View::Lane(lane));
                self.builder.insert(vector, scalar, lane)
            });
        }
        let parts = self.choices.weighted(&[(8, 1), (6, 2), (1, 4)]).min(1 << count.ilog2());
        let size = count.div_ceil(parts);
        let padded = size + if self.choices.one_in(8) { self.choices.pick(&[1, size]) } else { 0 };
        let mut values = Vec::new();
        for part in 0..parts {
            let lane = |at| order.get((part * size + at) as usize).copied().filter(|_| at < size);
            let mask: Mask = (0..padded).map(lane).collect();
            values.push(self.restate(plain, View::Lanes(&mask)));
        }
        if let [a, b, c, d] = values[..] {
            values =
                [[a, b], [c, d]].map(|[low, high]| self.builder.shuffle(low, high, 0..2 * padded)).into();
        }
        let back =
            inverse(&order).into_iter().map(|at| at.map(|at| at / size * padded + at % size)).collect();
        let back = self.blemished(back, parts * padded);
        match values[..] {
            [a, b] => self.builder.shuffle(a, b, back),
            _ => self.reorder(values[0], &back),
        }
    }

    /// Lanes of one vector: mostly by a shuffle, but also at another lane type or lane by lane.
    pub(super) fn reorder(&mut self, vector: Value, mask: &[Option<u32>]) -> Value {
        let Type::Vector(lane, count) = self.builder.ty(vector) else { return vector };
        let ty = lane.by(mask.len() as u32);
        match self.choices.below(16) {
            14 if mask.len() <= 4 => {
                let lanes = (0..).zip(mask).filter_map(|(at, from)| Some((at, (*from)?)));
                lanes.fold(self.filler(ty), |done, (at, from)| {
                    let scalar = self.builder.extract(vector, from);
                    self.builder.insert(done, scalar, at)
                })
            }
            15 if !lane.is_pointer() && lane.bits().is_multiple_of(16) => {
                let pieces = self.choices.pick(&[1, 2]);
                let narrow = self
                    .builder
                    .bitcast(vector, Scalar::Int((lane.bits() / pieces) as u8).by(count * pieces));
                let scaled = mask
                    .iter()
                    .flat_map(|lane| (0..pieces).map(move |at| lane.map(|lane| lane * pieces + at)));
                let moved = self.builder.swizzle(narrow, scaled);
                self.builder.bitcast(moved, ty)
            }
            _ => {
                let unused = self.filler(lane.by(count));
                self.builder.shuffle(vector, unused, mask.iter().copied())
            }
        }
    }

    /// A run of inserts, whose scalars are often alike.
    pub(super) fn inserts(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let Type::Vector(lane, count) = ty else { return None };
        let mut vector = match self.choices.below(4) {
            0 => self.filler(ty),
            1 => self.constant(ty),
            _ => self.value(ty, depth),
        };
        let mut scalar = self.value(lane.into(), depth);
        for _ in 0..self.choices.pick(&[1, 1, 1, 2, 2, 4]).min(count) {
            let index = self.index(count);
            vector = self.builder.push(Op::InsertElement, &[vector, scalar, index], ty);
            scalar = if self.choices.one_in(3) { self.leaf(lane.into()) } else { self.relative(scalar) };
        }
        Some(vector)
    }

    pub(super) fn extract(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let Type::Scalar(lane) = ty else { return None };
        let from = self.vector_of(lane);
        let vector = self.value(from, depth);
        let index = self.index(self.builder.lanes(vector));
        Some(self.builder.push(Op::ExtractElement, &[vector, index], ty))
    }

    /// A reduction as programmers write it: the upper lanes are moved down onto the lower ones, or
    /// exchanged with them, until one is left.
    pub(super) fn ladder(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let (op, mut vector) = self.reducible(ty, depth.min(1))?;
        let (count, exchange, round_up) =
            (self.builder.lanes(vector), self.choices.one_in(3), self.choices.below(2));
        let mut live = count;
        while live > 1 {
            let distance = (live + round_up) / 2;
            let from = |at: u32| {
                if exchange {
                    Some(at ^ distance).filter(|&from| from < count)
                } else {
                    Some(at + distance).filter(|&from| from < live)
                }
            };
            let mask = self.blemished((0..count).map(from).collect(), count);
            let moved = self.builder.swizzle(vector, mask);
            vector = self.builder.lanewise(op, &[vector, moved]);
            let flags = self.flags(op, ty, self.palette.flags);
            self.builder.flag(vector, flags);
            live -= distance;
        }
        Some(self.builder.extract(vector, 0))
    }

    /// A field of a nested aggregate, after inserts at overlapping paths.
    pub(super) fn field(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let pair = Type::array(ty, 2);
        let whole = Type::structure([pair, ty]);
        let paths: [&[u32]; 3] = [&[0, 0], &[0, 1], &[1]];
        let mut aggregate = match self.choices.below(4) {
            0 => self.filler(whole),
            1 => self.constant(whole),
            _ => self.param(whole),
        };
        for _ in 0..=self.choices.below(3) {
            let value = self.value(ty, depth);
            aggregate = if self.choices.one_in(3) {
                let old = if self.choices.one_in(2) {
                    self.param(pair)
                } else {
                    self.builder.field(aggregate, &[0])
                };
                let new = self.builder.insert_field(old, value, &[self.choices.below(2)]);
                self.builder.insert_field(aggregate, new, &[0])
            } else {
                self.builder.insert_field(aggregate, value, self.choices.pick(&paths))
            };
        }
        Some(match self.choices.pick(&paths) {
            &[outer, inner] if self.choices.one_in(2) => {
                let pair = self.builder.field(aggregate, &[outer]);
                self.builder.field(pair, &[inner])
            }
            path => self.builder.field(aggregate, path),
        })
    }
}
