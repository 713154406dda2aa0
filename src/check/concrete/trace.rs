//! What a run notes on its way: its choices and doubts, and what it has had to make up.

use rustc_hash::FxHashSet;

use super::risk::Event;
use super::{Choice, ChoiceSet, Datum, Doubt, DoubtId};
use crate::check::interpret::Stop;
use crate::ir::{Scalar, Symbol};

#[derive(Clone, Debug, Default)]
pub(in crate::check) struct Trace {
    pub(super) doubts: Vec<Doubt>,
    /// The fickle lanes that have been used.
    pub(super) used: FxHashSet<DoubtId>,
    pub choices: Vec<Choice>,
    /// If other choices might lead to undefined behaviour, those that matter.
    pub fragile: Option<ChoiceSet>,
    /// Whether other choices might change an address, a divisor or a branch.
    pub steered: bool,
    /// Whether the language allows behaviour that no other values of `choices` give.
    pub inexact: bool,
    /// Why native code would not do the same.
    pub unportable: Option<&'static str>,
    /// Whether it depends on an address that the interpreter made up.
    pub(super) sees_address: bool,
    /// Whether it has related addresses in two buffers, so that native code needs a gap between them.
    pub needs_gaps: bool,
    /// Something whose value the run made up, so that a mismatch may be its own doing.
    pub assumed: Option<Symbol>,
    /// The calls to declared functions, by name and digest.
    pub calls: Vec<(Symbol, u128)>,
    pub(super) call_arguments: Vec<(Datum, Scalar)>,
    pub(super) log: Vec<Event>,
    /// The work done, in lanes.
    pub steps: u64,
}

impl Trace {
    pub(super) fn new() -> Self {
        let (poison, undef) = (u128::MAX, u128::MAX);
        let none = Doubt::default();
        Self { doubts: vec![none, Doubt { poison, ..none }, Doubt { undef, ..none }], ..Self::default() }
    }

    pub(super) fn doubt(&self, lane: Datum) -> Doubt {
        self.doubts[lane.doubt.0 as usize]
    }

    pub(super) fn doubtful(&mut self, bits: u128, doubt: Doubt) -> Datum {
        if doubt.is_surely_poison() {
            return Datum::POISON;
        }
        if doubt.unsure() == 0 {
            return Datum::sure(bits);
        }
        self.doubts.push(doubt);
        Datum { doubt: DoubtId(self.doubts.len() as u32 - 1), ..Datum::sure(bits) }
    }

    /// Notes that a lane is cut up or put together, which is `harmless` unless it holds an address as a number.
    pub(super) fn note_parts(&mut self, harmless: bool) {
        if !harmless {
            self.see_address();
        }
    }

    pub(super) fn see_address(&mut self) {
        (self.sees_address, self.unportable) = (true, Some("it depends on the value of an address"));
    }

    /// Notes that whether the run is defined depends on a lane with this doubt.
    pub(super) fn hinge_on(&mut self, doubt: &Doubt) {
        *self.fragile.get_or_insert_default() |= doubt.choices;
        self.inexact |= doubt.vague || doubt.fickle;
    }

    /// Notes that `lane` serves as an address, a divisor or a condition.
    pub(super) fn steer_by(&mut self, lane: Datum) {
        let doubt = self.doubt(lane);
        if doubt.unsure() != 0 {
            self.hinge_on(&doubt);
            self.steered = true;
        }
    }

    pub(super) fn require(&mut self, lane: Datum, fault: &'static str) -> Result<(), Stop> {
        if lane.doubt == DoubtId::NONE {
            return Ok(());
        }
        let doubt = self.doubt(lane);
        if doubt.may_poison || doubt.fickle {
            self.hinge_on(&doubt);
        }
        if doubt.poison | doubt.undef == 0 { Ok(()) } else { Err(Stop::Undefined(fault)) }
    }
}
