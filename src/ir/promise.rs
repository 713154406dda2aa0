//! The promises that lanefold does not model, such as `!tbaa`, `nounwind` or the end of a lifetime.
//!
//! All that is known of one is how to tell it from another, and what a run must do to break it.

use super::Symbol;

/// An attribute, a metadata attachment or a marker whose breach is undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Promise {
    /// Its keyword.
    pub name: Symbol,
    /// A digest of its text and of the metadata that it names. Equal digests promise the same.
    pub digest: u64,
    /// The parameter or the argument that it is about, if it is about one.
    pub position: Option<u32>,
    /// How many bytes from that pointer it speaks of, if it says.
    pub extent: u32,
    /// What may break it. A run that returns, calls nothing and does none of this has kept it.
    pub risks: Risks,
}

bitflags::bitflags! {
    /// What a run may do to break a [`Promise`]. If that is about a pointer, only its object counts.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Risks: u16 {
        /// Reading what an argument points to.
        const READS_ARGUMENT = 1 << 0;
        /// Writing what an argument points to.
        const WRITES_ARGUMENT = 1 << 1;
        /// Reading other memory that the caller may change.
        const READS_OTHER = 1 << 2;
        /// Writing other memory that the caller can see.
        const WRITES_OTHER = 1 << 3;
        /// Showing an address to the caller.
        const ESCAPES = 1 << 4;
        /// Writing a byte that is also reached under other promises.
        const ALIASES = 1 << 5;
        /// Reaching memory in another round of an alias scope. It comes with `ALIASES`, except on the marker.
        const SCOPE = 1 << 6;
        /// Copying between ranges that overlap in part.
        const OVERLAPS = 1 << 7;
        /// Using an object, or what it held, on both sides of this marker.
        const OUTLIVES = 1 << 8;
        /// Using an object after this marker. It comes with `OUTLIVES`.
        const FOLLOWS = 1 << 9;
        /// Relying on the exact result of this instruction.
        const ROUNDS = 1 << 10;
        /// Letting a callee reach the function's stack.
        const STACK = 1 << 11;
        /// Leaving a byte of the extent unwritten.
        const SKIPS = 1 << 12;
        /// Anything.
        const ALWAYS = 1 << 13;

        /// Any read that the caller could notice.
        const READS = Self::READS_ARGUMENT.bits() | Self::READS_OTHER.bits();
        /// Any write that the caller could notice.
        const WRITES = Self::WRITES_ARGUMENT.bits() | Self::WRITES_OTHER.bits();
    }
}
