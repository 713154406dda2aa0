//! Which memory each pointer of a function may reach, and so what a value may depend on.

use std::ops::BitOr;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::check::{Pointer, SafeInput};
use crate::ir::{Function, LaneOp, Op, Routine, Scalar, Type, Value};

/// A set of memory regions: the stack, and each buffer of the input. Globals are constant, and in none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Regions(u64);

impl Regions {
    pub const NONE: Self = Self(0);
    const STACK: Self = Self(1);

    /// The buffers that the pointers which pass `test` point into. Late ones share a region.
    fn pointed_at(input: &SafeInput, test: impl Fn(&Pointer) -> bool) -> Self {
        let pointers = input.pointers.iter().filter(|pointer| test(pointer));
        pointers.fold(Self::NONE, |all, pointer| all | Self(2 << pointer.buffer.min(62)))
    }

    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether they share a region that the next run sees too, which the stack is not.
    pub fn outlives_a_run_with(self, other: Self) -> bool {
        Self(self.0 & !Self::STACK.0).overlaps(other)
    }
}

impl BitOr for Regions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A function, with the regions that each of its values may point into.
pub(super) struct Memory<'f> {
    function: &'f Function,
    points_to: SecondaryMap<Value, Regions>,
}

impl<'f> Memory<'f> {
    /// `offsets` says where each argument lies in `input`.
    pub fn new(function: &'f Function, input: &SafeInput, offsets: &[u64]) -> Self {
        let mut points_to = SecondaryMap::<Value, Regions>::new();
        let ends = offsets.iter().copied().skip(1).chain([u64::MAX]);
        for ((&param, &start), end) in function.params.iter().zip(offsets).zip(ends) {
            let is_within = |it: &Pointer| it.holder.is_none() && (start..end).contains(&(it.at as u64));
            points_to[param] = Regions::pointed_at(input, is_within);
        }
        // Where a pointer may point that comes out of memory or out of an integer.
        let mut loose = Regions::pointed_at(input, |pointer| pointer.holder.is_some());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for inst in function.insts() {
                let data = &function[inst];
                let (slot, regions) = match data.op {
                    Op::Store(_) | Op::Lanewise(LaneOp::PtrToInt) => (&mut loose, points_to[data.args[0]]),
                    _ if !holds(data.ty, Scalar::is_pointer) => continue,
                    Op::Alloca(..) => (&mut points_to[inst], Regions::STACK),
                    Op::Load(_) | Op::Lanewise(LaneOp::IntToPtr) => (&mut points_to[inst], loose),
                    _ => {
                        let regions = data.args.iter().fold(Regions::NONE, |all, &arg| all | points_to[arg]);
                        (&mut points_to[inst], regions)
                    }
                };
                changed |= *slot | regions != *slot;
                *slot = *slot | regions;
            }
        }
        Self { function, points_to }
    }

    pub fn read_by(&self, inst: Value) -> Regions {
        match (&self.function[inst].op, &self.function[inst].args[..]) {
            (Op::Load(_), &[from]) | (Op::MemCopy(_), &[_, from]) => self.points_to[from],
            (Op::Opaque(call), &[_, from, ..]) if call.routine == Some(Routine::Copy) => self.points_to[from],
            _ => Regions::NONE,
        }
    }

    /// Of the opaque instructions, only the routines ever run.
    pub fn written_by(&self, inst: Value) -> Regions {
        match (&self.function[inst].op, &self.function[inst].args[..]) {
            (Op::Store(_), &[_, to]) | (Op::MemCopy(_) | Op::MemSet(_), &[to, _]) => self.points_to[to],
            (Op::Opaque(call), &[to, ..]) if call.routine.is_some() => self.points_to[to],
            _ => Regions::NONE,
        }
    }

    /// The values and the regions that those in `work` depend on, through memory too.
    pub fn slice(&self, mut work: Vec<Value>) -> (EntitySet<Value>, Regions) {
        let (mut values, mut regions) = (EntitySet::new(), Regions::NONE);
        while let Some(value) = work.pop() {
            if !values.insert(value) {
                continue;
            }
            work.extend(&self.function[value].args);
            let grown = regions | self.read_by(value);
            if std::mem::replace(&mut regions, grown) != grown {
                work.extend(self.function.insts().filter(|&inst| self.written_by(inst).overlaps(grown)));
            }
        }
        (values, regions)
    }
}

/// Whether any lane of a type passes `test`.
pub(super) fn holds(ty: Type, test: fn(Scalar) -> bool) -> bool {
    ty.any_leaf(|leaf| leaf.lane().is_some_and(test))
}
