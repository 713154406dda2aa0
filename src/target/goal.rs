//! What a register must hold, byte by byte, and what that demands of an instruction's operands.

use super::instruction::{BYTES, Instruction, Opcode};

/// One byte of a numbered register, or zero, or any byte at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Byte(u32);

impl Byte {
    pub const ANY: Self = Self(u32::MAX);
    /// In a register of its own, below that of `ANY`.
    pub const ZERO: Self = Self(u32::MAX - BYTES as u32);

    pub fn new(register: usize, offset: usize) -> Self {
        Self((register * BYTES + offset) as u32)
    }

    /// Whether this must be read from a register.
    pub fn is_read(self) -> bool {
        self.0 < Self::ZERO.0
    }

    /// Its register. Zeros count as one more register.
    pub fn register(self) -> usize {
        self.0 as usize / BYTES
    }

    /// Unlike a comparison of [`Self::register`]s, this takes four bytes to a vector instruction.
    fn shares_register(self, other: Self) -> bool {
        self.0 / BYTES as u32 == other.0 / BYTES as u32
    }

    pub fn offset(self) -> usize {
        self.0 as usize % BYTES
    }
}

/// A set of a register's byte positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Positions(pub u16);

impl Positions {
    pub fn contains(self, at: usize) -> bool {
        self.0 >> at & 1 == 1
    }
}

/// The contents wanted of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Goal(pub [Byte; BYTES]);

impl Goal {
    pub const ANY: Self = Self([Byte::ANY; BYTES]);

    /// The bytes that are read from registers, with their positions.
    pub fn reads(&self) -> impl Iterator<Item = (usize, Byte)> + '_ {
        self.0.iter().copied().enumerate().filter(|(_, byte)| byte.is_read())
    }

    /// The positions of the bytes that satisfy `test`.
    pub fn positions(&self, test: impl Fn(Byte) -> bool) -> Positions {
        Positions((0..BYTES).fold(0, |set, at| set | u16::from(test(self.0[at])) << at))
    }

    pub fn has_zeros(&self) -> bool {
        self.0.contains(&Byte::ZERO)
    }

    /// The registers that it reads, in the order of their first use.
    pub fn registers(&self) -> impl Iterator<Item = usize> {
        let mut open = self.positions(Byte::is_read).0;
        std::iter::from_fn(move || {
            let first = self.0.get(open.trailing_zeros() as usize)?;
            open &= !self.positions(|byte| byte.shares_register(*first)).0;
            Some(first.register())
        })
    }

    /// The register that meets the goal as it is.
    pub fn met_by(&self) -> Option<usize> {
        let register = self.reads().next()?.1.register();
        // Without branches, this compiles to a few vector instructions.
        let in_place = |at: usize| (self.0[at] == Byte::ANY) | (self.0[at] == Byte::new(register, at));
        (0..BYTES).fold(true, |all, at| all & in_place(at)).then_some(register)
    }

    /// The same goal with its registers numbered from zero by first use, and how many they are.
    pub fn renumbered(&self) -> (Self, usize) {
        let (mut goal, mut count) = (*self, 0);
        for register in self.registers() {
            for (new, old) in goal.0.iter_mut().zip(self.0) {
                *new = if old.register() == register { Byte::new(count, old.offset()) } else { *new };
            }
            count += 1;
        }
        (goal, count)
    }

    /// The lane of `size` bytes at `index`, as its first byte, if it is moved whole.
    pub fn lane(&self, size: usize, index: usize) -> Option<Byte> {
        let mut first = Byte::ANY;
        for (within, &byte) in self.0[index * size..][..size].iter().enumerate() {
            let start = match byte {
                Byte::ANY => continue,
                Byte::ZERO => byte,
                _ if byte.offset() & (size - 1) == within => Byte(byte.0 - within as u32),
                _ => return None,
            };
            if first != Byte::ANY && first != start {
                return None;
            }
            first = start;
        }
        Some(first)
    }

    /// The size in bytes of the widest lanes, up to 8, that it moves whole.
    pub fn grain(&self) -> usize {
        let whole = |size: usize| (0..BYTES / size).all(|index| self.lane(size, index).is_some());
        [8, 4, 2].into_iter().find(|&size| whole(size)).unwrap_or(1)
    }

    /// What the operands of `instruction` must hold for its result to meet the goal.
    pub fn before(&self, instruction: &Instruction) -> Option<[Self; 2]> {
        let mut slots = [Byte::ANY; 2 * BYTES];
        let mut demand = |from: usize, byte: Byte| {
            let earlier = std::mem::replace(&mut slots[from % (2 * BYTES)], byte);
            (earlier == Byte::ANY || earlier == byte).then_some(())
        };
        let wanted = || self.0.into_iter().zip(instruction.bytes).filter(|&(byte, _)| byte != Byte::ANY);
        for (byte, from) in wanted() {
            if from == Instruction::ZERO {
                (byte == Byte::ZERO).then_some(())
            } else {
                demand(from.into(), byte)
            }?;
        }
        if instruction.opcode != Opcode::Shuffle {
            for (_, from) in wanted().filter(|&(_, from)| from != Instruction::ZERO) {
                instruction.zeros_for(from.into()).try_for_each(|other| demand(other, Byte::ZERO))?;
            }
        }
        Some([0, BYTES].map(|start| Self(std::array::from_fn(|at| slots[start + at]))))
    }

    /// What `instruction` makes of operands that hold these bytes. `ANY` stands for an unknown byte.
    pub fn after(instruction: &Instruction, operands: [&Self; 2]) -> Self {
        let byte = |from: usize| operands[from / BYTES].0[from % BYTES];
        Self(instruction.bytes.map(|from| {
            if from == Instruction::ZERO {
                return Byte::ZERO;
            }
            let from = usize::from(from);
            let exact = instruction.zeros_for(from).all(|other| byte(other) == Byte::ZERO);
            if exact { byte(from) } else { Byte::ANY }
        }))
    }
}
