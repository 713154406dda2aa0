//! Terms: the bits of a lane as an expression over unknowns. Equal terms are one value.
//!
//! A term has bits even where its lane is poison. When that is so is kept apart, as hazards.

use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::sets::Set;
use crate::ir::{Align, Global, LaneOp, Operation, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);

pub(super) type Operands = SmallVec<[Term; 4]>;

/// The position of a block in reverse postorder, which pairs the blocks of the two functions.
pub(super) type Rank = u32;

/// An unknown that belongs to a block stands for its value when that block last ran.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Bits(u128),
    /// Bits that are chosen anew by each operation that uses them.
    Undef,
    /// The argument lane with this number.
    Argument(u32),
    Global(Arc<Global>),
    /// An opaque constant.
    Spelled(Symbol),
    Alloca(Arc<StackSlot>),
    /// The lanes of a loop's `phi`s in the class with this number.
    Phi(Rank, u32),
    /// Whether the first block was entered from the second.
    Edge(Rank, Rank),
    /// All memory, after this many opaque instructions of a block.
    Memory(Rank, u32),
    /// Of the opaque instruction with this number in a block, this lane of the result.
    Result(Rank, u32, u32),
    /// What the target has made of undef.
    Whim(Rank, u32),
    /// What the target has made of poison, or `[operand]` with `freeze`.
    Frozen(Rank, u32),
    /// A choice of the source that is not yet made, with its `[operand]` if it is a `freeze`.
    Open(u32),
    /// `[term]` What the use with this number sees of a term that may come from undef.
    Reuse(u32),
    /// `[operands...]`
    Apply(Operation),
    /// `[operands...]` One lane of the lanewise opaque call, or of the `!fpmath`, with this digest.
    Call(u128),
    /// `[operand, count, ...]` An operation on any number of operands, each taken that often.
    Many(LaneOp),
    /// `[whole]` The bits from this one up.
    Slice(u32),
    /// `[parts...]` From the lowest up.
    Concat,
    /// `[root, bytes]` A pointer plus an amount that is not constant.
    Indexed,
    /// `[base]` A pointer plus this many bytes.
    Offset(i64),
    /// `[memory, base]` The byte at this offset.
    Load(i64),
    /// Memory after this set of writes, each of which names the memory that it changes.
    Written(Rank, Set),
    /// `[memories...]` The memory whose regions these describe.
    Regions,
}

/// What tells a stack slot from the others, even if some are removed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct StackSlot {
    pub name: Option<SmolStr>,
    pub size: u64,
    pub align: Align,
    /// How many before it are alike in all that.
    pub number: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub head: Head,
    pub args: Operands,
    pub width: u32,
}

/// What follows from a term's parts.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// A hash that takes all choices for the same. Terms that may match have equal shapes.
    pub shape: u64,
    /// The last block whose unknowns it uses.
    pub rank: Rank,
    /// Whether it may come from undef, so that two uses of it need not agree.
    pub fickle: bool,
    /// Whether it is computed from an undef of the target's.
    pub whimsical: bool,
    /// Whether it uses a choice that is not yet made.
    pub open: bool,
}

/// How far terms are normalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// By local rules alone, which is enough for most folds.
    Plain,
    /// Operations that combine in any order are also flattened, and bitwise ones are cut into
    /// pieces of this many bits.
    Thorough(u32),
}

pub(super) struct Terms {
    pub form: Form,
    nodes: IndexSet<Node, FxBuildHasher>,
    traits: Vec<Traits>,
    /// The number of terms and of their operands.
    pub size: usize,
}

impl Terms {
    pub fn new(form: Form, capacity: usize) -> Self {
        let nodes = IndexSet::with_capacity_and_hasher(capacity, FxBuildHasher);
        Self { form, nodes, traits: Vec::with_capacity(capacity), size: 0 }
    }

    /// The term of exactly this form.
    pub fn make(&mut self, head: Head, args: &[Term], width: u32) -> Term {
        let (index, new) = self.nodes.insert_full(Node { head, args: args.into(), width });
        if new {
            self.traits.push(self.derive(&self.nodes[index]));
            self.size += 1 + args.len();
        }
        Term(index as u32)
    }

    pub fn bits(&mut self, bits: u128, width: u32) -> Term {
        self.make(Head::Bits(bits & !u128::MAX.unbounded_shl(width)), &[], width)
    }

    pub fn constant(&self, term: Term) -> Option<u128> {
        match self[term].head {
            Head::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn traits(&self, term: Term) -> Traits {
        self.traits[term.0 as usize]
    }

    /// The order of operands that commute. Constants come last, and choices barely disturb it.
    pub fn order(&self, term: Term) -> impl Ord + use<> {
        (self.constant(term).is_some(), self.traits(term).shape, term)
    }

    /// The shape of every undef and every choice.
    pub const WILD: u64 = 0;

    fn derive(&self, Node { head, args, width }: &Node) -> Traits {
        let mut traits = Traits::default();
        for part in args.iter().map(|&arg| self.traits(arg)) {
            traits.shape = FxBuildHasher.hash_one((traits.shape, part.shape, 1));
            traits.rank = traits.rank.max(part.rank);
            traits.fickle |= part.fickle;
            traits.open |= part.open;
            traits.whimsical |= part.whimsical;
        }
        traits.shape = match *head {
            Head::Undef | Head::Whim(..) | Head::Frozen(..) | Head::Open(_) if args.is_empty() => Self::WILD,
            Head::Frozen(..) | Head::Open(_) | Head::Reuse(_) => traits.shape,
            Head::Written(..) => 1,
            Head::Apply(operation) => FxBuildHasher.hash_one((traits.shape, operation.op, width)),
            _ => FxBuildHasher.hash_one((traits.shape, head, width)),
        };
        // A loop or a store may carry undef to wherever it is read, and what is opaque may give it.
        (traits.rank, traits.fickle) = match *head {
            Head::Undef | Head::Spelled(_) => (0, true),
            Head::Memory(0, 0) => (0, false),
            Head::Phi(rank, _)
            | Head::Whim(rank, _)
            | Head::Memory(rank, _)
            | Head::Written(rank, _)
            | Head::Result(rank, ..) => (rank, true),
            Head::Edge(rank, _) | Head::Frozen(rank, _) => (rank, false),
            Head::Open(_) => (traits.rank, false),
            _ => (traits.rank, traits.fickle),
        };
        traits.whimsical = traits.fickle && (traits.whimsical || matches!(head, Head::Whim(..)));
        traits.open |= matches!(head, Head::Open(_));
        traits
    }
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }
}
