//! What the interpreter asks of a domain.

use std::sync::Arc;

use crate::ir::{
    Align, Flags, Global, Lane, Op, Opaque, Operation, Promise, Scalar, Symbol, Type, ValueData,
};

/// Why a run ends before it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Stop {
    /// Undefined behaviour, and what it is.
    Undefined(&'static str),
    /// Something that the domain gives no meaning to.
    Unmodelled(Symbol),
    /// The run has used up its steps.
    OutOfFuel,
}

/// A range of memory that is read or written.
#[derive(Clone, Copy)]
pub(in crate::check) struct Access<L> {
    pub pointer: L,
    pub size: usize,
    pub align: Align,
    /// The type that the bytes are taken for, or void if they are only copied.
    pub ty: Type,
}

/// Where a [`Promise`] is made.
pub(in crate::check) struct Site<'a, L> {
    /// The instruction that makes it, unless the header does.
    pub op: Option<&'a Op>,
    /// The pointers that it is about.
    pub pointers: &'a [L],
    /// How many bytes the instruction reaches through each, if that is fixed.
    pub size: Option<u64>,
}

/// What a lane is, and the steps that instructions are made of.
pub(in crate::check) trait Domain {
    type Lane: Copy;

    /// Notes that the steps from here on are those of another instruction.
    fn next_instruction(&mut self) {}

    fn constant(&mut self, lane: Lane, ty: Scalar) -> Self::Lane;
    fn global(&mut self, global: &Arc<Global>) -> Result<Self::Lane, Stop>;
    fn opaque_constant(&mut self, spelling: &str, ty: Scalar) -> Result<Self::Lane, Stop>;
    /// The bits of `lane`, if they are certain and it is not poison.
    fn known(&self, lane: Self::Lane) -> Option<u128>;

    fn apply(&mut self, operation: Operation, args: &[Self::Lane]) -> Result<Self::Lane, Stop>;
    /// Puts lanes that may be combined in any order into the order that suits the domain.
    fn reorder(&self, _lanes: &mut [Self::Lane]) {}
    /// `width` bits of `lane`, from bit `start` up.
    fn slice(&mut self, lane: Self::Lane, start: u32, width: u32) -> Self::Lane;
    /// Lanes with their widths, joined from the lowest up. Poison in any spreads to the whole.
    fn concat(&mut self, parts: &[(Self::Lane, u32)]) -> Self::Lane;

    /// `lane`, or poison unless `condition` holds.
    fn guard(&mut self, lane: Self::Lane, condition: Self::Lane) -> Self::Lane;
    /// Makes it undefined behaviour, called `fault`, for `lane` to be poison or undef.
    fn require(&mut self, lane: Self::Lane, fault: &'static str) -> Result<(), Stop>;

    /// Makes it undefined behaviour unless `size` bytes at `pointer` can be read.
    fn dereference(&mut self, pointer: Self::Lane, size: u64) -> Result<(), Stop>;
    /// Notes a promise that is not modelled.
    fn promise(&mut self, promise: &Promise, site: Site<Self::Lane>);
    /// `lane`, as an instruction gives it that has this promise of [`crate::ir::Risks::ROUNDS`].
    fn rounded(&mut self, lane: Self::Lane, _: &Promise) -> Self::Lane {
        lane
    }

    /// The value of a lane that gives the size of an access, if the domain can follow such an access.
    fn size(&mut self, lane: Self::Lane) -> Result<Option<u64>, Stop>;

    /// One step of a `getelementptr` with these flags.
    fn offset(&mut self, pointer: Self::Lane, bytes: Self::Lane, flags: Flags) -> Self::Lane;
    /// `pointer`, or poison unless it is aligned.
    fn aligned(&mut self, pointer: Self::Lane, align: Align) -> Self::Lane;
    fn alloca(&mut self, inst: &ValueData, size: u64, align: Align) -> Result<Self::Lane, Stop>;
    /// Appends the bytes at `access` to `bytes`.
    fn load(&mut self, access: Access<Self::Lane>, bytes: &mut Vec<Self::Lane>) -> Result<(), Stop>;
    fn store(&mut self, access: Access<Self::Lane>, bytes: &[Self::Lane]) -> Result<(), Stop>;

    /// One lane of a call that is not modelled, but is known to be pure and lanewise.
    fn opaque_lane(&mut self, opaque: &Opaque, args: &[Self::Lane], ty: Scalar) -> Result<Self::Lane, Stop>;

    /// Runs an instruction that is not modelled on the lanes of all its operands.
    fn opaque(
        &mut self,
        opaque: &Opaque,
        args: &[(Self::Lane, Scalar)],
        result: Type,
    ) -> Result<Vec<Self::Lane>, Stop>;
}
