//! Threads that judge batches and reduce what fails, until time or the supply runs out.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use indicatif::ProgressBar;

use super::Args;
use super::findings::Findings;
use super::judge::{Failing, Judge};
use super::judgement::{Judgement, Setting};
use super::supply::{Batch, Supply};
use crate::fuzz::Fault;
use crate::ir::Function;

/// An optimiser that refuses this many functions, and takes none, is not being fuzzed.
const MOST_REFUSALS: u64 = 64;

pub struct Campaign<'a> {
    args: &'a Args,
    supply: Supply,
    /// What to call the supply in a finding.
    origin: String,
    progress: ProgressBar,
    stopped: AtomicBool,
    tally: Mutex<Tally<'a>>,
}

/// What a campaign has done so far.
pub struct Tally<'a> {
    start: Instant,
    pub functions: u64,
    changed: u64,
    undecided: u64,
    pub refused: u64,
    /// Why the first of those was refused.
    pub refusal: Option<String>,
    failures: u64,
    pub findings: Findings<'a>,
}

impl<'a> Campaign<'a> {
    pub fn new(args: &'a Args, supply: Supply, origin: String, progress: ProgressBar) -> Self {
        let findings = Findings::new(args);
        let tally = Tally {
            start: Instant::now(),
            functions: 0,
            changed: 0,
            undecided: 0,
            refused: 0,
            refusal: None,
            failures: 0,
            findings,
        };
        Self { args, supply, origin, progress, stopped: AtomicBool::new(false), tally: Mutex::new(tally) }
    }

    pub fn run(self, threads: usize) -> io::Result<Tally<'a>> {
        let results: Vec<io::Result<()>> = thread::scope(|scope| {
            let work = || self.work().inspect_err(|_| self.stopped.store(true, Ordering::Relaxed));
            let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        self.progress.finish_and_clear();
        match results
            .into_iter()
            .filter_map(Result::err)
            .find(|error| error.kind() != io::ErrorKind::Interrupted)
        {
            Some(error) => Err(error),
            None => Ok(self.tally.into_inner().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    fn tally(&self) -> MutexGuard<'_, Tally<'a>> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_over(&self) -> bool {
        let tally = self.tally();
        self.stopped.load(Ordering::Relaxed)
            || self.args.time_limit().is_some_and(|limit| tally.start.elapsed() >= limit)
            || (tally.refused >= MOST_REFUSALS && tally.refused == tally.functions)
    }

    fn work(&self) -> io::Result<()> {
        let mut judge = Judge::new(self.args.against.as_deref(), self.args.timeout)?;
        let (start, mut reducing) = (Instant::now(), Duration::ZERO);
        while let Some(batch) = self.supply.next().filter(|_| !self.is_over()) {
            // A finding does not say to `--replay` how it was folded, so that tries every way.
            let every_way = self.args.replay && self.args.against.is_none();
            for setting in if every_way { Setting::all().collect() } else { vec![batch.setting] } {
                judge.setting = setting;
                let (failures, ending) = self.sift(&mut judge, &batch);
                for (number, failing) in failures {
                    // A common fault gets a third of the time at most, or it would hide the rare ones.
                    let can_wait = !self.args.replay && (self.is_over() || reducing > start.elapsed() / 3);
                    if !(can_wait && self.tally().findings.could_explain(&failing)) {
                        let began = Instant::now();
                        let Failing { function, fault } = judge.reduce(failing);
                        self.file(fault, Some(&function), setting, number)?;
                        reducing += began.elapsed();
                    }
                }
                if let Some(fault) = judge.joint_fault.take() {
                    self.file(fault, None, setting, batch.first)?;
                }
                ending?;
            }
        }
        Ok(())
    }

    /// Counts the batch's judgements. Returns the failures, also if an error cut it short.
    fn sift(&self, judge: &mut Judge, batch: &Batch) -> (Vec<(u64, Failing)>, io::Result<Option<()>>) {
        let (mut failures, size) = (Vec::new(), judge.batch_size());
        let ending = judge.each(&batch.functions, |at, judgement| {
            self.tally().count(&judgement);
            // The functions that pass may be the first half of a batch whose culprit is yet to come.
            let may_stop = (at + 1).is_multiple_of(size) || !matches!(judgement, Judgement::Passed { .. });
            if let Judgement::Faulty(fault) = judgement {
                failures.push((
                    batch.first + at as u64,
                    Failing { function: batch.functions[at].clone(), fault },
                ));
            }
            if may_stop && self.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        self.progress.set_message(self.tally().to_string());
        (failures, ending)
    }

    fn file(
        &self,
        fault: Fault,
        function: Option<&Function>,
        setting: Setting,
        number: u64,
    ) -> io::Result<()> {
        let (title, mut tally) = (fault.to_string(), self.tally());
        let origin = format!("function {number} of {}", self.origin);
        let added = tally.findings.add(fault, function, setting, &origin).map_err(|error| {
            io::Error::other(format!("cannot write a finding to {}: {error}", self.args.out.display()))
        })?;
        if let Some(path) = added {
            let seconds = tally.start.elapsed().as_secs_f64();
            self.progress.suspend(|| anstream::eprintln!("{seconds:6.1} s  {}: {title}", path.display()));
        }
        Ok(())
    }
}

impl Tally<'_> {
    /// How many functions got a verdict or showed a fault.
    pub fn tested(&self) -> u64 {
        self.functions - self.refused - self.undecided
    }

    fn count(&mut self, judgement: &Judgement) {
        self.functions += 1;
        match *judgement {
            Judgement::Refused(ref reason) => {
                self.refused += 1;
                self.refusal.get_or_insert_with(|| reason.clone());
            }
            Judgement::Faulty(_) => self.failures += 1,
            Judgement::Passed { changed, decided } => {
                self.changed += u64::from(changed);
                self.undecided += u64::from(!decided);
            }
        }
    }
}

impl fmt::Display for Tally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.start.elapsed().as_secs_f64();
        let share = |count: u64| 100.0 * count as f64 / self.functions.max(1) as f64;
        write!(
            f,
            "{} functions in {seconds:.0} s, {:.0} a second",
            self.functions,
            self.functions as f64 / seconds
        )?;
        write!(f, ", {:.0}% folded, {:.1}% undecided", share(self.changed), share(self.undecided))?;
        if self.refused > 0 {
            write!(f, ", {:.1}% refused", share(self.refused))?;
        }
        write!(f, "; findings: {}", self.findings.groups.len())?;
        if self.failures > 0 { write!(f, " (failing functions: {})", self.failures) } else { Ok(()) }
    }
}
