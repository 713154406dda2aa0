//! Lanewise operations on symbols, and the hazards that they add.

use super::Context;
use super::domain::{Side, Symbol, Symbolic};
use super::hazard::Hazard;
use super::sets::Set;
use super::term::{Head, Operands, Term};
use crate::ir::{Evaluation, Flags, IntPredicate, LaneOp, Operation, Scalar};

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
        let mut args: Operands = args.iter().map(|&arg| self.settle(arg)).collect();
        if self.context.terms.takes_apart(operation.op, &args) {
            let how = Some((operation.with(Flags::empty()), args.clone()));
            args.iter_mut().for_each(|arg| *arg = self.cut(*arg, how.clone()));
        }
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
            Some(1) => a,
            Some(_) => b,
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

    fn check_division(&mut self, Operation { op, to: ty, .. }: Operation, dividend: Symbol, divisor: Symbol) {
        let zero = self.may_equal(divisor, 0, ty);
        self.forbid(zero);
        if matches!(op, LaneOp::SDiv | LaneOp::SRem) {
            let (least, minus_one) =
                (self.may_equal(dividend, ty.sign_bit(), ty), self.equals(divisor, ty.ones(), ty));
            let overflows = self.when(minus_one, least);
            self.forbid(overflows);
        }
    }

    /// When `lane` is poison or has these bits.
    fn may_equal(&mut self, lane: Symbol, bits: u128, ty: Scalar) -> Set {
        let equal = self.equals(lane, bits, ty);
        let equal = self.when(equal, Set::FULL);
        self.context.hazards.either(equal, lane.poison)
    }

    /// The condition that `lane` has these bits, which undef can always meet.
    fn equals(&mut self, lane: Symbol, bits: u128, ty: Scalar) -> Term {
        let terms = &mut self.context.terms;
        if terms[lane.value].head == Head::Undef {
            return terms.bits(1, 1);
        }
        let args = [lane.value, terms.bits(bits, ty.bits())];
        terms.apply(Operation::plain(LaneOp::ICmp(IntPredicate::Eq), ty), &args)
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
            Some(_) if ty != Scalar::BOOL && last == op.neutral(ty) => return Set::EMPTY,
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
}
