//! What a load or store touches, as far as is needed to tell two of them apart.

use cranelift_codegen::ir::{MemFlagsData, Value};

use crate::ir;

/// A range of bytes in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub region: Region,
    pub base: Value,
    pub offset: i32,
    pub size: u32,
    /// Whether the address is a multiple of the size, which SSE asks of a memory operand.
    pub aligned: bool,
}

/// What a pointer is derived from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Region {
    /// Anything.
    #[default]
    Unknown,
    /// A plain parameter, which the two of a packed call are too.
    Shared,
    /// A stack slot or a `noalias` parameter.
    Private(ir::Value),

    /// The stack slots through which a vector is read at a variable index.
    Scratch,
}

impl Access {
    pub fn is_same(&self, other: &Self) -> bool {
        (self.base, self.offset, self.size) == (other.base, other.offset, other.size)
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        let starts_before_end =
            |a: &Self, b: &Self| i64::from(a.offset) < i64::from(b.offset) + i64::from(b.size);
        if self.base == other.base {
            return starts_before_end(self, other) && starts_before_end(other, self);
        }
        self.region == other.region || self.region == Region::Unknown || other.region == Region::Unknown
    }

    pub fn flags(&self) -> MemFlagsData {
        if self.aligned { MemFlagsData::trusted() } else { MemFlagsData::new().with_notrap() }
    }
}
