//! The memory that a timing loop works on: its ring of arguments, its result and the buffers.
//!
//! All lies side by side, so that a small working set has no two addresses 4 KiB apart, which a core
//! would take for the same. Both functions of a comparison use one arena.

use super::Subject;
use super::harness::{LINE, Loop};
use crate::check::SafeBuffer;
use crate::ir::Path;

pub(super) struct Arena {
    /// The form of the loops that work on it.
    pub shape: Loop,
    bytes: Vec<u8>,
    ring: usize,
    result: usize,
}

impl Arena {
    /// The most copies of its buffers that a function which works in place goes round. Each run
    /// then waits only for one long past.
    const COPIES: usize = 16;
    /// The bytes that those copies may take: half of a first-level cache.
    const CACHE: usize = 16 << 10;

    /// The arena for a loop with this unrolling and feedback.
    pub fn new(subject: &Subject, unroll: u64, feedback: Vec<(usize, Path)>) -> Self {
        let Subject { functions, input, offsets, flow } = subject;
        let line = LINE as usize;
        let align = |buffer: &SafeBuffer| line.max(buffer.align.bytes() as usize);
        let footprint: usize = input.buffers.iter().map(|buffer| buffer.bytes.len() + align(buffer)).sum();
        let fitting = (Self::CACHE / footprint.max(1)).clamp(1, Self::COPIES);
        let copies = if flow.works_in_place() { 1 << fitting.ilog2() } else { 1 };
        let slots = copies.max(unroll as usize);
        let stride = input.arguments.len().next_power_of_two().max(line);
        let result_sizes =
            functions.iter().filter_map(|function| function.layout.store_size(function.result));
        let result_size = result_sizes.max().unwrap_or(0) as usize;

        let mut bytes = vec![0; slots * stride + result_size + copies * footprint + 2 * line];
        let (base, mut end) = (bytes.as_mut_ptr().expose_provenance(), 0);
        let mut reserve = |size: usize, align: usize| {
            let start = (base + end).next_multiple_of(align) - base;
            end = start + size;
            start
        };
        let (ring, result) = (reserve(slots * stride, line), reserve(result_size, line));
        for copy in 0..copies {
            let buffers: Vec<usize> =
                input.buffers.iter().map(|it| reserve(it.bytes.len(), align(it))).collect();
            for slot in (copy..slots).step_by(copies) {
                input.place(&mut bytes, ring + slot * stride, &buffers);
            }
        }
        let shape =
            Loop { slots: slots as u64, stride: stride as u64, offsets: offsets.clone(), unroll, feedback };
        Self { shape, bytes, ring, result }
    }

    /// The addresses of the ring and of the result.
    pub fn addresses(&mut self) -> [u64; 2] {
        let base = self.bytes.as_mut_ptr().expose_provenance();
        [self.ring, self.result].map(|offset| (base + offset) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{clock::Clock, harness, runner::Runner};
    use super::*;

    /// Makes a burst of `trips`, and returns the result and the bytes that changed behind it.
    fn burst(text: &str, unroll: u64, trips: u64) -> (u32, Vec<u8>) {
        let module = crate::text::parse(text).unwrap();
        let function = &module.functions[0];
        let subject = Subject::new(function, None).unwrap();
        let new = || Arena::new(&subject, unroll, harness::feedback(function, &subject.flow.feedable));
        let (mut used, mut arena) = (new(), new());
        let runner = Runner::new(&subject, function, 1, &mut used).unwrap();
        let before = arena.bytes.clone();
        runner.burst(0, trips, &mut Clock::timer(), &mut arena);
        let changes =
            arena.bytes.iter().zip(before).skip(arena.result + 4).map(|(new, old)| new.wrapping_sub(old));
        let result = u32::from_le_bytes(arena.bytes[arena.result..][..4].try_into().unwrap());
        (result, changes.filter(|&change| change != 0).collect())
    }

    #[test]
    fn each_run_takes_the_last_result() {
        let text = "define i32 @f(i32 %a) { %r = add i32 %a, 3  ret i32 %r }";
        assert_eq!(burst(text, 1, 11).0.wrapping_sub(burst(text, 1, 1).0), 30);
    }

    #[test]
    fn work_in_place_goes_round_its_copies_and_no_run_is_lost() {
        let text = "define i32 @f(ptr %p) { %a = load i8, ptr %p  %r = add i8 %a, 1  store i8 %r, ptr %p  ret i32 0 }";
        assert_eq!(burst(text, 8, 10).1, [5; Arena::COPIES]);
    }

    #[test]
    fn denormals_are_flushed_in_the_loop_and_only_there() {
        let text = "define float @f(float %a) { %r = fmul float %a, 0.5  ret float %r }";
        assert_ne!(burst(text, 1, 120).0, 0);
        assert_eq!(burst(text, 1, 135).0, 0);
        assert_ne!(std::hint::black_box(f32::MIN_POSITIVE) / 2.0, 0.0);
    }
}
