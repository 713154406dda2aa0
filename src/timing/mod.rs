//! Counts the core cycles of a function, before and after a change, on the host.
//!
//! Each function is compiled inside its own timing loop, and runs on an input that the interpreter
//! has shown to be safe. The loops run in turns, in bursts so short that most escape interruption.
//! A round keeps the fastest burst of each, and a [`Figure`] is the median of several rounds.

mod arena;
mod clock;
mod figure;
mod flow;
mod harness;
mod inline;
mod regions;
mod runner;

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

pub use clock::Method;
pub use figure::{Comparison, Figure};

use crate::check::{self, SafeInput};
use crate::codegen;
use crate::ir::{Builder, Function, Scalar, Type};
use crate::target::Target;
use arena::Arena;
use clock::Clock;
use flow::Flow;
use runner::Runner;

/// Why a function cannot be timed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It cannot be compiled for the host.
    #[error(transparent)]
    Compile(#[from] codegen::Error),
    /// The interpreter could not show that any run is safe.
    #[error("{0}")]
    NoInput(String),
    /// A second run might not be as safe as the first.
    #[error("what it writes could steer its next run")]
    SteersItself,
    /// The two functions cannot run on the same input.
    #[error("the two signatures differ")]
    Signatures,
}

/// How much time to spend on a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// About 20 ms.
    Quick,
    /// From 50 ms, until the spread is below 1% or half a second has passed.
    Precise,
}

impl Effort {
    /// The number of addresses at which each loop is tried.
    fn placements(self) -> usize {
        match self {
            Self::Quick => 2,
            Self::Precise => 4,
        }
    }

    /// The fewest and the most rounds.
    fn rounds(self) -> RangeInclusive<usize> {
        match self {
            Self::Quick => 9..=9,
            Self::Precise => 25..=251,
        }
    }
}

/// A function before and after a change, with an input on which both can run again and again.
pub struct Subject<'f> {
    functions: Vec<&'f Function>,
    input: SafeInput,
    /// Where each argument lies in `input`. Both functions load them from there, even if the data
    /// layout of the second would pack them otherwise.
    offsets: Vec<u64>,
    flow: Flow,
}

impl<'f> Subject<'f> {
    /// Without `after`, `before` is timed once and stands for both.
    pub fn new(before: &'f Function, after: Option<&'f Function>) -> Result<Self, Error> {
        let functions: Vec<_> = [before].into_iter().chain(after).collect();
        for function in &functions {
            codegen::supports(function, Target::host())?;
            if function.packed_arguments() != before.packed_arguments() || function.result != before.result {
                return Err(Error::Signatures);
            }
        }
        let input = check::safe_input(&functions).map_err(Error::NoInput)?;
        let offsets = offsets(before);
        let flow = Flow::of(&functions, &input, &offsets);
        if flow.steers_itself() {
            return Err(Error::SteersItself);
        }
        Ok(Self { functions, input, offsets, flow })
    }
}

/// Where each of a function's packed arguments lies.
fn offsets(function: &Function) -> Vec<u64> {
    let (packed, count) = (function.packed_arguments(), function.params.len() as u32);
    (0..count).map(|index| function.layout.field_offset(packed, index).unwrap_or(0)).collect()
}

/// Times functions on the thread that made it.
pub struct Timer {
    clock: Clock,
    effort: Effort,
    /// A dependent chain of [`Self::REFERENCE_CYCLES`], which turns ticks into cycles.
    reference: (Runner, Arena),
}

impl Timer {
    const REFERENCE_CYCLES: u32 = 48;
    const ROUND: Duration = Duration::from_millis(2);

    /// Opens the cycle counter if the system allows it and it counts true, and else a timer.
    pub fn new(effort: Effort) -> Result<Self, Error> {
        let chain = reference_chain();
        let subject = Subject::new(&chain, None)?;
        let mut arena = Arena::new(&subject, 1, harness::feedback(&chain, &[true, false]));
        let runner = Runner::new(&subject, &chain, 1, &mut arena)?;
        let counts_true = |counter: &mut Clock| {
            let ticks = (0..20).map(|_| runner.ticks_per_run(counter, &mut arena)).fold(f64::MAX, f64::min);
            (ticks / f64::from(Self::REFERENCE_CYCLES) - 1.0).abs() < 0.1
        };
        let clock = Clock::counter(counts_true).unwrap_or_else(Clock::timer);
        Ok(Self { clock, effort, reference: (runner, arena) })
    }

