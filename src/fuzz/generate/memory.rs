//! The rules for loads and stores. Accesses tend to follow one another in memory, so that they can
//! be merged, with others between them that may forbid it.

use super::Generator;
use super::masks::Mask;
use crate::fuzz::edit::add_param;
use crate::ir::{Align, Attributes, Op, Scalar, Slot, Type, Value, ValueData};

/// A number of bytes into the buffer of a parameter.
#[derive(Clone, Copy)]
pub struct Place {
    buffer: Value,
    offset: i64,
}

impl Generator<'_, '_> {
    /// A load, whole or in parts, or a round trip through the stack.
    pub(super) fn load(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let (lane, count) = (in_memory(ty)?, ty.shape()?.count);
        match self.choices.below(6) {
            3 => self.through_stack(ty, depth),
            4 if count.is_multiple_of(2) => {
                let [low, high] = [(); 2].map(|()| self.next_load(lane.by(count / 2)));
                let mask = if self.choices.one_in(2) {
                    self.mask(count, count / 2, 2)
                } else {
                    (0..count).map(Some).collect()
                };
                Some(self.builder.shuffle(low?, high?, mask))
            }
            5 if ty.is_vector() => (0..count.min(4)).try_fold(self.filler(ty), |vector, at| {
                let scalar = self.next_load(lane.into())?;
                Some(self.builder.insert(vector, scalar, at))
            }),
            _ => self.next_load(ty),
        }
    }

    pub(super) fn next_load(&mut self, ty: Type) -> Option<Value> {
        let (pointer, align) = self.next_address(ty)?;
        let loaded = self.builder.push(Op::Load(align), &[pointer], ty);
        self.interfere(ty);
        Some(loaded)
    }

    /// A store of a new value, whole or in parts, or of a change to what is there.
    pub(super) fn store(&mut self, ty: Type, depth: u32) -> Option<()> {
        in_memory(ty)?;
        if self.choices.one_in(4) {
            let (pointer, align) = self.next_address(ty)?;
            let old = self.builder.push(Op::Load(align), &[pointer], ty);
            let new = self.changed(old, depth.min(2));
            self.interfere(ty);
            self.builder.push(Op::Store(align), &[new, pointer], Type::Void);
            return Some(());
        }
        let value = self.apply_rule(ty, depth);
        let count = self.builder.lanes(value);
        let (order, size) = (self.order(count), count.div_ceil(self.choices.pick(&[1, 2, 4])));
        for lanes in order.chunks(size as usize) {
            let part = match *lanes {
                _ if size == count => value,
                [lane] => self.builder.extract(value, lane),
                _ => self.reorder(value, &lanes.iter().copied().map(Some).collect::<Mask>()),
            };
            let (pointer, align) = self.next_address(self.builder.ty(part))?;
            self.builder.push(Op::Store(align), &[part, pointer], Type::Void);
            self.interfere(ty);
        }
        Some(())
    }

    /// Now and then, a store of one lane of type `ty` to any place, from a parameter or from memory.
    fn interfere(&mut self, ty: Type) {
        let Some(lane) = ty.lane().and_then(|lane| in_memory(lane.into())).filter(|_| self.choices.one_in(5))
        else {
            return;
        };
        let [(from, _), (to, align)] = [(); 2].map(|()| {
            let place = self.any_place(lane);
            self.address(place)
        });
        let value = if self.choices.one_in(2) {
            self.builder.load(lane.into(), from)
        } else {
            self.param(lane.into())
        };
        self.builder.push(Op::Store(align), &[value, to], Type::Void);
    }

    /// The address for an access of type `ty`: mostly where the last one ended.
    fn next_address(&mut self, ty: Type) -> Option<(Value, Align)> {
        let lane = in_memory(ty)?;
        let place = self.cursor.filter(|_| !self.choices.one_in(4)).unwrap_or_else(|| self.any_place(lane));
        self.cursor = Some(Place { offset: place.offset + i64::from(ty.shape()?.bits() / 8), ..place });
        Some(self.address(place))
    }

    /// A few lanes into one of at most two buffers.
    fn any_place(&mut self, lane: Scalar) -> Place {
        let function = &mut *self.builder.function;
        let buffers =
            function.params.iter().copied().filter(|&param| function[param].ty == Scalar::PTR.into());
        let is_new = buffers.clone().count() < 2 && self.choices.one_in(4);
        let buffer = self.choices.among(buffers).filter(|_| !is_new).unwrap_or_else(|| {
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
        Place { buffer, offset: self.choices.pick(&[0, 0, 0, 1, 1, 2, 3, 4]) * i64::from(lane.bits() / 8) }
    }

    fn address(&mut self, Place { buffer, offset }: Place) -> (Value, Align) {
        let promised = self
            .builder
            .function
            .attributes
            .get(&Slot::Value(buffer))
            .map_or(Align::BYTE, |known| known.align);
        if offset == 0 {
            return (buffer, promised);
        }
        let bytes = self.builder.scalar(offset);
        (self.builder.element(Scalar::I8.into(), buffer, bytes), promised.at(offset))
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
        if in_memory(lane).is_some() && self.choices.one_in(2) {
            let index = self.builder.scalar(self.choices.below(self.builder.lanes(value)));
            let (pointer, scalar) = (self.builder.element(lane, slot, index), self.leaf(lane));
            self.builder.store(scalar, pointer);
        }
        Some(self.builder.load(ty, slot))
    }
}

/// The lane type of `ty`, unless it has padding bits, which have no value after a store.
fn in_memory(ty: Type) -> Option<Scalar> {
    ty.shape().filter(|shape| shape.bits().is_multiple_of(8)).map(|shape| shape.lane)
}
