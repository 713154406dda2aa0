//! Judges functions in batches, and finds the culprit when a batch fails as a whole.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use super::judgement::{Judgement, Setting};
use super::rival::{self, Reply};
use super::worker::{Answer, Worker};
use crate::fuzz::{self, Fault};
use crate::ir::Function;
use crate::text;

/// The time that a process gets for each function of a batch, on top of the user's limit.
const PER_FUNCTION: Duration = Duration::from_millis(50);

/// After this long a reduction stops where it is, which only a hang makes it do.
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
}

impl<'a> Judge<'a> {
    pub fn new(against: Option<&'a str>, timeout: Duration) -> io::Result<Self> {
        Ok(Self { worker: Worker::start()?, against, timeout, setting: Setting(0) })
    }

    /// Tells `report` each function's position and judgement, in order, until it breaks.
    pub fn each<B>(
        &mut self,
        functions: &[Function],
        mut report: impl FnMut(usize, Judgement) -> ControlFlow<B>,
    ) -> io::Result<Option<B>> {
        // Another optimiser is slow to start, while lanefold's time goes into each function.
        let size = if self.against.is_some() { 256 } else { 16 };
        let mut parts: Vec<_> =
            (0..functions.len()).step_by(size).map(|at| at..functions.len().min(at + size)).rev().collect();
        while let Some(part) = parts.pop() {
            let judgements = match self.attempt(&functions[part.clone()])? {
                Ok(judgements) => judgements,
                Err(whole) if part.len() == 1 => vec![whole],
                Err(_) => {
                    let middle = part.start.midpoint(part.end);
                    parts.extend([middle..part.end, part.start..middle]);
                    continue;
                }
            };
            if let Break(found) = part.zip(judgements).try_for_each(|(at, judgement)| report(at, judgement)) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn attempt(&mut self, functions: &[Function]) -> io::Result<Answer> {
        let named: Vec<Function> =
            (0..).zip(functions).map(|(at, function)| fuzz::renamed(function, &format!("f{at}"))).collect();
        let before = text::print_functions(&named.iter().collect::<Vec<_>>());
        let limit = self.timeout + PER_FUNCTION * (functions.len() as u32 - 1);
        let after = match self.against.map(|command| rival::optimise(command, &before, limit)).transpose()? {
            None => None,
            Some(Reply::Printed(after)) => Some(after),
            Some(Reply::Refused(_)) => return Ok(Err(Judgement::Refused)),
            Some(Reply::Failed(fault)) => return Ok(Err(Judgement::Faulty(fault))),
        };
        self.worker.judge(&before, after.as_deref(), self.setting, limit)
    }

    /// The simplest form of `failing` that fails in the same way.
    pub fn reduce(&mut self, Failing { function, mut fault }: Failing) -> Failing {
        let start = Instant::now();
        let function = fuzz::reduce(function, |candidates| {
            let found = self.each(candidates, |at, judgement| match judgement {
                _ if start.elapsed() > REDUCTION_LIMIT => Break(None),
                Judgement::Faulty(new) if new.is_like(&fault) => Break(Some((at, new))),
                _ => Continue(()),
            });
            // After Ctrl-C, a finding that is half reduced is better than none.
            let (at, new) = found.ok()???;
            fault = new;
            Some(at)
        });
        Failing { function, fault }
    }
}
