//! Lanewise operations on symbols: their hazards, and the choices that they leave.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Context;
use super::domain::{Side, Symbol, Symbolic};
use super::hazard::Hazard;
use super::normal::units;
use super::sets::Set;
use super::term::{Head, Term};
use crate::ir::{Evaluation, Flags, IntPredicate, LaneOp, Operation, Scalar};

/// How many of the target's hazards under one condition the source looks at for one of its own.
const LOOKAHEAD: usize = 8;

type Operands = SmallVec<[Term; 4]>;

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
    /// The results that `!fpmath` has made inexact.
    pub rounded: FxHashSet<Term>,
}

impl Symbolic<'_, '_> {
    pub fn lanewise(&mut self, operation: Operation, args: &[Symbol]) -> Symbol {
        match operation.op {
            LaneOp::Freeze => return self.freeze(args[0]),
            LaneOp::Select => return self.select(operation, args),
            _ if operation.op.can_trap() => self.check_division(operation, args[0], args[1]),
            _ => {}
        }
        let poison = args.iter().fold(Set::EMPTY, |all, arg| self.context.hazards.either(all, arg.poison));
        if poison == Set::FULL {
            return Symbol { poison, ..self.sure(Head::Undef, operation.to.bits()) };
        }
        let args: Operands = args.iter().map(|&arg| self.settle(arg)).collect();
        self.compute(operation, &args, poison)
    }

    fn compute(&mut self, operation: Operation, args: &[Term], poison: Set) -> Symbol {
        let (chosen, breaks) = (self.follow_precedent(operation, args), self.breaks(operation, args));
        let value = self.context.terms.apply(chosen, args);
        self.poisoned(Symbol { value, poison }, breaks)
    }

    /// Only the arm that is picked passes its poison on.
    fn select(&mut self, operation: Operation, args: &[Symbol]) -> Symbol {
        let (condition, a, b) = (args[0], args[1], args[2]);
        let picked = match self.context.terms.constant(condition.value) {
            _ if condition.poison == Set::FULL || a == b => a,
            Some(bits) => {
                if bits == 1 {
                    a
                } else {
                    b
                }
            }
            None if a.poison == Set::FULL && b.poison == Set::FULL => a,
            None => {
                let values = [condition, a, b].map(|arg| self.settle(arg));
                let fails = self.context.terms.not(values[0]);
                let (first, second) = (self.when(values[0], a.poison), self.when(fails, b.poison));
                let value = self.context.terms.apply(operation.with(Flags::empty()), &values);
                let hazards = &mut self.context.hazards;
                // What poisons both arms is also listed bare, for a target whose arms are the same.
                let both =
                    if self.side == Side::Source { hazards.common(a.poison, b.poison) } else { Set::EMPTY };
                Symbol {
                    value,
                    poison: [first, second].into_iter().fold(both, |all, set| hazards.either(all, set)),
                }
            }
        };
        let picked = self.poisoned(picked, condition.poison);
        let flags = operation.flags - Operation::REWRITES;
        if flags.is_empty() || picked.poison == Set::FULL {
            return picked;
        }
        let (always, value) = (self.context.terms.bits(1, 1), self.settle(picked));
        self.compute(operation.with(flags), &[always, value, value], picked.poison)
    }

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

    fn check_division(&mut self, Operation { op, to: ty, .. }: Operation, dividend: Symbol, divisor: Symbol) {
        let mut is = |lane: Symbol, bits: u128, also: Set| {
            let terms = &mut self.context.terms;
            if terms[lane.value].head == Head::Undef {
                return also;
            }
            let args = [lane.value, terms.bits(bits, ty.bits())];
            let equal = terms.apply(Operation::plain(LaneOp::ICmp(IntPredicate::Eq), ty), &args);
            let equal = self.when(equal, also);
            self.context.hazards.either(equal, if also == Set::FULL { lane.poison } else { Set::EMPTY })
        };
        let zero = is(divisor, 0, Set::FULL);
        let least = if matches!(op, LaneOp::SDiv | LaneOp::SRem) {
            is(dividend, ty.sign_bit(), Set::FULL)
        } else {
            Set::EMPTY
        };
        let overflows = is(divisor, ty.ones(), least);
        self.forbid(zero);
        self.forbid(overflows);
    }

    /// When `operation` gives poison on operands that are not.
    fn breaks(&mut self, operation: Operation, args: &[Term]) -> Set {
        let promises = operation.flags - Operation::LICENCES;
        if promises.is_empty() && !operation.is_partial() {
            return Set::EMPTY;
        }
        let Context { terms, hazards, .. } = &mut *self.context;
        if let Some(result) = terms.evaluate(operation.with(promises), args) {
            return if result == Evaluation::Poison { Set::FULL } else { Set::EMPTY };
        }
        let (Operation { op, from: ty, .. }, (operation, args)) =
            (operation, terms.oriented(operation, args));
        let (last, mut set) = (terms.constant(args[args.len() - 1]), Set::EMPTY);
        let shifts = matches!(op, LaneOp::Shl | LaneOp::LShr | LaneOp::AShr);
        match last {
            Some(amount) if shifts && amount >= ty.bits().into() => return Set::FULL,
            Some(bits)
                if ty.is_int()
                    && ty != Scalar::BOOL
                    && (shifts || op.combines_in_any_order())
                    && bits == units(op, ty).0 =>
            {
                return Set::EMPTY;
            }
            None if shifts => {
                set = hazards.of(Hazard::Breaks(Operation::plain(LaneOp::Shl, ty), args[1..].into()))
            }
            _ if !shifts && operation.is_partial() => {
                set = hazards.of(Hazard::Breaks(operation.with(Flags::empty()), args.clone()))
            }
            _ => {}
        }
        for flag in promises.iter() {
            let like = |op, flag| Operation { op, ..operation }.with(flag);
            let hazard = match (op, last) {
                // As a factor, the highest bit is negative.
                (LaneOp::Shl, Some(amount)) if flag == Flags::NUW || amount + 1 < ty.bits().into() => {
                    Hazard::Breaks(
                        like(LaneOp::Mul, flag),
                        [args[0], terms.bits(1 << amount, ty.bits())][..].into(),
                    )
                }
                (LaneOp::ICmp(_), _) => {
                    Hazard::Breaks(like(LaneOp::ICmp(IntPredicate::Eq), flag), args.clone())
                }
                // Only operands that share a bit can overflow when they are added.
                (LaneOp::Or, _) => {
                    for wrap in Flags::WRAP.iter() {
                        set = hazards.or(set, Hazard::Breaks(like(LaneOp::Add, wrap), args.clone()));
                    }
                    Hazard::Breaks(operation.with(flag), args.clone())
                }
                _ => Hazard::Breaks(operation.with(flag), args.clone()),
            };
            set = hazards.or(set, hazard);
        }
        set
    }

    /// The operation whose bits this one takes. The source may use fewer licences than it has, and
    /// may add where it has `or disjoint`; it does if the target did.
    fn follow_precedent(&mut self, operation: Operation, args: &[Term]) -> Operation {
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

    fn freeze(&mut self, lane: Symbol) -> Symbol {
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
