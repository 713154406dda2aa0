//! The main job as a library call: fold, check and time each function.
//!
//! All functions are folded and checked first, in parallel. They are timed afterwards, one at a
//! time, so that the job does not disturb its own measurements.

use rayon::prelude::*;

use crate::check::{self, Verdict};
use crate::combine::{self, Folded};
use crate::ir::{self, Function, Type, VerifyError};
use crate::target::Target;
use crate::timing::{self, Comparison, Effort, Method, Subject, Timer};

/// What the job found.
pub struct Report<'f> {
    /// One row for each function, in the order given.
    pub rows: Vec<Row<'f>>,
    /// How cycles were counted, if any were.
    pub method: Option<Method>,
}

/// What the job found for one function.
pub struct Row<'f> {
    /// The function as given.
    pub function: &'f Function,
    /// Its fold, for the host.
    pub folded: Folded,
    /// Whether the fold is right. A function that is left as it was is checked against itself,
    /// which tests its machine code. `None` if it is set aside.
    pub check: Option<check::Report>,
    /// The throughput before and after.
    pub cycles: Result<Comparison, Untimed>,
}

/// Why a row has no cycles.
#[derive(Debug, thiserror::Error)]
pub enum Untimed {
    /// It is set aside, because its compiler was told not to optimise it.
    #[error("marked optnone")]
    OptNone,
    /// It is set aside, because there is nothing to fold.
    #[error("no vector code")]
    Scalar,
    /// The fold or the machine code is at fault.
    #[error("the check failed")]
    Wrong,
    /// It cannot be run in a loop.
    #[error(transparent)]
    Timing(#[from] timing::Error),
}

/// The part of the job that a function has just been through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Folding and checking.
    Checked,
    /// Timing.
    Timed,
}

/// Does the job on `functions`. `progress` hears of each function once for each [`Stage`].
/// It fails only if one of them is not valid.
pub fn run<'f>(
    functions: &[&'f Function],
    progress: impl Fn(Stage, &Function) + Sync,
) -> Result<Report<'f>, VerifyError> {
    functions.par_iter().try_for_each(|function| ir::verify(function))?;
    let check = |&function: &&'f Function| {
        let folded = combine::fold(function, &combine::Options::new(Target::host()));
        let after = folded.function.as_ref();
        let check = match after {
            None if function.optnone => Err(Untimed::OptNone),
            None if !has_vectors(function) => Err(Untimed::Scalar),
            _ => Ok(check::refines(function, after.unwrap_or(function), &check::Options::default())),
        };
        progress(Stage::Checked, function);
        (function, folded, check)
    };
    let checked: Vec<_> = functions.par_iter().map(check).collect();

    let mut timer = None;
    let rows = checked.into_iter().map(|(function, folded, check)| {
        let (check, cycles) = match check {
            Err(aside) => (None, Err(aside)),
            Ok(check) if is_wrong(&check) => (Some(check), Err(Untimed::Wrong)),
            Ok(check) => (Some(check), time(&mut timer, function, &folded).map_err(Untimed::from)),
        };
        progress(Stage::Timed, function);
        Row { function, folded, check, cycles }
    });
    Ok(Report { rows: rows.collect(), method: timer.as_ref().map(Timer::method) })
}

/// The timer is made when it is first needed, since a host that can run no code has none.
fn time(
    timer: &mut Option<Timer>,
    function: &Function,
    folded: &Folded,
) -> Result<Comparison, timing::Error> {
    let subject = Subject::new(function, folded.function.as_ref())?;
    let timer = match timer {
        Some(timer) => timer,
        None => timer.insert(Timer::new(Effort::Quick)?),
    };
    timer.throughput(&subject)
}

fn has_vectors(function: &Function) -> bool {
    function.values.values().any(|data| data.ty.any_leaf(Type::is_vector))
}

fn is_wrong(check: &check::Report) -> bool {
    matches!(check.verdict, Verdict::Wrong(_)) || check.codegen_fault.is_some()
}

impl Row<'_> {
    /// The lane moves before and after.
    pub fn lane_moves(&self) -> [usize; 2] {
        [self.function, self.folded.function.as_ref().unwrap_or(self.function)].map(Function::lane_moves)
    }

    /// Whether the fold changed the function.
    pub fn is_changed(&self) -> bool {
        self.folded.function.is_some()
    }

    /// Whether the check found a fault.
    pub fn is_wrong(&self) -> bool {
        matches!(self.cycles, Err(Untimed::Wrong))
    }
}

impl Report<'_> {
    /// The geometric mean of the speed-ups of the functions that were changed and timed. One within
    /// the noise counts as 1.
    pub fn mean_speedup(&self) -> Option<f64> {
        let changed = self.rows.iter().filter(|row| row.is_changed());
        let timed = changed.filter_map(|row| row.cycles.as_ref().ok());
        let logs: Vec<f64> = timed.map(|cycles| cycles.speedup.unwrap_or(1.0).ln()).collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }
}
