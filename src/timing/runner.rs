//! A compiled timing loop, and its bursts.

use std::arch::asm;
use std::cell::Cell;

use super::arena::Arena;
use super::clock::Clock;
use super::{Error, Subject};
use crate::codegen::Jit;
use crate::ir::Function;
use crate::target::Target;

/// One function's loop, at several addresses: a core's predictors and caches of decoded code favour
/// some over others. Bursts go round them, so the fastest burst is that of the best place.
///
/// It must be run on the arena that it was made with.
pub(super) struct Runner {
    placements: Vec<Jit>,
    next: Cell<usize>,
    /// The trips of a burst.
    trips: u64,
    flushes_denormals: bool,
}

impl Runner {
    /// The length of a burst: a thousand times the cost of reading the timer, and short enough that
    /// most see no interrupt.
    const BURST_NANOSECONDS: u64 = 25_000;

    pub fn new(
        subject: &Subject,
        function: &Function,
        placements: usize,
        arena: &mut Arena,
    ) -> Result<Self, Error> {
        let harness = arena.shape.around(function);
        let compile = |_| Jit::compile(&[&harness], Target::host());
        let mut runner = Self {
            placements: (0..placements).map(compile).collect::<Result<_, _>>()?,
            next: Cell::new(0),
            trips: 1,
            flushes_denormals: !subject.flow.floats_steer,
        };
        // Bursts grow until one is long enough to tell how many trips the full length takes.
        let mut timer = Clock::timer();
        loop {
            let fastest = (0..3).map(|_| runner.burst(0, runner.trips, &mut timer, arena).unwrap_or(1)).min();
            let nanoseconds = fastest.unwrap_or(1);
            if nanoseconds >= Self::BURST_NANOSECONDS / 8 {
                runner.trips = (runner.trips * Self::BURST_NANOSECONDS).div_ceil(nanoseconds);
                return Ok(runner);
            }
            runner.trips *= 8;
        }
    }

    /// The ticks of one run in one more burst, or infinity if the clock missed it.
    pub fn ticks_per_run(&self, clock: &mut Clock, arena: &mut Arena) -> f64 {
        let placement = self.next.replace((self.next.get() + 1) % self.placements.len());
        let ticks = self.burst(placement, self.trips, clock, arena);
        ticks.map_or(f64::INFINITY, |ticks| ticks as f64 / (self.trips * arena.shape.unroll) as f64)
    }

    /// The ticks of so many trips of the loop.
    pub fn burst(&self, placement: usize, trips: u64, clock: &mut Clock, arena: &mut Arena) -> Option<u64> {
        let [ring, result] = arena.addresses();
        let arguments = [trips * arena.shape.unroll * arena.shape.stride, ring, result];
        let _mode = self.flushes_denormals.then(FlushToZero::enter);
        // SAFETY: The arena holds copies of an input on which the interpreter has shown the function
        // to be safe. From run to run, only what `Flow` found to steer nothing changes.
        clock.time(|| unsafe {
            self.placements[placement].call(0, arguments.as_ptr().cast(), [0u8; 0].as_mut_ptr())
        })
    }
}

/// While this lives, denormal floats count as zero. Values that are fed back drift, and a denormal
/// costs some cores a hundred cycles. No Rust code that computes with floats may run meanwhile.
struct FlushToZero {
    saved: u64,
}

impl FlushToZero {
    fn enter() -> Self {
        // In MXCSR, FTZ and DAZ. In FPCR, FZ.
        let bits = if cfg!(target_arch = "x86_64") { 0x8040 } else { 1 << 24 };
        Self { saved: update_float_control(|saved| saved | bits) }
    }
}

impl Drop for FlushToZero {
    fn drop(&mut self) {
        update_float_control(|_| self.saved);
    }
}

/// Returns what the control register held before.
fn update_float_control(update: impl FnOnce(u64) -> u64) -> u64 {
    let mut saved = 0u64;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: Both access four bytes of a local. Only the handling of denormals changes, for no Rust code.
    unsafe {
        asm!("stmxcsr [{}]", in(reg) &raw mut saved, options(nostack));
        asm!("ldmxcsr [{}]", in(reg) &update(saved), options(nostack));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: Only the handling of denormals changes, for no Rust code.
    unsafe {
        asm!("mrs {}, fpcr", inout(reg) saved, options(nostack));
        asm!("msr fpcr, {}", in(reg) update(saved), options(nostack));
    }
    saved
}
