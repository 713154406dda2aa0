//! What a value is: a parameter, a constant, or the result of an instruction.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Block, Constant, Global, Intrinsic, LaneOp, Symbol, Type};

/// How a value is made. Operands, given in brackets, are in [`super::ValueData::args`].
///
/// Every operand and result of a modelled instruction has a modelled type, except that `Phi`,
/// `Return` and `Debug` take any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The function's parameter at this position.
    Param(u32),
    /// A constant of a modelled type.
    Const(Constant),
    /// The address of a global, plus a number of bytes.
    Global(Arc<Global>, i64),
    /// Any other constant, by its spelling.
    OpaqueConst(Arc<str>),

    /// The same operation in every lane. A scalar operand beside vectors serves every lane.
    Lanewise(LaneOp),
    /// `[value]` The same bits under another type.
    Bitcast,
    /// `[a, b]` Lanes picked from `a` followed by `b`.
    Shuffle(Mask),
    /// `[vector, lane, index]`
    InsertElement,
    /// `[vector, index]`
    ExtractElement,
    /// `[aggregate, field]`
    InsertValue(Path),
    /// `[aggregate]`
    ExtractValue(Path),
    /// `[vector]`, or `[start, vector]` for `FAdd` and `FMul`: all lanes combined, first to last.
    Reduce(LaneOp),
    /// A call to an intrinsic that is defined in terms of the other operations.
    Intrinsic(Intrinsic),

    /// `[pointer]` A load that is neither volatile nor atomic.
    Load(Align),
    /// `[value, pointer]` A store that is neither volatile nor atomic.
    Store(Align),
    /// A stack slot of this many bytes, in the entry block.
    Alloca(u64, Align),
    /// `[pointer, indices...]` `getelementptr` on one pointer, over this source type.
    Gep(Type),
    /// `[to, from]` `memcpy` or `memmove` of this many bytes. The first is the second with a promise.
    MemCopy(u64),
    /// `[to, byte]` `memset` of this many bytes.
    MemSet(u64),

    /// `[condition, pointers...]` `llvm.assume`. What its `align` and `nonnull` bundles promise of the
    /// pointers is in their attributes as arguments.
    Assume,
    /// `[values...]` A call that does nothing at run time, such as `llvm.lifetime.start`. What it
    /// promises is among [`super::Function::promises`].
    Hint,
    /// `[values...]` A debug record or intrinsic. It keeps no value alive and hinders no fold.
    Debug,

    /// `[one value for each of these predecessors]`
    Phi(Box<[Block]>),
    /// An unconditional branch.
    Jump(Block),
    /// `[condition]` Goes to the first block if it holds, and else to the second.
    Branch([Block; 2]),
    /// `[value, cases...]` Goes to the block at the position of the equal case, or to the first.
    Switch(Box<[Block]>),
    /// `[value]`, or `[]` in a function without a result.
    Return,
    /// Reaching this is undefined behaviour.
    Unreachable,

    /// `[the values that it uses]` Any other instruction.
    Opaque(Arc<Opaque>),
}

/// For each lane of a shuffle's result, the operand lane that it copies; `None` gives poison.
pub type Mask = Arc<[Option<u32>]>;

/// The indices that lead to a field of a nested aggregate.
pub type Path = SmallVec<[u32; 4]>;

/// What is known of an instruction that lanefold does not model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// What to call it in a message: its opcode, or `call @name`.
    pub name: Symbol,
    /// A digest of its text without operands, labels, attribute groups and metadata. Two
    /// instructions with equal digests, operands and memory do the same.
    pub digest: u128,
    /// What it may do besides giving a result.
    pub effects: Effects,
    /// The blocks that it may go to, if it is a terminator.
    pub successors: Box<[Block]>,
    /// What it does, if it can be run all the same.
    pub routine: Option<Routine>,
    /// Whether it is a call without effects, such as `llvm.sin`, that gives each lane of a vector
    /// from that lane of its vector operands and from its scalar ones. Such a call keeps its flags,
    /// and its name and digest leave out the number of lanes.
    pub is_lanewise: bool,
}

