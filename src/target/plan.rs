//! Plans a shuffle of any length, one result register after another, with shared steps done once.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::goal::{Byte, Goal};
use super::instruction::{BYTES, Instruction};
use super::search::Search;
use super::{Cost, Target};

/// What one lane of a shuffle's result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pick {
    /// Whatever is cheapest.
    Any,
    /// Zero.
    Zero,
    /// A lane of a source. Each source starts in a register of its own.
    Lane {
        /// Which source.
        source: u32,
        /// Which of its lanes.
        lane: u32,
    },
}

/// The instructions that carry out a shuffle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Each step makes one register, and is known by its index. It reads only earlier ones.
    pub steps: Vec<Step>,
    /// The step that makes each register of the result, or `None` where any contents will do.
    pub results: Vec<Option<usize>>,
}

/// How one register of a [`Plan`] is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// It is there already.
    Source {
        /// Which source.
        source: u32,
        /// Which 128 bits of it.
        register: u32,
    },
    /// All zeros.
    Zero,
    /// An instruction on the steps `a` and `b`. With one operand, the two are equal.
    Apply(Instruction, [usize; 2]),
}

impl Step {
    fn cost(&self) -> Cost {
        match self {
            Self::Source { .. } => Cost::FREE,
            Self::Zero => Cost::ZERO_REGISTER,
            Self::Apply(instruction, _) => instruction.cost,
        }
    }
}

impl Plan {
    /// The price of all steps.
    pub fn cost(&self) -> Cost {
        self.steps.iter().map(Step::cost).sum()
    }
}

impl Target {
    /// The cheapest sequence found for a shuffle. Lanes lie in registers with their width rounded
    /// up to a power of two, from 8 to 128 bits.
    pub fn plan_shuffle(self, lane_bits: u32, picks: &[Pick]) -> Plan {
        self.with_memory(|memory| Planner::run(&mut memory.search, lane_size(lane_bits), picks))
    }

    /// The cost of [`Self::plan_shuffle`], which is remembered.
    pub fn shuffle_cost(self, lane_bits: u32, picks: &[Pick]) -> Cost {
        self.with_memory(|memory| {
            let size = lane_size(lane_bits);
            let costs = &mut memory.costs[size.ilog2() as usize];
            costs.get(picks).copied().unwrap_or_else(|| {
                let cost = Planner::run(&mut memory.search, size, picks).cost();
                costs.insert(picks.into(), cost);
                memory.picks += picks.len();
                cost
            })
        })
    }

    fn with_memory<T>(self, work: impl FnOnce(&mut Memory) -> T) -> T {
        thread_local! {
            static MEMORIES: RefCell<[Memory; Target::ALL.len()]> = RefCell::new(Target::ALL.map(Memory::new));
        }
        MEMORIES.with_borrow_mut(|memories| {
            let memory = &mut memories[self as usize];
            if memory.is_full() {
                *memory = Memory::new(self);
            }
            work(memory)
        })
    }
}

fn lane_size(lane_bits: u32) -> usize {
    (lane_bits.clamp(8, 128).next_power_of_two() / 8) as usize
}

/// What a thread has worked out for one target. No answer depends on what is remembered.
struct Memory {
    search: Search,
    /// For each lane size, the costs of whole masks.
    costs: [FxHashMap<Box<[Pick]>, Cost>; 5],
    /// The length of all those masks together.
    picks: usize,
}

impl Memory {
    fn new(target: Target) -> Self {
        Self { search: Search::new(target), costs: Default::default(), picks: 0 }
    }

    /// Whether it holds some tens of megabytes.
    fn is_full(&self) -> bool {
        self.search.size() > 100_000 || self.picks > 1_000_000
    }
}

/// A plan in the making. Goals number their registers by the steps that make them.
struct Planner<'a> {
    search: &'a mut Search,
    steps: Vec<Step>,
    /// What each step holds, as bytes of the sources.
    contents: Vec<Goal>,
    known: FxHashMap<Step, usize>,
}

impl<'a> Planner<'a> {
    /// How many of the latest steps a register may build on. It keeps planning linear in the mask's
    /// length, and is enough for a transpose of 16 by 16 bytes.
    const WINDOW: usize = 64;

