//! Plans a shuffle of any length, one result register after another, with shared steps done once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::goal::{Byte, Goal};
use super::instruction::BYTES;
use super::search::Search;
use super::{Cost, Pick, Plan, Step};

/// The plan for `picks` of lanes of `size` bytes.
pub(super) fn plan(search: &mut Search, size: usize, picks: &[Pick]) -> Plan {
    let mut planner =
        Planner { search, steps: Vec::new(), contents: Vec::new(), known: FxHashMap::default() };
    let goals: Vec<Goal> = picks.chunks(BYTES / size).map(|picks| planner.goal(size, picks)).collect();
    let sources = planner.steps.len();
    let results = goals.iter().map(|goal| planner.result(goal, sources)).collect();
    Plan { steps: planner.steps, results }
}

/// A plan in the making. Goals number their registers by the steps that make them.
struct Planner<'a> {
    search: &'a mut Search,
    steps: Vec<Step>,
    /// What each step holds, as bytes of the sources.
    contents: Vec<Goal>,
    known: FxHashMap<Step, usize>,
}

impl Planner<'_> {
    /// How many of the latest steps a register may build on. It keeps planning linear in the mask's
    /// length, and is enough for a transpose of 16 by 16 bytes.
    const WINDOW: usize = 64;

    /// What one register of the result must hold. Each source register that it reads gets its step.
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
    fn shortcut(&self, goal: &Goal, steps: Range<usize>) -> Option<Goal> {
        let (mut shortcut, mut open) = (*goal, *goal);
        loop {
            let held = |step: usize| {
                Goal(open.0.map(|byte| if self.contents[step].0.contains(&byte) { byte } else { Byte::ANY }))
            };
            let merges = steps
                .clone()
                .map(|step| (step, held(step)))
                .filter(|(_, held)| held.registers().nth(1).is_some());
            let Some((step, held)) = merges.max_by_key(|(_, held)| held.reads().count()) else {
                return (shortcut != *goal).then_some(shortcut);
            };
            for (at, byte) in held.reads() {
                let offset = self.contents[step].0.iter().position(|&content| content == byte)?;
                (shortcut.0[at], open.0[at]) = (Byte::new(step, offset), Byte::ANY);
            }
        }
    }

    /// Adds the steps that meet `goal` and returns the last, or `None` if any register will do.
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

    /// The index of `step`, which is added unless the plan has it.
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
