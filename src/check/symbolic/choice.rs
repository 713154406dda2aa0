//! The choices that the language leaves: undef, `freeze` and fast-math licences.
//!
//! Each of the target's is a new unknown. The source follows it where it legally can.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Context;
use super::domain::{Side, Symbol, Symbolic};
use super::hazard::Hazard;
use super::sets::Set;
use super::term::{Head, Operands, Term};
use crate::ir::{Flags, LaneOp, Operation};

/// How many of the target's hazards under one condition the source looks at for one of its own.
const LOOKAHEAD: usize = 8;

/// A way to take a term apart: by an operation on these operands, or else into lanes or bytes.
pub(super) type Cut = Option<(Operation, Operands)>;

/// The choices that the target has made, for the source to follow.
#[derive(Default)]
pub(super) struct Precedents {
    /// The results of freezing each term.
    frozen: FxHashMap<Term, SmallVec<[Term; 1]>>,
    /// What each result of a `freeze` came from.
    thawed: FxHashMap<Term, Symbol>,
    /// The licences with which each operation has been applied, if any.
    licences: FxHashMap<(Operation, Operands), SmallVec<[Flags; 1]>>,
    /// The hazards put under each condition that the source has not yet taken up.
    guarded: FxHashMap<Term, VecDeque<Set>>,
    /// Each `add` and `or`, if the source has an `or disjoint`.
    sums: FxHashSet<(LaneOp, Operands)>,
    /// The variants of terms that it has made.
    variants: FxHashSet<Term>,
}

impl Symbolic<'_, '_> {
    /// The hazard that `condition` and `inner` hold. The source lists beside it a hazard of the target's
    /// that implies it. That changes no meaning, and keeps a chain of `select`s from taking quadratic time.
    pub fn guarded(&mut self, condition: Term, inner: Set) -> Set {
        let Context { hazards, precedents, .. } = &mut *self.context;
        let own = hazards.of(Hazard::When(condition, inner));
        if inner == Set::FULL {
            return own;
        }
        let theirs = precedents.guarded.entry(condition).or_default();
        if self.side == Side::Target {
            theirs.push_back(inner);
            return own;
        }
        let weaker = theirs.iter().take(LOOKAHEAD).position(|&other| hazards.common(other, inner) == other);
        let weaker = weaker.and_then(|position| theirs.remove(position));
        weaker.map_or(own, |other| hazards.or(own, Hazard::When(condition, other)))
    }

    /// The operation whose bits this one takes. The source may use fewer licences than it has, and
    /// may add where it has `or disjoint`; it does if the target did.
    pub fn follow_precedent(&mut self, operation: Operation, args: &[Term]) -> Operation {
        let (licences, plain) = (operation.flags & Operation::LICENCES, operation.with(Flags::empty()));
        let Context { terms, precedents, programs, .. } = &mut *self.context;
        let sums =
            matches!(operation.op, LaneOp::Add | LaneOp::Or) && programs[0].flags.contains(Flags::DISJOINT);
        if licences.is_empty() && !sums {
            return plain;
        }
        let key = terms.oriented(plain, args);
        match self.side {
            Side::Target if sums => _ = precedents.sums.insert((operation.op, key.1)),
            Side::Target => precedents.licences.entry(key).or_default().push(licences),
            Side::Source if sums => {
                let did = |op| precedents.sums.contains(&(op, key.1.clone()));
                let adds = operation.flags.contains(Flags::DISJOINT) && did(LaneOp::Add) && !did(LaneOp::Or);
                return if adds { Operation { op: LaneOp::Add, ..plain } } else { plain };
            }
            Side::Source => {
                let used = precedents
                    .licences
                    .get(&key)
                    .into_iter()
                    .flatten()
                    .filter(|&&used| licences.contains(used));
                return plain.with(used.copied().max_by_key(Flags::bits).unwrap_or_default());
            }
        }
        plain.with(licences)
    }

    /// The bits that one use of `lane` sees, with whatever is undef in it chosen.
    pub fn settle(&mut self, lane: Symbol) -> Term {
        let node = &self.context.terms[lane.value];
        if node.head != Head::Undef {
            return self.settle_parts(lane).value;
        }
        let (width, rank, number) = (node.width, self.rank, self.next_choice());
        let head = match (self.side, lane.poison) {
            (Side::Target, Set::FULL) => Head::Frozen(rank, number),
            (Side::Target, _) => Head::Whim(rank, number),
            (Side::Source, _) => match self.guessed(number, width) {
                Some(term) => return term,
                None => Head::Open(number),
            },
        };
        self.sure(head, width).value
    }

