//! Removes the lane moves that a function does not need.
//!
//! LLVM's `foldShuffleToIdentity` asks whether one shuffle's tree cancels completely. This asks in
//! which layout each value should be computed, of which that fold is the case that costs nothing.
//!
//! A round `trace`s every value to its lanes, builds a `plan` that is the function as it stands,
//! lets the `search` take the `steps` that lower the plan's cost, and `rewrite`s the function from
//! the result. Rounds go on until one gains nothing, so folding twice changes nothing.
//!
//! | word | means |
//! | --- | --- |
//! | tuple | the lanes of a value, whatever its type; a *hole* in it may hold anything |
//! | holder | a node of the plan that has a given lane: its *maker*, or a *mover* that carries it |
//! | gather | to get a tuple from holders, by as few moves as can be |
//! | layout | instructions, its *items*, that compute existing lanes in other tuples |
//! | claim, retire | an item claims its lanes; a maker is retired once all of its are claimed |
//! | toll | what it costs to read a node that a step would otherwise free |

mod aggregate;
mod dead_code;
mod plan;
mod remarks;
mod rewrite;
mod search;
mod steps;
mod trace;

use std::str::FromStr;

use cranelift_entity::{EntityRef, SecondaryMap};

pub use remarks::{Fate, Reason, Remark};

use crate::ir::{Cfg, Function, Op};
use crate::target::{Cost, Target};
use plan::Plan;
use search::Search;
use steps::Memory;

/// The work that the search may spend on any function. A unit takes a few tenths of a microsecond.
const BUDGET: u64 = 200_000;
/// The work that each instruction adds to that.
const BUDGET_PER_INSTRUCTION: u64 = 100;
/// The work that it takes to trace an instruction and write it out again.
const ROUND_PER_INSTRUCTION: u64 = 8;

/// How to fold.
#[derive(Clone, Debug)]
pub struct Options {
    /// The machine whose costs decide.
    pub target: Target,
    /// The folds to use.
    pub passes: Passes,
    /// Whether to fill in [`Folded::remarks`], which takes about as long as folding.
    pub remarks: bool,
}

impl Options {
    /// Every fold, for `target`, without remarks.
    pub fn new(target: Target) -> Self {
        Self { target, passes: Passes::all(), remarks: false }
    }
}

bitflags::bitflags! {
    /// A choice of folds. Its text is a list of lower-case names with commas between them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Passes: u8 {
        /// Reads each `extractvalue` from where its field was put.
        const AGGREGATE = 1 << 0;
        /// The lane-pair worklist, which pushes the order that a move gives down into its operands.
        const IDENTITY = 1 << 1;
        /// The search among layouts, down, up and by region.
        const LAYOUT = 1 << 2;
        /// Builds moves anew from whichever values hold their lanes.
        const GATHER = 1 << 3;
        /// Turns ladders into reductions, and frees the order of their lanes.
        const REDUCE = 1 << 4;
        /// Merges and narrows the loads and stores around moves.
        const MEMORY = 1 << 5;
    }
}

/// A name in a list of [`Passes`] that is none of theirs.
#[derive(Clone, Debug, thiserror::Error)]
#[error("there is no pass `{0}`; the passes are aggregate, identity, layout, gather, reduce, memory and all")]
pub struct UnknownPass(String);

impl FromStr for Passes {
    type Err = UnknownPass;

    fn from_str(list: &str) -> Result<Self, UnknownPass> {
        let pass = |name: &str| match name.trim() {
            "all" => Ok(Self::all()),
            name => Self::from_name(&name.to_uppercase()).ok_or_else(|| UnknownPass(name.into())),
        };
        list.split(',').map(pass).collect()
    }
}

