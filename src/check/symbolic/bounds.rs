//! The hazards of pointers: leaving their object, outliving it, and lacking an alignment.

use super::domain::{Side, Symbolic};
use super::hazard::Hazard;
use super::sets::Set;
use super::term::{Head, Term};
use crate::ir::{Align, Flags, Risks};

impl Symbolic<'_, '_> {
    /// Makes the run undefined unless `size` bytes at `pointer` can be read.
    pub fn require_bytes(&mut self, pointer: Term, size: u64) {
        let (base, offset) = self.context.terms.split(pointer);
        for offset in [offset, offset.wrapping_add_unsigned(size)] {
            let beyond = self.beyond(base, offset);
            self.forbid(beyond);
        }
        let is_marked =
            self.context.heeds(Risks::OUTLIVES) && matches!(self.context.terms[base].head, Head::Alloca(_));
        if is_marked || self.extent(base).is_none() {
            let (rank, epoch) = if self.context.may_free { (self.rank, self.epoch) } else { (0, 0) };
            let now = self.sure(Head::Memory(rank, epoch), 0).value;
            self.undefined = self.context.hazards.or(self.undefined, Hazard::Freed(base, now));
        }
    }

    /// How many bytes from `base` can be read throughout the call, if any.
    fn extent(&self, base: Term) -> Option<u64> {
        let size = match &self.context.terms[base].head {
            Head::Alloca(slot) => Some(slot.size),
            Head::Global(global) => global.size,
            _ => self
                .context
                .attributes(base)
                .map(|[promised, _]| promised.dereferenceable.max(promised.byval.unwrap_or(0))),
        };
        size.filter(|&size| size > 0)
    }

    fn beyond(&mut self, base: Term, offset: i64) -> Set {
        let (extent, hazards) = (self.extent(base), &mut self.context.hazards);
        match extent {
            Some(size) if u64::try_from(offset).is_ok_and(|offset| offset <= size) => Set::EMPTY,
            // The start is never beyond, but listing it shows that nothing up to `offset` is either.
            Some(_) if self.side == Side::Source => {
                let start = hazards.of(Hazard::Beyond(base, 0));
                hazards.or(start, Hazard::Beyond(base, offset))
            }
            _ => hazards.of(Hazard::Beyond(base, offset)),
        }
    }

    /// When a step of `getelementptr` breaks its flags.
    pub fn strays(&mut self, pointer: Term, bytes: Term, mut flags: Flags) -> Set {
        let (base, offset) = self.context.terms.split(pointer);
        flags.set(Flags::NUSW, flags.intersects(Flags::INBOUNDS | Flags::NUSW));
        let mut set = Set::EMPTY;
        match self.context.terms.constant(bytes).map(|bits| bits as i64) {
            Some(0) => return Set::EMPTY,
            // No object wraps around, so within one only a step back can break a flag.
            Some(bytes) if flags.contains(Flags::INBOUNDS) && offset.checked_add(bytes).is_some() => {
                let (from, to) = (self.beyond(base, offset), self.beyond(base, offset + bytes));
                set = self.context.hazards.either(from, to);
                flags &= if bytes < 0 { Flags::NUW } else { Flags::empty() };
            }
            _ => {}
        }
        flags.iter().fold(set, |set, flag| self.context.hazards.or(set, Hazard::Strays(pointer, bytes, flag)))
    }

    /// When `pointer` lacks `align`, or any lesser alignment.
    pub fn misaligned(&mut self, pointer: Term, align: Align) -> Set {
        let (base, offset) = self.context.terms.split(pointer);
        let given = match &self.context.terms[base].head {
            Head::Alloca(slot) => slot.align.at(offset),
            Head::Global(global) => global.align.at(offset),
            _ => Align::BYTE,
        };
        let needed =
            (given.bytes().ilog2() + 1..=align.bytes().ilog2()).filter_map(|log| Align::new(1 << log));
        needed.fold(Set::EMPTY, |set, align| {
            self.context.hazards.or(set, Hazard::Misaligned(base, offset as u64 % align.bytes(), align))
        })
    }
}
