//! Which inputs of a function may change between the runs of a timing loop.
//!
//! The interpreter has shown one run to be safe. Another is as safe if it takes the same branches,
//! touches the same addresses and divides by the same numbers, so whatever *steers* one of these
//! must stay as it was. The analysis errs towards finding that something steers.

use super::regions::{Memory, Regions, holds};
use crate::check::SafeInput;
use crate::ir::{Function, LaneOp, Op, Scalar, Value};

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
    /// `offsets` says where each argument lies in `input`.
    pub fn of(functions: &[&Function], input: &SafeInput, offsets: &[u64]) -> Self {
        let mut flow = Self {
            feedable: vec![true; functions[0].params.len()],
            floats_steer: false,
            read: Regions::NONE,
            written: Regions::NONE,
            steering: Regions::NONE,
        };
        for function in functions {
            flow.add(function, &Memory::new(function, input, offsets));
        }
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

    fn add(&mut self, function: &Function, memory: &Memory) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn flow(text: &str) -> Flow {
        let module = crate::text::parse(text).unwrap();
        let functions = [&module.functions[0]];
        Flow::of(
            &functions,
            &crate::check::safe_input(&functions).unwrap(),
            &crate::timing::offsets(functions[0]),
        )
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