    fn run(search: &'a mut Search, size: usize, picks: &[Pick]) -> Plan {
        let mut planner =
            Self { search, steps: Vec::new(), contents: Vec::new(), known: FxHashMap::default() };
        let goals: Vec<Goal> = picks.chunks(BYTES / size).map(|picks| planner.goal(size, picks)).collect();
        let sources = planner.steps.len();
        let results = goals.iter().map(|goal| planner.result(goal, sources)).collect();
        Plan { steps: planner.steps, results }
    }

    fn goal(&mut self, size: usize, picks: &[Pick]) -> Goal {
        let mut goal = Goal::ANY;
        for (bytes, &pick) in goal.0.chunks_mut(size).zip(picks) {
            match pick {
                Pick::Any => {}
                Pick::Zero => bytes.fill(Byte::ZERO),
                Pick::Lane { source, lane } => {
                    let start = lane as usize * size;
                    let step = self.add(Step::Source { source, register: (start / BYTES) as u32 });
                    (start % BYTES..).zip(bytes).for_each(|(offset, byte)| *byte = Byte::new(step, offset));
                }
            }
        }
        goal
    }

    /// Meets `goal` from the sources or from what earlier results left behind, whichever adds less.
    fn result(&mut self, goal: &Goal, sources: usize) -> Option<usize> {
        let start = self.steps.len();
        let direct = self.build(goal);
        let cost = self.cost_since(start);
        if cost <= Cost::UNIT {
            return direct;
        }
        let Some(shortcut) = self.shortcut(goal, start.saturating_sub(Self::WINDOW).max(sources)..start)
        else {
            return direct;
        };
        self.undo(start);
        let shared = self.build(&shortcut);
        if self.cost_since(start) < cost {
            return shared;
        }
        self.undo(start);
        self.build(goal)
    }

    /// `goal` in terms of those `steps` that have already merged several of its registers.
    fn shortcut(&self, goal: &Goal, steps: std::ops::Range<usize>) -> Option<Goal> {
        let (mut shortcut, mut open) = (*goal, *goal);
        loop {
            let held = |step: usize| {
                Goal(open.0.map(|byte| if self.contents[step].0.contains(&byte) { byte } else { Byte::ANY }))
            };
            let merges =
                steps.clone().map(|step| (step, held(step))).filter(|(_, held)| held.registers().len() > 1);
            let Some((step, held)) = merges.max_by_key(|(_, held)| held.reads().count()) else {
                return (shortcut != *goal).then_some(shortcut);
            };
            for (at, byte) in held.reads() {
                let offset = self.contents[step].0.iter().position(|&content| content == byte)?;
                (shortcut.0[at], open.0[at]) = (Byte::new(step, offset), Byte::ANY);
            }
        }
    }

    fn build(&mut self, goal: &Goal) -> Option<usize> {
        if goal.reads().next().is_none() {
            return goal.has_zeros().then(|| self.add(Step::Zero));
        }
        goal.met_by().or_else(|| {
            let last = self.search.last_instruction(goal);
            let [a, b] = goal.before(&last)?.map(|operand| self.build(&operand));
            Some(self.add(Step::Apply(last, [a.or(b)?, b.or(a)?])))
        })
    }

    fn add(&mut self, step: Step) -> usize {
        *self.known.entry(step).or_insert_with(|| {
            let index = self.steps.len();
            self.steps.push(step);
            self.contents.push(match step {
                Step::Source { .. } => Goal(std::array::from_fn(|offset| Byte::new(index, offset))),
                Step::Zero => Goal([Byte::ZERO; BYTES]),
                Step::Apply(instruction, operands) => {
                    Goal::after(&instruction, operands.map(|at| &self.contents[at]))
                }
            });
            index
        })
    }

    fn cost_since(&self, start: usize) -> Cost {
        self.steps[start..].iter().map(Step::cost).sum()
    }

    fn undo(&mut self, start: usize) {
        self.contents.truncate(start);
        for step in self.steps.drain(start..) {
            self.known.remove(&step);
        }
    }
}
