//! One goal under search: which last instructions are worth trying, and those made to measure for it.

use smallvec::SmallVec;

use super::Cost;
use super::goal::{Byte, Goal, Positions};
use super::instruction::{BYTES, Instruction, Opcode};

/// What the last instruction may do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Freedom {
    /// Its operands must be simpler than its result.
    Merge,
    /// An operand may read as many registers as the result does.
    Rearrange,
}

/// How much a goal has to merge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub registers: usize,
    pub zeros: bool,
}

impl Rank {
    pub fn of(goal: &Goal) -> Self {
        Self { registers: goal.registers().count(), zeros: goal.has_zeros() }
    }

    /// No sequence is cheaper, since an instruction merges two registers at most.
    pub fn floor(self) -> Cost {
        Cost::UNIT * (self.registers as u32 - 1).max(1)
    }
}

/// A goal whose registers are numbered from zero, with what the candidates are chosen by.
pub(super) struct Problem {
    pub goal: Goal,
    pub rank: Rank,
    /// The size in bytes of the widest lanes that it moves whole.
    pub grain: usize,
    /// For each register, a one in each byte that is read from it.
    readers: SmallVec<[u128; 4]>,
    /// In each byte that is read, its offset in its register.
    offsets: u128,
}

impl Problem {
    pub fn new(goal: Goal, registers: usize) -> Self {
        let bytes_of = |register| goal.0.map(|byte| u8::from(byte.register() == register));
        Self {
            goal,
            rank: Rank { registers, zeros: goal.has_zeros() },
            grain: goal.grain(),
            readers: (0..registers).map(|register| u128::from_le_bytes(bytes_of(register))).collect(),
            offsets: u128::from_le_bytes(goal.0.map(|byte| byte.offset() as u8)),
        }
    }

    /// Whether it has so few lanes that all sequences can be tried.
    pub fn is_small(&self) -> bool {
        self.grain >= 4
    }

    /// Whether it has so many lanes and registers that the first simple merge must do.
    pub fn is_large(&self) -> bool {
        !self.is_small() && self.rank.registers > 4
    }

    /// A quick test, on all bytes at once, that most candidates fail. One register takes one
    /// instruction, which must find each byte where it is. In a merge each operand spares a register.
    /// Unless the problem is small, the operands share out the registers evenly, which keeps both the
    /// search and the latency short.
    pub fn is_promising(&self, last: &Instruction, freedom: Freedom) -> bool {
        let bytes = u128::from_le_bytes(last.bytes);
        if let [read] = self.readers[..] {
            // The operand does not matter, since both are that register.
            const OFFSET_OR_ZERO: u128 = (BYTES as u128 - 1) | Instruction::ZERO as u128;
            return (bytes ^ self.offsets) & (read * OFFSET_OR_ZERO) == 0;
        }
        // How many registers come only through `a`, and how many only through `b`.
        let mut sides = [0usize; 2];
        for &read in &self.readers {
            let second = bytes >> BYTES.ilog2() & read;
            sides[0] += usize::from(second == 0);
            sides[1] += usize::from(second == read);
        }
        if self.is_small() {
            return freedom == Freedom::Rearrange || self.rank.zeros || !sides.contains(&0);
        }
        sides[0] + sides[1] == self.rank.registers
            && (sides[0].abs_diff(sides[1]) <= 1 || self.rank.registers <= 4 && sides.contains(&0))
    }

    /// No sequence that ends in `last` is cheaper. Like [`Self::is_promising`], it looks at all bytes at once.
    pub fn floor(&self, last: &Instruction) -> Cost {
        let bytes = u128::from_le_bytes(last.bytes);
        let operand = |side: u128| {
            let supplied = self.readers.iter().map(|&read| read & side).filter(|&read| read != 0);
            let (registers, read) = supplied.fold((0, 0), |(count, all), read| (count + 1, all | read));
            let moves = (bytes ^ self.offsets) & (read * (BYTES as u128 - 1)) != 0;
            Cost::UNIT * if registers > 1 { registers - 1 } else { u32::from(moves) }
        };
        let second = bytes >> BYTES.ilog2();
        last.cost + operand(!second) + operand(second)
    }

    /// Whether an operand of `last` with this rank is worth a search.
    pub fn allows(&self, last: &Instruction, operand: Rank, freedom: Freedom) -> bool {
        match freedom {
            Freedom::Merge => operand < self.rank,
            // Only a constant mask is likely to put many lanes of several registers in order.
            Freedom::Rearrange => {
                operand <= self.rank
                    && (self.is_small() || self.rank.registers == 2 || last.cost > Cost::UNIT)
            }
        }
    }

    /// Ways to share the registers, and the zeros, between two operands: what the second supplies.
    pub fn partitions(&self) -> impl Iterator<Item = Positions> + '_ {
        let supplied =
            |from: usize, to: usize| self.goal.positions(|byte| (from..to).contains(&byte.register()));
        let halves =
            (self.rank.registers > 1).then(|| supplied(self.rank.registers.div_ceil(2), self.rank.registers));
        let singles = (0..self.rank.registers).filter(|_| matches!(self.rank.registers, 3 | 4));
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
