//! Finds the cheapest way to meet a [`Goal`], working backwards from the last instruction.
//!
//! Each candidate for the last instruction turns the goal into goals for its operands. The search
//! ends because those must be simpler, that is, read fewer registers. Only once on the way from a
//! result to a source may an instruction merely rearrange, as the `pshufd` after a `shufps` does.
//! Answers are remembered, so the table of masks fills as it is used and start-up costs nothing.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::goal::Goal;
use super::instruction::Instruction;
use super::problem::{Freedom, Problem, Rank};
use super::{Cost, Target, neon, sse};

/// The answers found so far for one target.
pub(super) struct Search {
    target: Target,
    answers: FxHashMap<(Goal, Freedom), Answer>,
}

#[derive(Clone, Copy)]
struct Answer {
    last: Instruction,
    /// That of the whole sequence.
    cost: Cost,
}

impl Search {
    pub fn new(target: Target) -> Self {
        Self { target, answers: FxHashMap::default() }
    }

    /// The number of answers that are remembered.
    pub fn size(&self) -> usize {
        self.answers.len()
    }

    /// The last instruction of the best sequence for a goal that no register meets as it is.
    pub fn last_instruction(&mut self, goal: &Goal) -> Instruction {
        self.answer(goal, Freedom::Rearrange).last
    }

    fn answer(&mut self, goal: &Goal, freedom: Freedom) -> Answer {
        let (goal, registers) = goal.renumbered();
        // One register never needs a second instruction, and many are better merged as a tree.
        let freedom = if matches!(registers, 2..=4) { freedom } else { Freedom::Merge };
        if let Some(&answer) = self.answers.get(&(goal, freedom)) {
            return answer;
        }
        let answer = self.solve(&Problem::new(goal, registers), freedom);
        self.answers.insert((goal, freedom), answer);
        answer
    }

    fn solve(&mut self, problem: &Problem, freedom: Freedom) -> Answer {
        let mut best = None;
        self.improve(problem, Freedom::Merge, problem.rank.floor(), &mut best);
        if freedom == Freedom::Rearrange {
            self.improve(problem, freedom, problem.rank.floor() + Cost::UNIT, &mut best);
        }
        best.expect("look-ups and `Or` meet any goal")
    }

    /// Tries the target's candidates until `best` is down to `floor`.
    fn improve(&mut self, problem: &Problem, freedom: Freedom, floor: Cost, best: &mut Option<Answer>) {
        if best.is_some_and(|best| best.cost <= floor) {
            return;
        }
        let target = self.target;
        let mut offer = |last: Instruction| {
            let limit = best.map_or(Cost(u32::MAX), |best| best.cost);
            if problem.is_promising(&last, freedom)
                && let Some(cost) = self.price(problem, &last, freedom, limit)
            {
                *best = Some(Answer { last, cost });
                if cost <= floor || problem.is_large() && last.cost == Cost::UNIT {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        };
        _ = match target {
            Target::X86_64V2 | Target::X86_64V3 => sse::candidates(problem, &mut offer),
            Target::Aarch64 => neon::candidates(problem, &mut offer),
        };
    }

    /// The cost of the best sequence that ends in `last`, if that is below `limit`.
    fn price(
        &mut self,
        problem: &Problem,
        last: &Instruction,
        freedom: Freedom,
        limit: Cost,
    ) -> Option<Cost> {
        if problem.floor(last) >= limit {
            return None;
        }
        let (mut cost, operands) = (last.cost, problem.goal.before(last)?);
        let mut open = SmallVec::<[(&Goal, Rank); 2]>::new();
        for operand in operands.iter().filter(|operand| operand.met_by().is_none()) {
            let rank = Rank::of(operand);
            if rank.registers == 0 {
                cost += if rank.zeros { Cost::ZERO_REGISTER } else { Cost::FREE };
            } else if problem.allows(last, rank, freedom) {
                cost += rank.floor();
                open.push((operand, rank));
            } else {
                return None;
            }
        }
        for (operand, rank) in open {
            if cost >= limit {
                return None;
            }
            let freedom = if rank < problem.rank && problem.is_small() { freedom } else { Freedom::Merge };
            cost = cost - rank.floor() + self.answer(operand, freedom).cost;
        }
        (cost < limit).then_some(cost)
    }
}