/// The outcome of [`fold`].
#[derive(Clone, Debug, Default)]
pub struct Folded {
    /// The folded function, unless nothing changed.
    pub function: Option<Function>,
    /// What became of each lane move, if [`Options::remarks`] asked.
    pub remarks: Vec<Remark>,
    /// The cost before, with each loop counted eight times. It is zero if there was nothing to fold.
    pub before: Cost,
    /// The cost after, which is never more.
    pub after: Cost,
    /// Whether the search ran out of its budget, so that folding again may gain more.
    pub exhausted: bool,
}

/// Folds `function` to one that refines it. One that fails [`crate::ir::verify`] is left alone.
pub fn fold(function: &Function, options: &Options) -> Folded {
    let mut folded = Folded::default();
    if function.optnone || function.validate().is_err() {
        return folded;
    }
    let cfg = Cfg::new(function);
    if options.passes.contains(Passes::AGGREGATE) {
        folded.function = aggregate::fold(function, &cfg);
    }
    if function.lane_moves() > 0 && options.passes != Passes::AGGREGATE {
        fold_lanes(function, &cfg, options, &mut folded);
    }
    if options.remarks {
        folded.remarks =
            remarks::explain(function, folded.function.as_ref().unwrap_or(function), &cfg, options);
    }
    folded
}

fn fold_lanes(original: &Function, cfg: &Cfg, options: &Options, folded: &mut Folded) {
    let size = original.insts().filter(|&inst| !matches!(original[inst].op, Op::Debug)).count() as u64;
    let mut budget =
        Budget { left: BUDGET + BUDGET_PER_INSTRUCTION * size, per_round: ROUND_PER_INSTRUCTION * size };
    let mut best = Round::new(folded.function.as_ref().unwrap_or(original), cfg, options, &mut budget, None);
    folded.before = best.start.cost();
    folded.after = folded.before;
    while let Some((candidate, promised)) = best.result {
        // A result is judged by tracing it afresh, as a second fold would. With no move left, there is no doubt.
        let next = match promised.moves {
            0 => Round { start: promised, result: None },
            _ => Round::new(&candidate, cfg, options, &mut budget, Some(best.start)),
        };
        if next.start >= best.start {
            break;
        }
        (folded.function, folded.after) = (Some(candidate), next.start.cost());
        best = next;
    }
    folded.exhausted = budget.left == 0;
}

struct Budget {
    left: u64,
    per_round: u64,
}

/// What a fold must lower: the cost, or at equal cost the number of moves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Measure {
    cost: i64,
    moves: usize,
}

impl Measure {
    fn cost(self) -> Cost {
        Cost(u32::try_from(self.cost).unwrap_or(u32::MAX))
    }
}

/// One pass of the search over a function.
struct Round {
    start: Measure,
    result: Option<(Function, Measure)>,
}

impl Round {
    /// Measures `function`, and searches on unless it fails to beat the function before it.
    fn new(
        function: &Function,
        cfg: &Cfg,
        options: &Options,
        budget: &mut Budget,
        to_beat: Option<Measure>,
    ) -> Self {
        let mut plan = Plan::new(function, cfg, options.target);
        let start = Measure {
            cost: plan.cost(),
            moves: cfg.insts(function).filter(|&inst| function[inst].op.is_lane_move()).count(),
        };
        if to_beat.is_some_and(|to_beat| start >= to_beat) {
            return Self { start, result: None };
        }
        let memory = options.passes.contains(Passes::MEMORY).then(|| Memory::new(function, &plan.schedule));
        Search::new(&mut plan, options.passes, memory.as_ref()).run(budget.left);
        budget.left = budget.left.saturating_sub(plan.work + budget.per_round);
        let end = Measure { cost: plan.cost(), moves: plan.moves() };
        Self { start, result: (end < start).then(|| (rewrite::rewrite(&plan), end)) }
    }
}

/// A table that is filled in one go, which is faster than growing it entry by entry.
fn sized<K: EntityRef, V: Clone + Default>(length: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::with_capacity(length.next_power_of_two());
    table.resize(length);
    table
}
