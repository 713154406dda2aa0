//! Where pointers come from, and whether a run depends on the addresses that the interpreter made up.
//!
//! Native code has its buffers elsewhere, though in the same order and at least [`GAP`]
//! apart. It takes the same steps only as long as the function asks nothing else about an address.

use super::{Concrete, Datum};
use crate::check::input::{GAP, Kind};
use crate::ir::{LaneOp, Operation, Scalar};

/// What a lane has to do with an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Provenance {
    #[default]
    None,
    /// It is a pointer, or a byte of one, that may reach the object with this number.
    Pointer { object: u32, basis: Basis },
    /// It is an address in the object with this number, as an integer.
    Number(u32),
    /// It is the difference between addresses in two buffers.
    Distance,
}

/// What the parameter that a pointer is based on promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Basis {
    pub readonly: bool,
    /// The parameter's position, if it is `noalias`.
    pub noalias: Option<u16>,
}

impl Provenance {
    pub fn of(object: usize) -> Self {
        Self::Pointer { object: object as u32, basis: Basis::default() }
    }

    pub fn object(self) -> Option<usize> {
        match self {
            Self::Pointer { object, .. } | Self::Number(object) => Some(object as usize),
            Self::None | Self::Distance => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer { .. })
    }
}

/// Whether `bytes`, which lie at `offset`, hold addresses only as whole, aligned pointers. Any other
/// piece of one could be put together with the wrong rest.
pub(super) fn keeps_pointers_whole(bytes: &[Datum], offset: i64) -> bool {
    let whole =
        |word: &[Datum]| word.len() == 8 && word.iter().all(|byte| byte.provenance == word[0].provenance);
    let plain = |word: &[Datum]| word.iter().all(|byte| byte.provenance == Provenance::None);
    plain(bytes) || offset % 8 == 0 && bytes.chunks(8).all(|word| plain(word) || whole(word))
}

impl Concrete<'_> {
    /// The provenance of the result of `operation`. Notes if native code might get another result.
    pub(super) fn provenance(&mut self, operation: Operation, args: &[Datum]) -> Provenance {
        use Provenance::*;
        let is_small = |lane: Datum| Scalar::I64.signed(lane.bits).unsigned_abs() < GAP as u128;
        let known = match (operation.op, args) {
            _ if args.iter().all(|arg| arg.provenance == None) => Some(None),
            (LaneOp::PtrToInt, &[Datum { provenance: Pointer { object, .. }, .. }])
                if operation.to == Scalar::I64 =>
            {
                Some(Number(object))
            }
            (LaneOp::Sub | LaneOp::ICmp(_), &[a, b])
                if a.provenance.object().is_some() && a.provenance.object() == b.provenance.object() =>
            {
                (self.is_near(a) && self.is_near(b)).then_some(None)
            }
            (LaneOp::ICmp(_), &[lane, other] | &[other, lane]) if other.provenance == None => {
                let decided = if lane.provenance == Distance {
                    is_small(other) && self.trace.doubt(other).unsure() == 0
                } else {
                    other.bits == 0 && self.is_near(lane)
                };
                decided.then_some(None)
            }
            (op @ (LaneOp::Sub | LaneOp::ICmp(_)), &[a, b]) => {
                self.trace.needs_gaps = true;
                (self.is_placed(a) && self.is_placed(b)).then_some(if op == LaneOp::Sub {
                    Distance
                } else {
                    None
                })
            }
            _ => Option::None,
        };
        if known.is_none() {
            self.trace.see_address();
        }
        known.unwrap_or_default()
    }

    /// Whether `lane` is an address so near its object that no real one wraps around either.
    fn is_near(&self, lane: Datum) -> bool {
        lane.provenance.object().is_some()
            && self.memory.place(lane).is_some_and(|(_, offset)| offset.unsigned_abs() < 1 << 24)
    }

    /// Whether `lane` is an address within a buffer that the caller places.
    fn is_placed(&mut self, lane: Datum) -> bool {
        let buffer = lane.provenance.object().and_then(|object| self.memory.input().buffers.get(object));
        buffer.is_some_and(|buffer| matches!(buffer.kind, Kind::Elastic | Kind::Fixed))
            && self.memory.spans(lane, lane)
    }
}
