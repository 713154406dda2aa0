//! Constants, which favour the edges of each type.

use super::Generator;
use crate::ir::LaneOp::{And, URem};
use crate::ir::{Constant, Lane, Op, Scalar, Type, Value};

impl Generator<'_, '_> {
    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let (uniform, with_holes) = (self.choices.one_in(2), self.choices.one_in(self.palette.undefined));
        let shared = ty.lane().filter(|_| uniform).map(|lane| self.lane_bits(lane));
        let lanes = ty.lanes().map(|lane| {
            if with_holes && self.choices.one_in(3) {
                self.hole()
            } else {
                Lane::Bits(shared.unwrap_or_else(|| self.lane_bits(lane)))
            }
        });
        let lanes = lanes.collect();
        self.builder.function.add_constant(ty, lanes)
    }

    /// The operand of which no lane is meant to be read.
    pub(super) fn filler(&mut self, ty: Type) -> Value {
        let lane = if self.choices.one_in(self.palette.undefined) { self.hole() } else { Lane::Poison };
        self.builder.function.add_constant(ty, Constant::filled(ty, lane))
    }

    fn hole(&mut self) -> Lane {
        if self.choices.one_in(3) { Lane::Undef } else { Lane::Poison }
    }

    /// A lane number for a vector of `count` lanes. A few are variable, and a few out of range.
    pub(super) fn index(&mut self, count: u32) -> Value {
        let ty = self.choices.weighted(&[(8, Scalar::I32), (8, Scalar::I64), (1, Scalar::I8)]).into();
        match self.choices.below(32) {
            28 | 29 => {
                let (op, bound) = self.choices.pick(&[(And, count - 1), (URem, count), (And, count)]);
                let variable = self.param(ty);
                self.builder.with_constant(op, variable, bound.into())
            }
            30 => self.param(ty),
            31 => self.builder.splat(ty, (count + self.choices.below(2)).into()),
            ..6 => self.builder.splat(ty, 0),
            _ => self.builder.splat(ty, self.choices.below(count).into()),
        }
    }

    /// The same constant in another layout.
    pub(super) fn rearranged(&mut self, value: Value, mask: &[Option<u32>], ty: Type) -> Option<Value> {
        let Op::Const(lanes) = &self.builder.function[value].op else { return None };
        let lanes = mask.iter().map(|lane| lane.map_or(Lane::Poison, |lane| lanes[lane as usize])).collect();
        Some(self.builder.function.add_constant(ty, lanes))
    }

    fn lane_bits(&mut self, lane: Scalar) -> u128 {
        let width = lane.bits();
        if self.choices.one_in(6) {
            return self.choices.bits(width);
        }
        let numbers =
            [1.0, 2.0, 0.0, -0.0, -1.0, 0.5, 3.0, -2.5, 0.1, 3e9, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        match lane {
            Scalar::Half => half::f16::from_f64(self.choices.pick(&numbers)).to_bits().into(),
            Scalar::Float => (self.choices.pick(&numbers) as f32).to_bits().into(),
            Scalar::Double => self.choices.pick(&numbers).to_bits().into(),
            _ => {
                let (count, ones) = (self.choices.below(width), lane.ones());
                let edges = [0, ones, ones >> 1, !(ones >> 1), 1 << count, ones >> count, ones << count];
                let small = [1, 2, 3, count.into(), count.into(), (width - 1).into(), (width / 2).into()];
                self.choices.pick(&[small, edges].concat()) & ones
            }
        }
    }
}
