//! The rules for loops and branches.

use super::Generator;
use super::masks::{Mask, inverse};
use crate::ir::{IntPredicate, LaneOp, Op, Scalar, Type, Value};

impl Generator<'_, '_> {
    /// A value of the same type that is computed from `old`.
    pub(super) fn changed(&mut self, old: Value, depth: u32) -> Value {
        let ty = self.builder.ty(old);
        let new = self.apply_rule(ty, depth.max(1));
        let data = &mut self.builder.function[new];
        let first = data
            .args
            .first()
            .copied()
            .filter(|_| matches!(data.op, Op::Lanewise(_) | Op::Shuffle(_) | Op::InsertElement));
        if first.is_some_and(|first| self.builder.ty(first) == ty) {
            let mut data = self.builder.function[new].clone();
            data.args[0] = old;
            return self.append(data);
        }
        let op = if ty.lane().is_some_and(Scalar::is_int) { LaneOp::Add } else { LaneOp::FAdd };
        self.builder.lanewise(op, &[old, new])
    }

    /// A short counted loop, whose `phi` may carry its vector in another order.
    pub(super) fn repeat(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let order = (ty.is_vector() && !self.choices.one_in(3))
            .then(|| ty.shape().map(|shape| self.order(shape.count)))
            .flatten();
        let (there, back) =
            order.map(|order| (order.iter().copied().map(Some).collect::<Mask>(), inverse(&order))).unzip();
        let moved = |generator: &mut Self, value, mask: &Option<Mask>| match mask {
            Some(mask) => {
                let mask = generator.blemished(mask.clone(), mask.len() as u32);
                generator.reorder(value, &mask)
            }
            None => value,
        };
        let start = self.value(ty, depth.min(1));
        let start = moved(self, start, &there);
        let (before, body) = (self.builder.block, self.builder.new_block());
        self.builder.jump(body);
        self.builder.switch_to(body);
        let [zero, one, trips] = [0, 1, 2 + self.choices.below(2)].map(|number| self.builder.scalar(number));
        let (count, carried) = (self.builder.phi(before, zero), self.builder.phi(before, start));
        let old = moved(self, carried, &back);
        self.pool.push(old);
        let new = self.changed(old, depth);
        let (new, next) = (moved(self, new, &there), self.builder.add(count, one));
        let again = self.builder.icmp(IntPredicate::Ult, next, trips);
        let (latch, after) = (self.builder.block, self.builder.new_block());
        self.builder.incoming(count, latch, next);
        self.builder.incoming(carried, latch, new);
        self.builder.branch(again, body, after);
        self.builder.switch_to(after);
        Some(moved(self, new, &back))
    }

    /// A `phi` of two arms, which are often alike.
    pub(super) fn either(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let model = self.choices.one_in(2).then(|| self.apply_rule(ty, depth));
        let condition = self.param(Scalar::BOOL.into());
        let arms = [self.builder.new_block(), self.builder.new_block()];
        self.builder.branch(condition, arms[0], arms[1]);
        let known = self.pool.len();
        let ends = arms.map(|arm| {
            self.builder.switch_to(arm);
            let value = match model {
                Some(model) => self.relative(model),
                None => self.value(ty, depth),
            };
            self.pool.truncate(known);
            (self.builder.block, value)
        });
        let join = self.builder.new_block();
        for (end, _) in ends {
            self.builder.switch_to(end);
            self.builder.jump(join);
        }
        self.builder.switch_to(join);
        let phi = self.builder.phi(ends[0].0, ends[0].1);
        self.builder.incoming(phi, ends[1].0, ends[1].1);
        Some(phi)
    }
}
