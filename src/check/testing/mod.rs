//! The concrete tier: tries inputs until one refutes.

mod shrink;

use super::concrete::{Chooser, Run, Supply};
use super::input::Input;
use super::interpret::Stop;
use super::judge::{Judgement, Trial};
use super::native::Hardware;
use super::program::Program;
use super::sample::{Sampler, every_input};
use super::{Options, Reason, Report, Verdict};
use crate::ir::Operation;

/// The steps that one run may take beyond those of a single pass through the function.
pub(super) const FUEL: u64 = 1 << 19;

/// The steps that all runs may take, for each input that the options ask for.
const STEPS_PER_INPUT: u64 = 1 << 14;

/// All inputs are tried if they are at most this many times as many as the options ask for. At
/// the default, that covers two `i8` lanes which may be poison.
const EXHAUSTIVE_FACTOR: u64 = 65;

/// The steps past which the runs of a proved pair count as long.
const LONG_RUNS: u64 = 1 << 14;

/// The fewest defined inputs that make a function count as tested.
const ENOUGH: u32 = 8;

pub(super) struct Tester<'a> {
    /// The source, and the target unless it is the same function.
    programs: &'a [Program<'a>],
    options: &'a Options,
    sampler: Sampler,
    hardware: Option<Hardware<'a>>,
    fuel: u64,
    budget: u64,
}

/// An input and the seed of the target's choices, with the runs of all programs on it.
pub(super) struct Case {
    pub input: Input,
    seed: u64,
    pub runs: Vec<Run>,
}

#[derive(Default)]
struct Tally {
    agreed: u32,
    /// Why an input showed nothing.
    skipped: Option<Reason>,
    /// Why an input could be neither accepted nor refuted.
    doubt: Option<Reason>,
    /// Whether some input has behaviour that its one run did not show.
    partial: bool,
}

