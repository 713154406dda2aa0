//! An input: the arguments of a call, and the buffers that they point into.
//!
//! Addresses are made up, and far apart, so that a run is the same on every machine.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::ir::{Align, Global, Lane, Scalar, Type};

/// The distance between the addresses of two buffers, as a power of two.
const SPACING: u32 = 32;

/// How far from its origin a buffer may reach.
const REACH: i64 = 1 << 20;

/// The alignment of every buffer, which is that of the widest vector register.
pub(super) const ALIGN: i64 = 64;

/// The fewest bytes between two buffers in native memory. Vectorised loops test for less at run time.
pub(super) const GAP: usize = 1024;

/// What stands where nothing else was chosen. It is no number that a function is likely to write.
pub(super) const FILLER: u8 = 0xa5;

#[derive(Clone, Debug, Default)]
pub(super) struct Input {
    /// The lanes of all arguments. None is undef.
    pub arguments: Vec<Lane>,
    pub buffers: Vec<Buffer>,
    /// Decides what the calls to declared functions return.
    pub salt: u64,
}

/// One allocated object. Its offsets count from an origin, which need not be its first byte.
#[derive(Clone, Debug)]
pub(super) struct Buffer {
    /// The offset of the first byte.
    pub start: i64,
    pub bytes: VecDeque<Byte>,
    /// The alignment of the origin, beyond [`ALIGN`].
    pub align: Align,
    /// What it holds, going by the first access.
    pub element: Option<Scalar>,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// It is as large as the source needs it to be.
    Elastic,
    /// The user gave its size.
    Fixed,
    /// It is a `byval` copy, so the caller sees no write to it.
    Private,
    Global(Arc<Global>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Byte {
    /// The source has not read it, and it holds [`FILLER`].
    Unset,
    Bits(u8),
    /// The byte at `index` of a pointer to the origin of `buffer`.
    Address {
        buffer: u16,
        index: u8,
    },
    Poison,
}

/// The address of the origin of the object with this number.
pub(super) fn origin(object: usize) -> u64 {
    (object as u64 + 1) << SPACING
}

/// The object nearest to `address`, and the offset from its origin.
pub(super) fn locate(address: u128) -> Option<(usize, i64)> {
    let object = ((address as u64).checked_add(1 << (SPACING - 1))? >> SPACING).checked_sub(1)? as usize;
    Some((object, (address as u64).wrapping_sub(origin(object)) as i64))
}

impl Input {
    /// Adds a buffer, and gives the address of its origin.
    pub fn add(&mut self, buffer: Buffer) -> u64 {
        self.buffers.push(buffer);
        origin(self.buffers.len() - 1)
    }

    /// The buffer that `pointer` points into, and the offset from its origin.
    pub fn pointee(&self, pointer: Lane) -> Option<(usize, i64)> {
        locate(pointer.bits()?).filter(|&(buffer, _)| buffer < self.buffers.len())
    }
}

impl Buffer {
    pub fn new(kind: Kind) -> Self {
        Self { start: 0, bytes: VecDeque::new(), align: Align::BYTE, element: None, kind }
    }

    pub fn extent(&self) -> Range<i64> {
        self.start..self.start + self.bytes.len() as i64
    }

    /// Grows to hold `range`, unless that is out of reach.
    pub fn cover(&mut self, range: Range<i64>) {
        if range.start < -REACH || range.end > REACH {
            return;
        }
        while self.start > range.start & -ALIGN {
            self.bytes.push_front(Byte::Unset);
            self.start -= 1;
        }
        let length = usize::try_from(range.end - self.start).unwrap_or(0);
        self.bytes.resize(length.max(self.bytes.len()), Byte::Unset);
    }

    /// The bytes of a constant global, which stand in for `bytes`.
    pub fn constant(&self) -> Option<&[u8]> {
        match &self.kind {
            Kind::Global(global) => global.contents.as_deref(),
            _ => None,
        }
    }

    pub fn get(&self, offset: i64) -> Byte {
        let index = offset.wrapping_sub(self.start) as usize;
        let byte = match self.constant() {
            Some(contents) => contents.get(index).map(|&bits| Byte::Bits(bits)),
            None => self.bytes.get(index).copied(),
        };
        byte.unwrap_or(Byte::Unset)
    }

    /// The lane of type `ty` at `offset`.
    pub fn lane(&self, offset: i64, ty: Scalar) -> Lane {
        let mut bytes = (offset..offset + i64::from(ty.bits() / 8)).rev().map(|offset| self.get(offset));
        let bits = bytes
            .try_fold(0, |bits, byte| (byte != Byte::Poison).then(|| bits << 8 | u128::from(byte.bits())));
        bits.map_or(Lane::Poison, Lane::Bits)
    }

    /// Puts a lane of type `ty` at `offset`, as far as it lies within the buffer.
    pub fn set(&mut self, offset: i64, ty: Scalar, lane: Lane) {
        for index in 0..ty.bits().div_ceil(8) {
            let Some(byte) = self.bytes.get_mut((offset - self.start) as usize + index as usize) else {
                return;
            };
            *byte = match (lane, lane.bits().filter(|_| ty.is_pointer()).and_then(locate)) {
                (_, Some((buffer, _))) => Byte::Address { buffer: buffer as u16, index: index as u8 },
                (Lane::Bits(bits), _) => Byte::Bits((bits >> (8 * index)) as u8),
                (Lane::Poison | Lane::Undef, _) => Byte::Poison,
            };
        }
    }

    /// Takes an access of type `ty` for a sign of what the buffer holds.
    pub fn note_access(&mut self, ty: Type) {
        if self.element.is_none() {
            self.element = ty.lanes().next().filter(|lane| lane.bits() >= 8 && lane.bits().is_power_of_two());
        }
    }

    /// The type and the offsets of the elements as which the buffer is compared and shown.
    pub fn elements(&self) -> (Scalar, impl Iterator<Item = i64> + use<>) {
        let fits = |ty: &Scalar| self.bytes.len().is_multiple_of(ty.bits() as usize / 8);
        let ty = self.element.filter(fits).unwrap_or(Scalar::I8);
        (ty, self.extent().step_by(ty.bits() as usize / 8))
    }
}

impl Byte {
    pub fn bits(self) -> u8 {
        match self {
            Self::Bits(bits) => bits,
            Self::Address { buffer, index } => origin(buffer.into()).to_le_bytes()[usize::from(index)],
            Self::Unset | Self::Poison => FILLER,
        }
    }
}
