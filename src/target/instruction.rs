//! Machine instructions that move bytes, each described by where its result's bytes come from.

use std::ops::Range;

use super::{Cost, REGISTER_BITS};

/// The bytes in a register.
pub(super) const BYTES: usize = REGISTER_BITS as usize / 8;

/// One instruction, or one fixed sequence that Cranelift emits, on the registers `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// How to ask Cranelift for it.
    pub opcode: Opcode,
    /// Where each byte of the result comes from: 0 to 15 are bytes of `a`, 16 to 31 those of `b`,
    /// and [`Self::ZERO`] is a zero.
    pub bytes: [u8; BYTES],
    /// Its price.
    pub cost: Cost,
}

/// The Cranelift operation behind an [`Instruction`]. A `width` is that of `a`'s lanes, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// `shuffle(a, b, bytes)`, spelled so that the rule that was priced matches.
    Shuffle,
    /// `x86_pshufb(a, vconst(bytes))`, or on AArch64 `swizzle(a, vconst(bytes))`.
    Lookup,
    /// `bitselect(vconst(mask), a, b)`, with [`Instruction::mask`].
    Select,
    /// `band(a, vconst(mask))`, with [`Instruction::mask`].
    And,
    /// `bor(a, b)`. Where one operand supplies a byte that matters, the other is zero.
    Or,
    /// `ishl(a, bits)`.
    ShiftLeft {
        /// 16, 32 or 64.
        width: u8,
        /// A multiple of 8.
        bits: u8,
    },
    /// `ushr(a, bits)`.
    ShiftRight {
        /// 16, 32 or 64.
        width: u8,
        /// A multiple of 8.
        bits: u8,
    },
    /// `uwiden_low(a)`.
    Widen {
        /// 8, 16 or 32.
        width: u8,
    },
    /// `unarrow(a, b)`. The upper half of each lane is zero, so nothing saturates.
    Narrow {
        /// 16 or 32.
        width: u8,
    },
    /// `insertlane(a, extractlane(b, 0), lane)` on float lanes, which stay in vector registers.
    Insert {
        /// 32 or 64.
        width: u8,
        /// The lane of `a` that is replaced.
        lane: u8,
    },
}

impl Instruction {
    /// The entry of [`Self::bytes`] for a zero. `pshufb` and `tbl` both read it so.
    pub const ZERO: u8 = 0x80;

    /// All ones in the bytes that come from `a`, and zero in the others.
    pub fn mask(&self) -> [u8; BYTES] {
        self.bytes.map(|byte| if usize::from(byte) < BYTES { 0xff } else { 0 })
    }

    /// The operands' bytes that must be zero for byte `from` to come through unchanged.
    #[inline]
    pub(super) fn zeros_for(&self, from: usize) -> Range<usize> {
        match self.opcode {
            Opcode::Or => (from ^ BYTES)..(from ^ BYTES) + 1,
            Opcode::Narrow { width } => {
                let size = usize::from(width / 8);
                let lane = from - from % size;
                lane + size / 2..lane + size
            }
            _ => 0..0,
        }
    }

    /// An instruction of unit cost on lanes of `size` bytes. `pick` gives, for each lane of the
    /// result, a lane of `a` followed by `b`, or `None` for zero.
    pub(super) fn new(opcode: Opcode, size: usize, pick: impl Fn(usize) -> Option<usize>) -> Self {
        let byte = |at: usize| pick(at / size).map_or(Self::ZERO, |lane| (lane * size + at % size) as u8);
        Self { opcode, bytes: std::array::from_fn(byte), cost: Cost::UNIT }
    }

    /// A shuffle that is one instruction.
    pub(super) fn shuffle(size: usize, pick: impl Fn(usize) -> usize) -> Self {
        Self::new(Opcode::Shuffle, size, |lane| Some(pick(lane)))
    }

    /// One that also reads a constant.
    pub(super) fn with_constant(opcode: Opcode, bytes: [u8; BYTES]) -> Self {
        Self { opcode, bytes, cost: Cost::UNIT + Cost::CONSTANT }
    }

    /// The size in bytes of the widest lanes, up to 8, that it moves whole.
    fn grain(&self) -> usize {
        let follows = |at: usize, size: usize| match self.bytes[at - at % size] {
            Self::ZERO => self.bytes[at] == Self::ZERO,
            first => {
                usize::from(first) % size == 0
                    && usize::from(self.bytes[at]) == usize::from(first) + at % size
            }
        };
        [8, 4, 2].into_iter().find(|&size| (0..BYTES).all(|at| follows(at, size))).unwrap_or(1)
    }
}

/// Instructions that take no mask, listed once for each lane size that they can serve.
pub(super) struct Repertoire([Vec<Instruction>; 4]);

impl Repertoire {
    /// Of two instructions that do equally well, the search takes the earlier.
    pub fn new(instructions: impl Iterator<Item = Instruction>) -> Self {
        let mut lists: [Vec<Instruction>; 4] = Default::default();
        for instruction in instructions {
            lists[..=instruction.grain().ilog2() as usize].iter_mut().for_each(|list| list.push(instruction));
        }
        Self(lists)
    }

    /// Those that move lanes of `size` bytes whole.
    pub fn for_lanes(&self, size: usize) -> &[Instruction] {
        &self.0[size.ilog2() as usize]
    }
}

/// The low or the high lanes of `a` and `b` in turns: `punpck` and `zip`.
pub(super) fn interleaves() -> impl Iterator<Item = Instruction> {
    [8, 4, 2, 1].into_iter().flat_map(|size| {
        let count = BYTES / size;
        [0, count / 2].map(|start| Instruction::shuffle(size, |lane| start + lane / 2 + lane % 2 * count))
    })
}

/// Sixteen consecutive bytes of `a` followed by `b`: `palignr` and `ext`.
pub(super) fn rotates() -> impl Iterator<Item = Instruction> {
    (1..BYTES).map(|start| Instruction::shuffle(1, |at| start + at))
}

/// The first lane of `b`, of `size` bytes, in place of one lane of `a`: `insertps` and `ins`.
pub(super) fn inserts(size: usize) -> impl Iterator<Item = Instruction> {
    (0..BYTES / size).map(move |to| {
        let opcode = Opcode::Insert { width: 8 * size as u8, lane: to as u8 };
        Instruction::new(opcode, size, |lane| Some(if lane == to { BYTES / size } else { lane }))
    })
}

/// Zero extensions of the low half, and shifts of each lane by whole bytes.
pub(super) fn zero_fills() -> impl Iterator<Item = Instruction> {
    let widens = [1, 2, 4].map(|size| {
        Instruction::new(Opcode::Widen { width: 8 * size as u8 }, size, |lane| {
            (lane % 2 == 0).then_some(lane / 2)
        })
    });
    let amounts = [2, 4, 8].into_iter().flat_map(|size| (1..size).map(move |by| (size, by)));
    widens.into_iter().chain(amounts.flat_map(|(size, by): (usize, usize)| {
        let (width, bits) = (8 * size as u8, 8 * by as u8);
        [
            Instruction::new(Opcode::ShiftLeft { width, bits }, 1, |at| (at % size >= by).then(|| at - by)),
            Instruction::new(Opcode::ShiftRight { width, bits }, 1, |at| {
                (at % size + by < size).then_some(at + by)
            }),
        ]
    }))
}
