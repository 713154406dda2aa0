//! What ticks while a burst runs: the core's cycle counter, or the system's monotonic timer.

use std::fmt;
use std::time::Instant;

/// How cycles are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// By the core's own counter.
    Counter,
    /// By a timer, calibrated in every round against a chain of known latency.
    Timer,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Counter => "cycle counter",
            Self::Timer => "calibrated timer",
        })
    }
}

pub(super) enum Clock {
    #[cfg(target_os = "linux")]
    Counter(perf_event::Counter),
    Timer(Instant),
}

impl Clock {
    /// This thread's cycles in user mode, if the system offers them and they pass `test`.
    pub fn counter(test: impl FnOnce(&mut Self) -> bool) -> Option<Self> {
        let mut counter = Self::open_counter()?;
        test(&mut counter).then_some(counter)
    }

    #[cfg(target_os = "linux")]
    fn open_counter() -> Option<Self> {
        let mut builder = perf_event::Builder::new(perf_event::events::Hardware::CPU_CYCLES);
        builder.pinned(true).enabled(true).build().ok().map(Self::Counter)
    }

    #[cfg(not(target_os = "linux"))]
    fn open_counter() -> Option<Self> {
        None
    }

    pub fn timer() -> Self {
        Self::Timer(Instant::now())
    }

    pub fn method(&self) -> Method {
        if matches!(self, Self::Timer(_)) { Method::Timer } else { Method::Counter }
    }

    /// The ticks that `work` takes, or `None` if the clock missed it. A counter does so when the
    /// thread has moved to another kind of core.
    pub fn time(&mut self, work: impl FnOnce()) -> Option<u64> {
        let start = self.now()?;
        work();
        self.now()?.checked_sub(start).filter(|&ticks| ticks > 0)
    }

    fn now(&mut self) -> Option<u64> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Counter(counter) => counter.read().ok(),
            Self::Timer(start) => Some(start.elapsed().as_nanos() as u64),
        }
    }
}
