//! Which inputs of a function may change between the runs of a timing loop.
//!
//! The interpreter has shown one run to be safe. Another is as safe if it takes the same branches,
//! touches the same addresses and divides by the same numbers, so whatever *steers* one of these
//! must stay as it was. The analysis errs towards finding that something steers.

use std::ops::BitOr;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::check::{Pointer, SafeInput};
use crate::ir::{Function, LaneOp, Op, Routine, Scalar, Type, Value};

/// What the inputs of some functions with one signature are used for.
pub(super) struct Flow {
    /// For each parameter, whether it reaches every function's result and steers in none.
    pub feedable: Vec<bool>,
    /// Whether a float steers, so that flushing denormals could change the course of a run.
    pub floats_steer: bool,
    read: Regions,
    written: Regions,
    steering: Regions,
}

impl Flow {
    pub fn of(functions: &[&Function], input: &SafeInput) -> Self {
        let mut flow = Self {
            feedable: vec![true; functions[0].params.len()],
            floats_steer: false,
            read: Regions::NONE,
            written: Regions::NONE,
            steering: Regions::NONE,
        };
        functions.iter().for_each(|function| flow.add(function, input));
        flow
    }

    /// Whether one run may read what the one before it wrote.
    pub fn works_in_place(&self) -> bool {
        self.read.outlives_a_run_with(self.written)
    }

    /// Whether one run may be steered by what the one before it wrote.
    pub fn steers_itself(&self) -> bool {
        self.steering.outlives_a_run_with(self.written)
    }

    fn add(&mut self, function: &Function, input: &SafeInput) {
        let memory = Memory::new(function, input);
        let steers = function.insts().flat_map(|inst| steering_operands(function, inst));
        let returns = function.insts().filter(|&inst| function[inst].op == Op::Return);
        let (steering, regions) = memory.slice(steers.copied().collect());
        let (returned, _) = memory.slice(returns.collect());
        for (feedable, &param) in self.feedable.iter_mut().zip(&function.params) {
            *feedable &= returned.contains(param) && !steering.contains(param);
        }
        self.floats_steer |= steering.iter().any(|value| holds(function[value].ty, Scalar::is_float));
        self.steering = self.steering | regions;
        for inst in function.insts() {
            self.read = self.read | memory.read_by(inst);
            self.written = self.written | memory.written_by(inst);
        }
    }
}

/// The operands of `inst` on which it depends whether the run faults or ends.
fn steering_operands(function: &Function, inst: Value) -> &[Value] {
    let args = &function[inst].args[..];
    match function[inst].op {
        Op::Load(_) | Op::MemSet(_) | Op::Branch(_) | Op::Switch(_) => &args[..1],
        Op::Store(_) => &args[1..],
        Op::Lanewise(LaneOp::UDiv | LaneOp::URem) => &args[1..],
        // Dividing the least integer by -1 traps as well.
        Op::Lanewise(op) if op.can_trap() => {
            let all_ones = function[inst].ty.lane().map(Scalar::ones);
            let harmless = function.splat(args[1]).is_some_and(|divisor| Some(divisor) != all_ones);
            if harmless { &[] } else { args }
        }
        Op::MemCopy(_) | Op::Opaque(_) => args,
        _ => &[],
    }
}

fn holds(ty: Type, test: fn(Scalar) -> bool) -> bool {
    ty.leaves().into_iter().filter_map(Type::lane).any(test)
}

/// A set of memory regions: the stack, and each buffer of the input. Globals are constant, and in none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Regions(u64);

impl Regions {
    const NONE: Self = Self(0);
    const STACK: Self = Self(1);

    /// The buffers that the pointers which pass `test` point into. Late ones share a region.
    fn pointed_at(input: &SafeInput, test: impl Fn(&Pointer) -> bool) -> Self {
        let pointers = input.pointers.iter().filter(|pointer| test(pointer));
        pointers.fold(Self::NONE, |all, pointer| all | Self(2 << pointer.buffer.min(62)))
    }

    fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn outlives_a_run_with(self, other: Self) -> bool {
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
struct Memory<'f> {
    function: &'f Function,
    points_to: SecondaryMap<Value, Regions>,
}

impl<'f> Memory<'f> {
    fn new(function: &'f Function, input: &SafeInput) -> Self {
        let mut points_to = SecondaryMap::<Value, Regions>::new();
        let packed = function.packed_arguments();
        for (index, &param) in (0..).zip(&function.params) {
            let [start, end] =
                [index, index + 1].map(|it| function.layout.field_offset(packed, it).unwrap_or(u64::MAX));
            points_to[param] = Regions::pointed_at(input, |it| {
                it.holder.is_none() && (start..end).contains(&(it.at as u64))
            });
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

    fn read_by(&self, inst: Value) -> Regions {
        match (&self.function[inst].op, &self.function[inst].args[..]) {
            (Op::Load(_), &[from]) | (Op::MemCopy(_), &[_, from]) => self.points_to[from],
            (Op::Opaque(call), &[_, from, ..]) if call.routine == Some(Routine::Copy) => self.points_to[from],
            _ => Regions::NONE,
        }
    }

    /// Of the opaque instructions, only the routines ever run.
    fn written_by(&self, inst: Value) -> Regions {
        match (&self.function[inst].op, &self.function[inst].args[..]) {
            (Op::Store(_), &[_, to]) | (Op::MemCopy(_) | Op::MemSet(_), &[to, _]) => self.points_to[to],
            (Op::Opaque(call), &[to, ..]) if call.routine.is_some() => self.points_to[to],
            _ => Regions::NONE,
        }
    }

    /// The values and the regions that those in `work` depend on, through memory too.
    fn slice(&self, mut work: Vec<Value>) -> (EntitySet<Value>, Regions) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn flow(text: &str) -> Flow {
        let module = crate::text::parse(text).unwrap();
        let functions = [&module.functions[0]];
        Flow::of(&functions, &crate::check::safe_input(&functions).unwrap())
    }

    #[test]
    fn only_what_reaches_the_result_and_steers_nothing_is_fed_back() {
        let text = "define i32 @f(i32 %dividend, i32 %divisor, i32 %unused) {
            %r = udiv i32 %dividend, %divisor
            ret i32 %r
        }";
        assert_eq!(flow(text).feedable, [true, false, false]);
        assert_eq!(flow(&text.replace("udiv", "sdiv")).feedable, [false; 3]);
    }

    #[test]
    fn steering_is_followed_through_the_stack() {
        let text = "define i32 @f(i32 %a, i32 %b) {
            %slot = alloca i32
            store i32 %b, ptr %slot
            %divisor = load i32, ptr %slot
            %r = udiv i32 %a, %divisor
            ret i32 %r
        }";
        assert_eq!(flow(text).feedable, [true, false]);
        assert!(!flow(text).steers_itself());
    }

    #[test]
    fn a_cursor_steers_itself_only_if_it_is_written_back() {
        let text = "define void @f(ptr %cursor, ptr %other) {
            %at = load ptr, ptr %cursor
            store i8 0, ptr %at
            %next = getelementptr i8, ptr %at, i64 1
            store ptr %next, ptr %cursor
            ret void
        }";
        assert!(flow(text).steers_itself());
        assert!(
            !flow(&text.replace("store ptr %next, ptr %cursor", "store i8 0, ptr %other")).steers_itself()
        );
    }
}