    /// Chooses the undef parts of `lane`, but leaves it if all of it is undef.
    pub fn settle_parts(&mut self, lane: Symbol) -> Symbol {
        let terms = &self.context.terms;
        if !terms.traits(lane.value).fickle || terms[lane.value].head != Head::Concat {
            return lane;
        }
        let parts = terms[lane.value].args.clone().into_iter();
        let parts: Operands = parts.map(|value| self.settle(Symbol { value, ..lane })).collect();
        Symbol { value: self.context.terms.concat(&parts), ..lane }
    }

    /// `term`, for a use that takes it apart. The normal forms join parts again, which is wrong if two
    /// uses saw different values of an undef. So each way after the first has a term of its own.
    pub fn cut(&mut self, term: Term, how: Cut) -> Term {
        let traits = self.context.terms.traits(term);
        if !(traits.whimsical || traits.fickle && self.context.carries_undef) {
            return term;
        }
        match self.cuts.entry(term).or_default().insert_full(how).0 {
            0 => term,
            number => self.vary(Head::Reuse(number as u32), term),
        }
    }

    /// A variant of `term` that either function may give for it. The source does if the target did.
    pub fn vary(&mut self, head: Head, term: Term) -> Term {
        let Context { terms, precedents, .. } = &mut *self.context;
        let variant = terms.make(head, &[term], terms[term].width);
        if self.side == Side::Target {
            precedents.variants.insert(variant);
        }
        if precedents.variants.contains(&variant) { variant } else { term }
    }

    /// Notes that `lane` goes where terms do not follow it: round a loop, to memory or into opaque code.
    pub fn carry(&mut self, lane: Symbol) {
        let terms = &self.context.terms;
        let is_undef = terms[lane.value].head == Head::Undef || terms.traits(lane.value).whimsical;
        self.context.carries_undef |= self.side == Side::Target && is_undef && lane.poison != Set::FULL;
    }

    fn next_choice(&mut self) -> u32 {
        self.choices += 1;
        self.choices
    }

    /// What an earlier run suggests for a choice of the source, if the source can know it by now.
    fn guessed(&self, number: u32, width: u32) -> Option<Term> {
        let guess = self.context.guesses.get(&number).copied();
        guess.filter(|&term| {
            self.context.terms[term].width == width && self.context.is_available(term, self.rank)
        })
    }

    pub fn freeze(&mut self, lane: Symbol) -> Symbol {
        let lane = self.settle_parts(lane);
        let (number, node) = (self.next_choice(), &self.context.terms[lane.value]);
        let (width, is_free, traits) =
            (node.width, node.head == Head::Undef, self.context.terms.traits(lane.value));
        // An open choice may yet turn out to be undef, unless it is that of another `freeze`.
        let is_fixed = !traits.fickle && (!traits.open || matches!(node.head, Head::Open(_)));
        let operand = if is_free { &[] } else { std::slice::from_ref(&lane.value) };
        let value = match self.side {
            _ if lane.poison == Set::EMPTY && is_fixed => lane.value,
            Side::Target => {
                let Context { terms, precedents, .. } = &mut *self.context;
                let frozen = terms.make(Head::Frozen(self.rank, number), operand, width);
                precedents.frozen.entry(lane.value).or_default().push(frozen);
                precedents.thawed.insert(frozen, lane);
                frozen
            }
            Side::Source => {
                let chosen = self.guessed(number, width).or_else(|| {
                    match self.context.precedents.frozen.get(&lane.value) {
                        _ if is_free || traits.open => None,
                        Some(frozen) => (frozen.len() == 1).then(|| frozen[0]),
                        None => Some(lane.value),
                    }
                });
                let chosen = chosen.filter(|&term| self.may_freeze_to(lane, term));
                chosen.unwrap_or_else(|| self.context.terms.make(Head::Open(number), operand, width))
            }
        };
        Symbol { value, poison: Set::EMPTY }
    }

    /// Whether freezing `lane` in the source can give `term`.
    fn may_freeze_to(&mut self, lane: Symbol, term: Term) -> bool {
        let available = self.context.is_available(term, self.rank);
        let Context { terms, hazards, precedents, .. } = &mut *self.context;
        let mut refines = |theirs: &Symbol| {
            theirs.value == lane.value && hazards.implies(theirs.poison, lane.poison, self.undefined)
        };
        let fits = terms[lane.value].head == Head::Undef
            || term == lane.value
            || precedents.thawed.get(&term).is_some_and(&mut refines);
        available && fits && !terms.traits(term).fickle
    }
}
