//! Judges functions in batches, and finds the culprit when a batch fails as a whole.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use super::judgement::{Judgement, Setting};
use super::process::is_complaint;
use super::rival::{self, Reply};
use super::worker::{Answer, Worker};
use crate::fuzz::{self, Fault, Kind};
use crate::ir::Function;
use crate::text;

/// The time that a process gets for each function of a batch, on top of the user's limit.
const PER_FUNCTION: Duration = Duration::from_millis(50);

/// After this long a reduction stops where it is, which takes a hang or a huge function.
const REDUCTION_LIMIT: Duration = Duration::from_secs(60);

/// A function and what is wrong with the result of optimising it.
pub struct Failing {
    pub function: Function,
    pub fault: Fault,
}

/// One thread's means of judging.
pub struct Judge<'a> {
    worker: Worker,
    /// The other optimiser's command, unless lanefold itself is judged.
    against: Option<&'a str>,
    timeout: Duration,
    /// How lanefold folds.
    pub setting: Setting,
    /// The last fault of a batch that could not be laid on one function, with their text.
    pub joint_fault: Option<Fault>,
}

impl<'a> Judge<'a> {
    pub fn new(against: Option<&'a str>, timeout: Duration) -> io::Result<Self> {
        Ok(Self { worker: Worker::start()?, against, timeout, setting: Setting(0), joint_fault: None })
    }

    /// How many functions are judged at once. Another optimiser is slow to start, while lanefold's
    /// time goes into each function.
    pub fn batch_size(&self) -> usize {
        if self.against.is_some() { 256 } else { 16 }
    }

    /// Tells `report` each function's position and judgement, in order, until it breaks.
    pub fn each<B>(
        &mut self,
        functions: &[Function],
        mut report: impl FnMut(usize, Judgement) -> ControlFlow<B>,
    ) -> io::Result<Option<B>> {
        let size = self.batch_size();
        for (first, batch) in (0..).step_by(size).zip(functions.chunks(size)) {
            if let Break(found) = self.bisect(batch, first, self.timeout, &mut report)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Reports on `batch`, in halves if it fails as a whole. Continues with whether it had a fault.
    fn bisect<B>(
        &mut self,
        batch: &[Function],
        first: usize,
        patience: Duration,
        report: &mut impl FnMut(usize, Judgement) -> ControlFlow<B>,
    ) -> io::Result<ControlFlow<B, bool>> {
        let limit =
            if batch.len() == 1 { self.timeout } else { patience + PER_FUNCTION * batch.len() as u32 };
        let judgements = match self.attempt(batch, limit)? {
            Ok(judgements) => judgements,
            Err(whole) if batch.len() == 1 => vec![whole],
            Err(whole) => {
                let fault = if let Judgement::Faulty(fault) = whole { Some(fault) } else { None };
                let hangs = fault.as_ref().is_some_and(|fault| fault.kind == Kind::Hang);
                // A half that is only slow costs a few more halvings, and no finding.
                let patience = if hangs { self.timeout / 10 } else { patience };
                let (mut is_explained, middle) = (false, batch.len() / 2);
                for (half, first) in [(&batch[..middle], first), (&batch[middle..], first + middle)] {
                    match self.bisect(half, first, patience, report) {
                        Ok(Continue(had_fault)) => is_explained |= had_fault,
                        Ok(found) => return Ok(found),
                        Err(interruption) => {
                            self.blame(batch, fault.filter(|_| !is_explained));
                            return Err(interruption);
                        }
                    }
                }
                let is_joint = self.blame(batch, fault.filter(|_| !is_explained && !hangs));
                return Ok(Continue(is_explained || is_joint));
            }
        };
        let ends = |judgement: &Judgement| matches!(judgement, Judgement::Faulty(fault) if fault.kind != Kind::Wrong);
        let had_fault = judgements.iter().any(ends);
        Ok((first..)
            .zip(judgements)
            .try_for_each(|(at, judgement)| report(at, judgement))
            .map_continue(|()| had_fault))
    }

    /// Notes a fault of `batch` as a whole, and returns whether there is one.
    fn blame(&mut self, batch: &[Function], fault: Option<Fault>) -> bool {
        fault.map(|fault| self.joint_fault = Some(Fault { pair: Some(print(batch)), ..fault })).is_some()
    }

    fn attempt(&mut self, functions: &[Function], limit: Duration) -> io::Result<Answer> {
        let before = print(functions);
        let after = match self.against.map(|command| rival::optimise(command, &before, limit)).transpose()? {
            None => None,
            Some(Reply::Printed(after)) => Some(after),
            Some(Reply::Refused(reason)) => return Ok(Err(Judgement::Refused(reason))),
            Some(Reply::Failed(fault)) => return Ok(Err(Judgement::Faulty(fault))),
        };
        self.worker.judge(&before, after.as_deref(), self.setting, limit)
    }

    /// The simplest form of `failing` that fails in the same way.
    pub fn reduce(&mut self, Failing { function, mut fault }: Failing) -> Failing {
        let (start, joint_fault) = (Instant::now(), self.joint_fault.take());
        let function = fuzz::reduce(function, |candidates| {
            if start.elapsed() > REDUCTION_LIMIT {
                return None;
            }
            let found = self.each(candidates, |at, judgement| match judgement {
                _ if start.elapsed() > REDUCTION_LIMIT => Break(None),
                Judgement::Faulty(new)
                    if new.is_like(&fault) || is_complaint(&new) && is_complaint(&fault) =>
                {
                    Break(Some((at, new)))
                }
                _ => Continue(()),
            });
            // After Ctrl-C, a finding that is half reduced is better than none.
            let (at, new) = found.ok()???;
            fault = new;
            Some(at)
        });
        // What its candidates show together is this fault again.
        self.joint_fault = joint_fault;
        Failing { function, fault }
    }
}

/// A module of `functions`, named by their positions.
fn print(functions: &[Function]) -> String {
    let named: Vec<Function> =
        (0..).zip(functions).map(|(at, function)| fuzz::renamed(function, &format!("f{at}"))).collect();
    text::print_functions(&named.iter().collect::<Vec<_>>())
}
