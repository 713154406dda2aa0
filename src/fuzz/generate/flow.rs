//! The rules for memory, loops and branches.

use super::Generator;
use super::masks::{Mask, inverse};
use crate::fuzz::edit::add_param;
use crate::ir::{Align, Attributes, IntPredicate, LaneOp, Op, Scalar, Slot, Type, Value, ValueData};

impl Generator<'_, '_> {
    /// A load, at times between stores that may overlap it.
    pub(super) fn load(&mut self, ty: Type, depth: u32) -> Option<Value> {
        // The padding bits of other types have no value after a store.
        let lane = ty.lane().filter(|lane| lane.bits() >= 8 && lane.bits().is_power_of_two())?;
        if self.choices.one_in(6) {
            return self.through_stack(ty, depth);
        }
        let (pointer, align) = self.place(lane);
        if self.choices.one_in(4) {
            self.store(ty, depth.min(1));
        }
        let loaded = self.builder.push(Op::Load(align), &[pointer], ty);
        if self.choices.one_in(4) {
            self.pool.push(loaded);
            let ty = self.choices.pick(&[ty, lane.into()]);
            self.store(ty, depth.min(1));
        }
        Some(loaded)
    }

    /// A store of a new value, or of a change to what is there.
    pub(super) fn store(&mut self, ty: Type, depth: u32) {
        let Some(lane) = ty.lane().filter(|lane| lane.bits().is_multiple_of(8)) else { return };
        let (pointer, align) = self.place(lane);
        let mut value = self.apply_rule(ty, depth);
        if self.choices.one_in(3) {
            let old = self.builder.push(Op::Load(align), &[pointer], ty);
            value = self.changed(old, depth.min(2));
        }
        self.builder.push(Op::Store(align), &[value, pointer], Type::Void);
    }

    /// An address a few lanes into one of at most two buffers.
    fn place(&mut self, lane: Scalar) -> (Value, Align) {
        let function = &mut *self.builder.function;
        let buffers =
            function.params.iter().copied().filter(|&param| function[param].ty == Scalar::PTR.into());
        let is_new = buffers.clone().count() < 2 && self.choices.one_in(3);
        let base = self.choices.among(buffers).filter(|_| !is_new).unwrap_or_else(|| {
            let param = add_param(function, Scalar::PTR.into());
            let promises = Attributes {
                noalias: self.choices.one_in(3),
                dereferenceable: self.choices.pick(&[0, 0, 8, 16, 64]),
                align: Align::new(self.choices.pick(&[1, 16])).unwrap_or_default(),
                ..Attributes::default()
            };
            function.attributes.insert(Slot::Value(param), promises);
            param
        });
        let promised =
            self.builder.function.attributes.get(&Slot::Value(base)).map_or(Align::BYTE, |known| known.align);
        match self.choices.pick(&[0, 0, 0, 1, 2, 4]) {
            0 => (base, promised),
            steps => {
                let index = self.builder.scalar(steps);
                let bytes = self.builder.function.layout.stride(lane.into()).unwrap_or(1) as i64 * steps;
                (self.builder.element(lane.into(), base, index), promised.at(bytes))
            }
        }
    }

    /// A value stored to a stack slot, overwritten in one lane at times, and loaded again.
    fn through_stack(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let (function, lane) = (&mut *self.builder.function, Type::from(ty.lane()?));
        let op = Op::Alloca(function.layout.store_size(ty)?, Align::new(16)?);
        let (entry, slot) =
            (function.entry(), function.values.push(ValueData::new(op, [], Scalar::PTR.into())));
        function.blocks[entry].insts.insert(0, slot);
        let value = self.value(ty, depth);
        self.builder.store(value, slot);
        if self.choices.one_in(2) {
            let index = self.builder.scalar(self.choices.below(self.builder.lanes(value)));
            let (pointer, scalar) = (self.builder.element(lane, slot, index), self.leaf(lane));
            self.builder.store(scalar, pointer);
        }
        Some(self.builder.load(ty, slot))
    }

    /// A value of the same type that is computed from `old`.
    fn changed(&mut self, old: Value, depth: u32) -> Value {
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
