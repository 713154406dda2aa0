//! Promises about a value, from parameter and return attributes or from a load's metadata.

use super::{Align, Value};

/// A place that can carry [`Attributes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// What the function returns.
    Return,
    /// A parameter, or the result of a call or a load.
    Value(Value),
    /// One argument of a call, by position.
    Argument(Value, u32),
}

/// The attributes that bear on meaning or on the calling convention.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// `noundef`: undef or poison here is undefined behaviour.
    pub noundef: bool,
    /// `nonnull`: a null pointer becomes poison.
    pub nonnull: bool,
    /// `noalias`: what is written through this pointer is reached through no other.
    pub noalias: bool,
    /// `readonly` or `readnone`: nothing is written through this pointer.
    pub readonly: bool,
    /// `returned`: the function returns this argument.
    pub returned: bool,
    /// `sret`: this pointer is where the caller wants the result.
    pub sret: bool,
    /// `byval`: the argument is a private copy of this many bytes.
    pub byval: Option<u64>,
    /// `dereferenceable`: this many bytes can be read.
    pub dereferenceable: u64,
    /// `align`: a pointer that is less aligned becomes poison.
    pub align: Align,
    /// `range`: if there are any, a lane outside all these half-open, wrapping ranges becomes poison.
    pub ranges: Vec<(u128, u128)>,
    /// `nofpclass`: a lane in one of these classes becomes poison.
    pub nofpclass: FloatClasses,
    /// `!nontemporal`: the load or the store should bypass the caches.
    pub nontemporal: bool,
    /// How C widens a small integer.
    pub extension: Option<Extension>,
}

/// How an integer fills a wider register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    /// With zeros.
    Zero,
    /// With copies of its sign.
    Sign,
}

bitflags::bitflags! {
    /// A set of IEEE classes, with the bit values of `nofpclass` and `llvm.is.fpclass`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FloatClasses: u16 {
        /// A signalling NaN.
        const SNAN = 1 << 0;
        /// A quiet NaN.
        const QNAN = 1 << 1;
        /// Negative infinity.
        const NINF = 1 << 2;
        /// A negative normal number.
        const NNORM = 1 << 3;
        /// A negative subnormal number.
        const NSUB = 1 << 4;
        /// Negative zero.
        const NZERO = 1 << 5;
        /// Positive zero.
        const PZERO = 1 << 6;
        /// A positive subnormal number.
        const PSUB = 1 << 7;
        /// A positive normal number.
        const PNORM = 1 << 8;
        /// Positive infinity.
        const PINF = 1 << 9;
    }
}
