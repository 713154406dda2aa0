//! The hardware tier: runs compiled code where the interpreter has shown that to be safe.

use super::concrete::{Place, Run, Seen};
use super::input::{ALIGN, FILLER, GAP, Input, locate};
use super::program::Program;
use super::safe::{SafeInput, first_byte, is_safe, lane_positions, read_bits};
use super::testing::Case;
use super::{Counterexample, Report};
use crate::codegen::Jit;
use crate::ir::{Function, Lane, Scalar};
use crate::target::Target;

/// Compares compiled functions with the interpreter. It compiles them for the first safe input.
pub(super) struct Hardware<'a> {
    programs: &'a [Program<'a>],
    target: Target,
    jit: Option<Result<Jit, String>>,
    inputs: u32,
    /// Why the first input that did not run did not.
    excuse: Option<String>,
    fault: Option<Counterexample>,
}

impl<'a> Hardware<'a> {
    pub fn new(programs: &'a [Program<'a>], target: Target) -> Self {
        Self { programs, target, jit: None, inputs: 0, excuse: None, fault: None }
    }

    /// Whether fewer than `count` inputs have run, and another could.
    pub fn wants(&self, count: u32) -> bool {
        self.inputs < count && self.fault.is_none() && !matches!(self.jit, Some(Err(_)))
    }

    pub fn compare(&mut self, case: &Case) {
        if !self.wants(u32::MAX) {
            return;
        }
        if let Err(reason) = case.runs.iter().try_for_each(|run| is_safe(run, &case.input)) {
            self.excuse.get_or_insert(reason);
            return;
        }
        let compile = || {
            let functions: Vec<_> = self.programs.iter().map(|program| program.original).collect();
            Jit::compile(&functions, self.target).map_err(|error| error.to_string())
        };
        let Ok(jit) = self.jit.get_or_insert_with(compile) else { return };
        self.inputs += 1;
        for (index, (program, run)) in self.programs.iter().zip(&case.runs).enumerate() {
            let image =
                Image::after(jit, index, program.original, &case.input, run).expect("the run is safe");
            if let Some(place) = image.disagreement(run) {
                self.fault = Some(Counterexample::of_codegen(program, &case.input, run, &image, place));
            }
        }
    }

    /// Adds what the hardware has shown to `report`.
    pub fn complete(self, report: Report) -> Report {
        let not_run = self.jit.and_then(Result::err).or(self.excuse).filter(|_| self.inputs == 0);
        Report { hardware_inputs: self.inputs, not_run, codegen_fault: self.fault.map(Box::new), ..report }
    }
}

/// The memory of one native call: its arguments, its result and its buffers, with gaps in which a
/// stray store shows.
pub(super) struct Image<'a> {
    input: &'a Input,
    before: Vec<u8>,
    after: Vec<u8>,
    /// The position in bits and the type of each lane of the result.
    result: Vec<(usize, Scalar)>,
    result_bytes: std::ops::Range<usize>,
    /// The position of each buffer's origin.
    origins: Vec<i64>,
}

impl<'a> Image<'a> {
    /// Calls `function`, which `jit` has at `index`, if `run` of it on `input` shows that to be safe.
    pub fn after(
        jit: &Jit,
        index: usize,
        function: &Function,
        input: &'a Input,
        run: &Run,
    ) -> Result<Self, String> {
        is_safe(run, input)?;
        let safe = SafeInput::new(function, input);
        let result_size = function.layout.store_size(function.result).unwrap_or(0) as usize;
        let mut parts = vec![(safe.arguments.len(), ALIGN as usize), (result_size, ALIGN as usize)];
        parts.extend(safe.buffers.iter().map(|buffer| (buffer.bytes.len(), buffer.align.bytes() as usize)));
        let mut memory =
            vec![FILLER; GAP + parts.iter().map(|(size, align)| size + align + GAP).sum::<usize>()];
        let (base, mut end) = (memory.as_ptr().addr(), 0);
        let reserve = |(size, align): (usize, usize)| {
            let start = (base + end + GAP).next_multiple_of(align) - base;
            end = start + size;
            start
        };
        let starts: Vec<_> = parts.into_iter().map(reserve).collect();
        let (&[arguments_at, result_at], starts) =
            starts.split_first_chunk().expect("there are two parts or more");
        safe.place(&mut memory, arguments_at, starts);
        let before = memory.clone();
        let start = memory.as_mut_ptr();
        start.expose_provenance();
        // SAFETY: The interpreter has just run this function on this input, and found every step
        // defined and every access within a buffer, whatever is chosen. All lie within `memory`.
        unsafe { jit.call(index, start.add(arguments_at), start.add(result_at)) };
        let lanes = lane_positions(&function.layout, function.result);
        Ok(Self {
            input,
            before,
            after: memory,
            result: lanes.map(|(position, ty)| (8 * result_at + position, ty)).collect(),
            result_bytes: result_at..result_at + result_size,
            origins: starts
                .iter()
                .enumerate()
                .map(|(buffer, &start)| start as i64 - first_byte(input, buffer))
                .collect(),
        })
    }

    /// The native lane where the interpreter has `expected`. An address comes back as the
    /// interpreter would have it, and what is poison or undef there stays so.
    pub fn lane(&self, place: Place, expected: &Seen) -> Lane {
        let position = match place {
            Place::Result(index) => self.result[index].0,
            Place::Memory(buffer, offset) => 8 * (self.origins[buffer] + offset) as usize,
            Place::Passed(_) => unreachable!("native code calls no declared function"),
        };
        let bits = read_bits(&self.after, position, expected.ty);
        // The compiled code has its own stack and its own copies of the constants.
        let moved = |&(buffer, _): &(usize, i64)| {
            expected.ty.is_pointer()
                && self.input.buffers.get(buffer).is_some_and(|buffer| buffer.constant().is_none())
        };
        match (expected.lane(), locate(expected.bits).filter(moved)) {
            (Lane::Bits(_), _) if !expected.is_address => Lane::Bits(bits),
            (Lane::Bits(address), Some((buffer, offset))) => {
                let native = (self.after.as_ptr().addr() as i64 + self.origins[buffer]).wrapping_add(offset);
                Lane::Bits((address as u64).wrapping_add((bits as u64).wrapping_sub(native as u64)).into())
            }
            (lane, _) => lane,
        }
    }

    /// Where the native call did not do what `run` did. A place of `None` is outside all buffers.
    fn disagreement(&self, run: &Run) -> Option<Option<Place>> {
        let differs = |&place: &Place| {
            let expected = run.at(place, self.input);
            self.lane(place, &expected)
                .bits()
                .is_some_and(|bits| (bits ^ expected.bits) & !expected.doubt.unsure() != 0)
        };
        if let Some(place) = run.places(run, self.input).into_iter().find(differs) {
            return Some(Some(place));
        }
        let mut expected = self.before.clone();
        expected[self.result_bytes.clone()].copy_from_slice(&self.after[self.result_bytes.clone()]);
        for position in
            run.written().filter_map(|(buffer, offset)| Some((self.origins.get(buffer)? + offset) as usize))
        {
            expected[position] = self.after[position];
        }
        let position =
            expected.iter().zip(&self.after).position(|(expected, found)| expected != found)? as i64;
        let offsets = self.origins.iter().map(|origin| position - origin).enumerate();
        let mut within =
            offsets.filter(|&(buffer, offset)| self.input.buffers[buffer].extent().contains(&offset));
        Some(within.find_map(|(buffer, offset)| Place::around(self.input, buffer, offset)))
    }
}