    /// How it counts.
    pub fn method(&self) -> Method {
        self.clock.method()
    }

    /// The cycles of a run among others that do not wait for it, with its loads of the arguments
    /// and its store of the result.
    pub fn throughput(&mut self, subject: &Subject) -> Result<Comparison, Error> {
        // Enough copies to hide the loop's own instructions, and few enough to stay decoded.
        let size = subject.functions.iter().map(|function| function.insts().count()).max().unwrap_or(1);
        let unroll = (128 / size.max(1)).clamp(1, 8);
        self.compare(subject, Arena::new(subject, 1 << unroll.ilog2(), Vec::new()))
    }

    /// The cycles of a run that waits for the last one's result, if a result can be fed back.
    pub fn latency(&mut self, subject: &Subject) -> Result<Option<Comparison>, Error> {
        let feedback = harness::feedback(subject.functions[0], &subject.flow.feedable);
        (!feedback.is_empty()).then(|| self.compare(subject, Arena::new(subject, 1, feedback))).transpose()
    }

    /// Takes rounds until every figure is steady, or the effort is spent.
    fn compare(&mut self, subject: &Subject, mut arena: Arena) -> Result<Comparison, Error> {
        let (placements, rounds) = (self.effort.placements(), self.effort.rounds());
        let runner = |function: &&Function| Runner::new(subject, function, placements, &mut arena);
        let runners: Vec<Runner> = subject.functions.iter().map(runner).collect::<Result<_, _>>()?;
        let mut series = vec![Vec::new(); runners.len()];
        for round in 1..=*rounds.end() {
            series.iter_mut().zip(self.round(&runners, &mut arena)).for_each(|(all, new)| all.push(new));
            let steady = |figure: Figure| figure.spread < 0.01 * figure.cycles;
            if rounds.contains(&round) && series.iter().map(|series| Figure::of(series)).all(steady) {
                break;
            }
        }
        Ok(Comparison::of(&series[0], &series[series.len() - 1]))
    }

    /// One estimate of each runner's cycles. A counter that misses a whole round is given up.
    fn round(&mut self, runners: &[Runner], arena: &mut Arena) -> Vec<f64> {
        let (mut ticks, mut reference) = (vec![f64::INFINITY; runners.len()], f64::INFINITY);
        let start = Instant::now();
        while start.elapsed() < Self::ROUND * runners.len() as u32 {
            reference = reference.min(self.reference.0.ticks_per_run(&mut self.clock, &mut self.reference.1));
            for (least, runner) in ticks.iter_mut().zip(runners) {
                *least = least.min(runner.ticks_per_run(&mut self.clock, arena));
            }
        }
        if ticks.contains(&f64::INFINITY) {
            self.clock = Clock::timer();
            return self.round(runners, arena);
        }
        let ticks_per_cycle = match self.method() {
            Method::Counter => 1.0,
            Method::Timer => reference / f64::from(Self::REFERENCE_CYCLES),
        };
        ticks.into_iter().map(|ticks| ticks / ticks_per_cycle).collect()
    }
}

/// A 64-bit multiply takes three cycles on x86-64 cores, and hardly feels a busy sibling thread.
/// Arm cores differ in that, but all take one cycle to add or to exclusive-or. No algebra
/// shortens either chain.
fn reference_chain() -> Function {
    let word = Type::from(Scalar::I64);
    let mut function = Function::new("reference", &[word; 2], word);
    let mut b = Builder::new(&mut function);
    let [start, other] = b.params();
    let end = if Target::host().is_x86() {
        (0..Timer::REFERENCE_CYCLES / 3).fold(start, |value, _| b.mul(value, value))
    } else {
        (0..Timer::REFERENCE_CYCLES / 2).fold(start, |value, _| {
            let sum = b.add(value, other);
            b.xor(sum, other)
        })
    };
    b.ret(end);
    function
}
