//! Finds the cheapest way to meet a [`Goal`], working backwards from the last instruction.
//!
//! Each candidate for the last instruction turns the goal into goals for its operands. The search
//! ends because those must be simpler, that is, read fewer registers. Only once on the way from a
//! result to a source may an instruction merely rearrange, as the `pshufd` after a `shufps` does.
//! Answers are remembered, so the table of masks fills as it is used and start-up costs nothing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::goal::{Byte, Goal, Positions};
use super::instruction::{BYTES, Instruction, Opcode};
use super::{Cost, Target, neon, sse};

/// The answers found so far for one target.
pub(super) struct Search {
    target: Target,
    answers: FxHashMap<(Goal, Freedom), Answer>,
}

/// What the last instruction may do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Freedom {
    /// Its operands must be simpler than its result.
    Merge,
    /// An operand may read as many registers as the result does.
    Rearrange,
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
        let key = (goal.renumbered(), freedom);
        if let Some(&answer) = self.answers.get(&key) {
            return answer;
        }
        let answer = self.solve(&Problem::new(key.0), freedom);
        self.answers.insert(key, answer);
        answer
    }

    fn solve(&mut self, problem: &Problem, freedom: Freedom) -> Answer {
        let (mut best, floor) = match freedom {
            Freedom::Merge => (None, problem.rank.floor()),
            Freedom::Rearrange if problem.registers > 4 => return self.answer(&problem.goal, Freedom::Merge),
            Freedom::Rearrange => {
                (Some(self.answer(&problem.goal, Freedom::Merge)), problem.rank.floor() + Cost::UNIT)
            }
        };
        let target = self.target;
        let mut consider = |last: Instruction| {
            let limit = best.map_or(Cost(u32::MAX), |best| best.cost);
            if limit > floor
                && let Some(cost) = self.price(problem, &last, freedom, limit)
            {
                best = Some(Answer { last, cost });
            }
        };
        match target {
            Target::X86_64V2 | Target::X86_64V3 => sse::candidates(problem, &mut consider),
            Target::Aarch64 => neon::candidates(problem, &mut consider),
        }
        best.expect("look-ups and `Or` meet any goal")
    }

    /// The cost of the best sequence that ends in `last`, if that is below `limit`.
    fn price(
        &mut self,
        problem: &Problem,
        last: &Instruction,
        freedom: Freedom,
        limit: Cost,
    ) -> Option<Cost> {
        let mut cost = last.cost;
        let operands = problem.goal.before(last)?;
        let mut open = SmallVec::<[(&Goal, Rank); 2]>::new();
        for operand in operands.iter().filter(|operand| operand.met_by().is_none()) {
            let rank = Rank::of(operand);
            if rank.registers == 0 {
                cost += if rank.zeros { Cost::ZERO_REGISTER } else { Cost::FREE };
            } else if problem.allows(rank, freedom) {
                cost += rank.floor();
                open.push((operand, rank));
            } else {
                return None;
            }
        }
        if !problem.affords(last, &open) {
            return None;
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

/// How much a goal has to merge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    registers: usize,
    zeros: bool,
}

impl Rank {
    fn of(goal: &Goal) -> Self {
        Self { registers: goal.registers().len(), zeros: goal.has_zeros() }
    }

    /// No sequence is cheaper, since an instruction merges two registers at most.
    fn floor(self) -> Cost {
        Cost::UNIT * (self.registers as u32 - 1).max(1)
    }
}

/// A goal whose registers are numbered from zero, with what the candidates are chosen by.
pub(super) struct Problem {
    pub goal: Goal,
    /// How many registers it reads.
    pub registers: usize,
    /// The size in bytes of the widest lanes that it moves whole.
    pub grain: usize,
    rank: Rank,
}

impl Problem {
    fn new(goal: Goal) -> Self {
        let rank = Rank::of(&goal);
        Self { goal, registers: rank.registers, grain: goal.grain(), rank }
    }

    /// Whether an operand of this rank is worth a search. Many registers are merged as a balanced
    /// tree, which keeps both the search and the sequence's latency short.
    fn allows(&self, operand: Rank, freedom: Freedom) -> bool {
        match freedom {
            _ if self.registers > 4 => operand.registers <= self.registers.div_ceil(2),
            Freedom::Merge => operand < self.rank,
            Freedom::Rearrange => operand <= self.rank,
        }
    }

    /// Whether it has so few lanes that all sequences can be tried.
    fn is_small(&self) -> bool {
        self.grain >= 4
    }

    /// Whether to search for these operands of `last`. With many lanes, only a constant mask is
    /// likely to rearrange several registers well, and no register is read through both operands.
    fn affords(&self, last: &Instruction, operands: &[(&Goal, Rank)]) -> bool {
        let registers: usize = operands.iter().map(|(_, rank)| rank.registers).sum();
        let rearranges = operands.iter().any(|&(_, rank)| rank.registers == self.registers);
        self.is_small()
            || registers <= self.registers && (!rearranges || registers <= 2 || last.cost > Cost::UNIT)
    }

    /// Ways to share the registers, and the zeros, between two operands: what the second supplies.
    pub fn partitions(&self) -> impl Iterator<Item = Positions> + '_ {
        let supplied =
            |from: usize, to: usize| self.goal.positions(|byte| (from..to).contains(&byte.register()));
        let halves = (self.registers > 1).then(|| supplied(self.registers.div_ceil(2), self.registers));
        let singles = (0..self.registers).filter(|_| matches!(self.registers, 3 | 4));
        let zeros = self.rank.zeros.then(|| self.goal.positions(|byte| byte == Byte::ZERO));
        halves.into_iter().chain(singles.map(move |register| supplied(register, register + 1))).chain(zeros)
    }

    /// The bytes of an instruction that finds each byte at the offset that `place` gives.
    pub fn gather(&self, place: impl Fn(usize, Byte) -> usize) -> [u8; BYTES] {
        std::array::from_fn(|at| match self.goal.0[at] {
            Byte::ANY => at as u8,
            Byte::ZERO => Instruction::ZERO,
            byte => place(at, byte) as u8,
        })
    }

    /// A shuffle by any mask, which takes `second` from `b`. An operand that stands for one register
    /// is that register; any other has its bytes where the result needs them.
    pub fn any_shuffle(&self, second: Positions, cost: Cost) -> Option<Instruction> {
        let alone = [false, true].map(|side| {
            let mut reads = self.goal.reads().filter(|&(at, _)| second.contains(at) == side);
            reads.next().is_some_and(|(_, first)| reads.all(|(_, byte)| byte.register() == first.register()))
        });
        let bytes = self.gather(|at, byte| {
            let side = usize::from(second.contains(at));
            side * BYTES + if alone[side] { byte.offset() } else { at }
        });
        (!self.rank.zeros).then_some(Instruction { opcode: Opcode::Shuffle, bytes, cost })
    }
}

/// An instruction that keeps every byte in its place, and takes `second` from `b`.
pub(super) fn blend(opcode: Opcode, second: Positions, cost: Cost) -> Instruction {
    Instruction {
        cost,
        ..Instruction::new(opcode, 1, |at| Some(at + BYTES * usize::from(second.contains(at))))
    }
}

/// An instruction that moves the bytes of one register at will, and zeroes others.
pub(super) fn lookup(bytes: [u8; BYTES]) -> Instruction {
    let in_place = (0..).zip(bytes).all(|(at, from)| from == at || from == Instruction::ZERO);
    Instruction::with_constant(if in_place { Opcode::And } else { Opcode::Lookup }, bytes)
}