impl<'a> Tester<'a> {
    pub fn new(programs: &'a [Program<'a>], options: &'a Options) -> Self {
        let pass = programs.iter().map(|program| program.lanes as u64).sum::<u64>();
        Self {
            programs,
            options,
            sampler: Sampler::new(programs, options.seed),
            hardware: options.hardware.then(|| Hardware::new(programs, options.target)),
            fuel: FUEL + 64 * pass,
            budget: u64::from(options.inputs) * (STEPS_PER_INPUT + pass),
        }
    }

    /// Tests the pair. If it is `proved`, that is only to find inputs for the hardware.
    pub fn report(mut self, proved: bool) -> Report {
        let verdict = if proved { self.exercise() } else { self.test() };
        let report = Report::from(verdict);
        match self.hardware {
            Some(hardware) => hardware.complete(report),
            None => report,
        }
    }

    fn exercise(&mut self) -> Verdict {
        let wanted = self.options.hardware_inputs;
        self.budget = self.budget.min(u64::from(wanted) * self.fuel);
        let start = self.budget;
        for round in 0..16 * u64::from(wanted) {
            // A loop has tried its body on many values in each run, so half as many runs will do.
            let wanted = if start - self.budget > LONG_RUNS { wanted.div_ceil(2) } else { wanted };
            if self.budget == 0 || !self.hardware.as_ref().is_some_and(|hardware| hardware.wants(wanted)) {
                break;
            }
            let input = self.sampler.next(self.programs);
            let case = self.run(input, round, true);
            self.hardware.iter_mut().for_each(|hardware| hardware.compare(&case));
        }
        Verdict::Proved
    }

    fn test(&mut self) -> Verdict {
        let (mut tally, count) = (Tally::default(), u64::from(self.options.inputs));
        // The second half of the budget is for explaining the last input.
        let reserve = self.budget / 2;
        let mut every = every_input(&self.programs[0], EXHAUSTIVE_FACTOR * count);
        let sampled = every.as_ref().map_or(count, |every| count.min(64).min(16 * every.len() as u64));
        for round in 0.. {
            let input = if round < sampled {
                Some(self.sampler.next(self.programs))
            } else {
                every.as_mut().and_then(Iterator::next)
            };
            let Some(input) = input else { break };
            if self.budget < reserve {
                tally.partial = true;
                break;
            }
            // Choices and poison lanes each go in a cycle of four, which must not keep step.
            let case = self.run(input, round + round / 4, true);
            self.hardware.iter_mut().filter(|_| round < sampled).for_each(|hardware| hardware.compare(&case));
            match self.judge(&case) {
                Judgement::Refuted(mismatch) => return Verdict::Wrong(self.shrink(case, mismatch).into()),
                judgement => tally.count(judgement, &case, round < sampled && self.sampler.is_mild()),
            }
            if matches!(tally.doubt, Some(Reason::Unmodelled(_))) && tally.agreed == 0 && round >= 16 {
                break;
            }
        }
        let exhaustive =
            every.is_some() && !tally.partial && self.programs[1].keeps_header_of(&self.programs[0]);
        let added = self.programs[1].flags - self.programs[0].flags;
        match tally.doubt {
            Some(reason) => Verdict::Unknown(reason),
            _ if added.intersects(Operation::REWRITES) => Verdict::Unknown(Reason::Licence),
            _ if exhaustive && self.options.prove && tally.agreed > 0 => Verdict::Proved,
            _ if tally.agreed >= ENOUGH.min(self.options.inputs / 8).max(1) => {
                Verdict::Tested { inputs: tally.agreed }
            }
            _ => Verdict::Unknown(tally.skipped.unwrap_or(Reason::Endless)),
        }
    }

    /// Runs the source, which may `grow` the input, and then the target if the source returned or called out.
    fn run(&mut self, mut input: Input, seed: u64, grow: bool) -> Case {
        let supply =
            if grow { Supply::Growing(&mut input, &mut self.sampler) } else { Supply::Fixed(&input) };
        let mut runs = vec![Run::new(&self.programs[0], supply, Chooser::Source(&[]), self.fuel)];
        let is_seen = runs[0].stop().is_none() || !runs[0].trace.calls.is_empty();
        if let Some(target) = self.programs.get(1).filter(|_| is_seen) {
            // A target that does more work than the source is not at fault for that.
            runs.push(Run::new(target, Supply::Fixed(&input), Chooser::Target(seed), 8 * self.fuel));
        }
        self.budget = self.budget.saturating_sub(runs.iter().map(|run| run.trace.steps).sum());
        Case { input, seed, runs }
    }

    fn judge(&mut self, Case { input, seed, runs }: &Case) -> Judgement {
        match runs[0].stop() {
            // A call need not return, so undefined behaviour after it excuses nothing before.
            Some(Stop::Undefined(_)) if runs.get(1).is_some_and(|target| !runs[0].calls_begin(target)) => {
                Judgement::Unknown(Reason::Unmodelled(runs[0].trace.calls[0].0))
            }
            Some(Stop::Undefined(fault)) => Judgement::Vacuous(fault),
            Some(Stop::Unmodelled(what)) => Judgement::Unknown(Reason::Unmodelled(what)),
            Some(Stop::OutOfFuel) => Judgement::Unknown(Reason::Endless),
            None => {
                let (source, fuel, budget) = (&self.programs[0], self.fuel, &mut self.budget);
                Trial { source, input, target: &runs[1], seed: *seed, fuel, budget }.judge(&runs[0])
            }
        }
    }
}

impl Tally {
    /// Counts an input that did not refute. On a `mild` one, no rewriting excuses a large difference.
    fn count(&mut self, judgement: Judgement, case: &Case, mild: bool) {
        let finished = case.runs[0].stop() != Some(Stop::OutOfFuel);
        self.partial |= case.runs.len() > 1 && !case.runs.iter().all(|run| run.is_only_outcome(&case.input));
        self.partial |= matches!(&case.runs[..], [source, target] if target.added_promise(source).is_some());
        // The source may be undefined only for the address or the contents that this run made up.
        self.partial |= case.runs[0].trace.unportable.is_some();
        self.partial |= !matches!(judgement, Judgement::Agrees | Judgement::Vacuous(_));
        match judgement {
            Judgement::Agrees => self.agreed += 1,
            Judgement::Vacuous(fault) => self.skipped = Some(Reason::Undefined(fault)),
            Judgement::Licensed if !mild => self.skipped = Some(Reason::Unexplained),
            Judgement::Unknown(reason) if !finished => self.skipped = Some(reason),
            Judgement::Unknown(reason) => self.doubt = self.doubt.take().or(Some(reason)),
            Judgement::Licensed | Judgement::Refuted(_) => self.doubt = Some(Reason::Unexplained),
        }
    }
}