impl Opaque {
    /// The intrinsic that a lanewise call calls, without `llvm.` and type suffixes.
    pub(crate) fn intrinsic(&self) -> Option<&'static str> {
        self.name.as_str().strip_prefix("call @llvm.").filter(|_| self.is_lanewise)
    }

    /// Whether it is lanewise and exists for every number of lanes, as those of a target do not.
    pub(crate) fn has_any_length(&self) -> bool {
        self.intrinsic().is_some_and(|name| !name.starts_with("x86."))
    }
}

/// A routine of the C library, with a size that is not constant. Folds and proofs take it for any other
/// call. Its operands are two, then the size in bytes, then `false`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// `[to, from, ..]` `memcpy` or `memmove`.
    Copy,
    /// `[to, byte, ..]` `memset`.
    Fill,
}

bitflags::bitflags! {
    /// What an instruction may do besides giving a result, and where it must stand.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u8 {
        /// It may read memory.
        const READS = 1 << 0;
        /// It may write or free memory, or synchronise with another thread.
        const WRITES = 1 << 1;
        /// It may unwind or never finish.
        const LEAVES = 1 << 2;
        /// It ends its block.
        const TERMINATES = 1 << 3;
        /// Only `phi`s may stand before it: a `phi` or an exception pad.
        const LEADS = 1 << 4;
        /// Only its return may follow it: a `musttail` call.
        const TAIL = 1 << 5;
    }
}

/// An alignment in bytes, which is a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align {
    log2: u8,
}

impl Align {
    /// No promise of alignment.
    pub const BYTE: Self = Self { log2: 0 };

    /// The alignment of `bytes` bytes, if that is a power of two.
    pub fn new(bytes: u64) -> Option<Self> {
        bytes.is_power_of_two().then(|| Self { log2: bytes.trailing_zeros() as u8 })
    }

    /// The alignment in bytes.
    pub fn bytes(self) -> u64 {
        1 << self.log2
    }

    /// The alignment of an address `offset` bytes from one with this alignment.
    pub fn at(self, offset: i64) -> Self {
        Self { log2: self.log2.min(offset.trailing_zeros() as u8) }
    }
}

impl Op {
    /// Whether this stands in a block, as opposed to a parameter or a constant.
    #[inline]
    pub fn is_instruction(&self) -> bool {
        !matches!(self, Self::Param(_) | Self::Const(_) | Self::Global(..) | Self::OpaqueConst(_))
    }

    /// What the instruction may do besides giving a result.
    #[inline]
    pub fn effects(&self) -> Effects {
        match self {
            Self::Load(_) => Effects::READS,
            Self::Store(_) | Self::MemSet(_) => Effects::WRITES,
            Self::MemCopy(_) => Effects::READS | Effects::WRITES,
            Self::Phi(_) => Effects::LEADS,
            Self::Jump(_) | Self::Branch(_) | Self::Switch(_) | Self::Return | Self::Unreachable => {
                Effects::TERMINATES
            }
            Self::Opaque(opaque) => opaque.effects,
            _ => Effects::empty(),
        }
    }

    /// Whether the instruction must stay even if nothing uses its result.
    pub fn is_pinned(&self) -> bool {
        match self {
            Self::Opaque(opaque) => !opaque.is_lanewise,
            Self::Assume | Self::Hint | Self::Debug => true,
            _ => self.effects().intersects(Effects::WRITES | Effects::TERMINATES),
        }
    }

    /// The blocks that a terminator may go to.
    #[inline]
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(block) => std::slice::from_ref(block),
            Self::Branch(blocks) => blocks,
            Self::Switch(blocks) => blocks,
            Self::Opaque(opaque) => &opaque.successors,
            _ => &[],
        }
    }

    /// The blocks that a terminator may go to, or that a `phi` is reached from.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Self::Jump(block) => std::slice::from_mut(block),
            Self::Branch(blocks) => blocks,
            Self::Phi(blocks) | Self::Switch(blocks) => blocks,
            Self::Opaque(opaque) => &mut Arc::make_mut(opaque).successors,
            _ => &mut [],
        }
    }

    /// Whether this is a lane move: a shuffle, insert or extract, or an intrinsic that only moves lanes.
    pub fn is_lane_move(&self) -> bool {
        match self {
            Self::Shuffle(_) | Self::InsertElement | Self::ExtractElement => true,
            Self::Intrinsic(intrinsic) => intrinsic.family.moves_lanes(),
            _ => false,
        }
    }
}
