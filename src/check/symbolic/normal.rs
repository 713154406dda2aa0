//! Normal forms, so that terms which are computed differently come out equal.
//!
//! Every rule is an identity on bits. One that needs two uses of a term to agree is not applied to a
//! fickle term. No rule looks more than a few levels down, so none recurses on a term's depth.

use smallvec::SmallVec;

use super::term::{Form, Head, Operands, Term, Terms};
use crate::ir::{Evaluation, IntPredicate, LaneOp, Operation, Scalar};

/// The most different operands that a flattened operation has, which bounds the cost of adding one.
const MAX_OPERANDS: usize = 512;

impl Terms {
    /// The bits of `operation`, whose only flags are licences.
    pub fn apply(&mut self, operation: Operation, args: &[Term]) -> Term {
        use LaneOp::*;
        let Operation { op, from, to, .. } = operation;
        let (width, a) = (to.bits(), args[0]);
        if let Some(Evaluation::Bits(bits)) = self.evaluate(operation, args) {
            return self.bits(bits, width);
        }
        let last = self.constant(args[args.len() - 1]);
        match (op, last) {
            (Trunc, _) => self.slice(a, 0, width),
            (ZExt, _) => self.pad(0, a, width - from.bits()),
            (Shl | LShr | AShr, Some(0)) => a,
            (Shl, Some(amount)) if amount < width.into() => {
                let kept = self.slice(a, 0, width - amount as u32);
                self.pad(amount as u32, kept, 0)
            }
            (LShr, Some(amount)) if amount < width.into() => {
                let kept = self.slice(a, amount as u32, width - amount as u32);
                self.pad(0, kept, amount as u32)
            }
            (UDiv | SDiv, Some(1)) if width > 1 => a,
            (Sub, Some(bits)) => {
                let negated = self.bits(bits.wrapping_neg(), width);
                self.combine(Add, to, a, negated)
            }
            (Sub, _) if self.surely_equal(a, args[1]) => self.bits(0, width),
            (Sub, _) => self
                .flatten(Add, to, [(a, 1), (args[1], to.ones())])
                .unwrap_or_else(|| self.node(operation, args)),
            (ICmp(is @ (IntPredicate::Eq | IntPredicate::Ne)), Some(wanted)) if self.is_mask(a) => {
                let all = (0..from.bits()).fold(self.bits(1, 1), |all, at| {
                    let bit = self.slice(a, at, 1);
                    let agrees = if wanted >> at & 1 == 1 { bit } else { self.not(bit) };
                    self.apply(Operation::plain(And, Scalar::BOOL), &[all, agrees])
                });
                if is == IntPredicate::Eq { all } else { self.not(all) }
            }
            (CtPop, _) if self.is_mask(a) => (0..width).fold(self.bits(0, width), |count, at| {
                let bit = self.slice(a, at, 1);
                let bit = self.pad(0, bit, width - 1);
                self.apply(Operation::plain(Add, to), &[count, bit])
            }),
            (ICmp(predicate), _) => self.compare(predicate, from, a, args[1]),
            (Select, _) => self.select(operation, a, args[1], args[2]),
            _ if op.combines_in_any_order() => self.combine(op, to, a, args[1]),
            _ => self.node(operation, args),
        }
    }

    /// Whether [`Self::apply`] may state `op` in parts of its operands.
    pub fn takes_apart(&self, op: LaneOp, args: &[Term]) -> bool {
        match op {
            LaneOp::Trunc | LaneOp::ZExt => true,
            LaneOp::Shl | LaneOp::LShr | LaneOp::Mul => args.iter().any(|&arg| self.constant(arg).is_some()),
            _ => op.is_bitwise() && self.form != Form::Plain,
        }
    }

    /// What `operation` gives, if all its operands are constants and it leaves nothing open.
    pub fn evaluate(&self, operation: Operation, args: &[Term]) -> Option<Evaluation> {
        let mut bits = [0; 3];
        for (bits, &arg) in bits.iter_mut().zip(args) {
            *bits = self.constant(arg)?;
        }
        operation.eval_certain(bits)
    }

    /// The operation and its operands, with the first two in order if they may change places.
    pub fn oriented(&self, operation: Operation, args: &[Term]) -> (Operation, Operands) {
        let mut args = SmallVec::from_slice(args);
        match operation.op.swapped() {
            Some(op) if (self.order(args[0]), rank_of(operation.op)) > (self.order(args[1]), rank_of(op)) => {
                args.swap(0, 1);
                (Operation { op, ..operation }, args)
            }
            _ => (operation, args),
        }
    }

    fn node(&mut self, operation: Operation, args: &[Term]) -> Term {
        let (operation, args) = self.oriented(operation, args);
        self.make(Head::Apply(operation), &args, operation.to.bits())
    }

    /// Whether `term` is put together from bits, which are then best tested and counted one by one.
    fn is_mask(&self, term: Term) -> bool {
        self.form == Form::Thorough(1) && self[term].head == Head::Concat && !self.traits(term).fickle
    }

    fn surely_equal(&self, a: Term, b: Term) -> bool {
        a == b && !self.traits(a).fickle
    }

    /// The operands of `term`, if it applies `op` to two.
    fn operands(&self, term: Term, op: LaneOp) -> Option<[Term; 2]> {
        matches!(self[term].head, Head::Apply(operation) if operation.op == op)
            .then(|| [0, 1].map(|i| self[term].args[i]))
    }

    pub fn not(&mut self, condition: Term) -> Term {
        let one = self.bits(1, 1);
        self.apply(Operation::plain(LaneOp::Xor, Scalar::BOOL), &[condition, one])
    }

    /// What the condition `term` is the negation of.
    fn negated(&self, term: Term) -> Option<Term> {
        let [inner, one] = self.operands(term, LaneOp::Xor).filter(|_| self[term].width == 1)?;
        (self.constant(one) == Some(1)).then_some(inner)
    }

    /// Every comparison is an `eq`, `ult` or `slt` with any constant last, or the negation of one.
    fn compare(&mut self, predicate: IntPredicate, ty: Scalar, a: Term, b: Term) -> Term {
        use IntPredicate::*;
        let (is, [mut a, mut b], mut negate) = match predicate {
            Eq | Ne => (Eq, [a, b], predicate == Ne),
            Ult | Uge => (Ult, [a, b], predicate == Uge),
            Ugt | Ule => (Ult, [b, a], predicate == Ule),
            Slt | Sge => (Slt, [a, b], predicate == Sge),
            Sgt | Sle => (Slt, [b, a], predicate == Sle),
        };
        let least = if is == Slt { ty.sign_bit() } else { 0 };
        let never =
            is != Eq && (self.constant(b) == Some(least) || self.constant(a) == Some(least ^ ty.ones()));
        if never || self.surely_equal(a, b) {
            return self.bits(((is == Eq) != negate).into(), 1);
        }
        if let Some(bits) = self.constant(a).filter(|_| is != Eq) {
            (a, b, negate) = (b, self.bits(bits.wrapping_add(1), ty.bits()), !negate);
        }
        let holds = self.node(Operation::plain(LaneOp::ICmp(is), ty), &[a, b]);
        if negate { self.not(holds) } else { holds }
    }

    fn select(&mut self, operation: Operation, condition: Term, a: Term, b: Term) -> Term {
        use LaneOp::*;
        let (condition, a, b) = self.negated(condition).map_or((condition, a, b), |inner| (inner, b, a));
        if operation.flags.is_empty() && (a == b || self.constant(condition).is_some()) {
            return if self.constant(condition) == Some(0) { b } else { a };
        }
        for (less, min, max) in [(IntPredicate::Ult, UMin, UMax), (IntPredicate::Slt, SMin, SMax)] {
            let compared = self.operands(condition, ICmp(less));
            if operation.to.is_int()
                && !self.traits(condition).fickle
                && (compared == Some([a, b]) || compared == Some([b, a]))
            {
                return self.combine(if compared == Some([a, b]) { min } else { max }, operation.to, a, b);
            }
        }
        // The type of the arms is no matter, unless a flag looks at them.
        let ty =
            if operation.flags.is_empty() { Scalar::Int(operation.to.bits() as u8) } else { operation.to };
        self.node(Operation { from: ty, to: ty, ..operation }, &[condition, a, b])
    }

    /// An operation that combines in any order.
    pub fn combine(&mut self, op: LaneOp, ty: Scalar, a: Term, b: Term) -> Term {
        use LaneOp::*;
        let (operation, width) = (Operation::plain(op, ty), ty.bits());
        let (a, b) = if self.constant(a).is_some() { (b, a) } else { (a, b) };
        let (identity, absorbing) = units(op, ty);
        match self.constant(b) {
            Some(bits) if bits == identity => return a,
            Some(bits) if Some(bits) == absorbing => return b,
            Some(bits) if op == Mul && bits.is_power_of_two() => {
                let amount = self.bits(bits.ilog2().into(), width);
                return self.apply(Operation::plain(Shl, ty), &[a, amount]);
            }
            Some(1) if op == Xor && self.negated(a).is_some() => return self[a].args[0],
            _ if op == Xor && self.surely_equal(a, b) => return self.bits(0, width),
            _ if absorbing.is_some() && op != Mul && self.surely_equal(a, b) => return a,
            _ if op == Or
                && [(a, b), (b, a)]
                    .iter()
                    .any(|&(x, y)| self.negated(x).is_some_and(|x| self.surely_equal(x, y))) =>
            {
                return self.bits(1, 1);
            }
            _ => {}
        }
        if let Form::Thorough(grain) = self.form
            && op.is_bitwise()
            && width > grain
        {
            let piece = |start: u32| {
                let width = grain.min(width - start);
                let args = [a, b].map(|arg| self.slice(arg, start, width));
                self.apply(Operation::plain(op, Scalar::Int(width as u8)), &args)
            };
            let pieces: SmallVec<[_; 16]> = (0..width).step_by(grain as usize).map(piece).collect();
            return self.concat(&pieces);
        }
        self.flatten(op, ty, [(a, 1), (b, 1)]).unwrap_or_else(|| self.node(operation, &[a, b]))
    }

    /// Each operand taken as often as its count says, with their own operands and constants merged.
    fn flatten(&mut self, op: LaneOp, ty: Scalar, operands: [(Term, u128); 2]) -> Option<Term> {
        if self.form == Form::Plain {
            return None;
        }
        let mut all = Vec::new();
        for (term, times) in operands {
            match (&self[term].head, self.negated(term).filter(|_| op == LaneOp::Xor)) {
                (&Head::Many(own), _) if own == op => {
                    let count = |pair: &[Term]| self.constant(pair[1]).unwrap_or(1).wrapping_mul(times);
                    all.extend(self[term].args.chunks(2).map(|pair| (pair[0], count(pair))));
                }
                (_, Some(inner)) => all.extend([(inner, 1), (self[term].args[1], 1)]),
                _ => all.push((term, times)),
            }
        }
        all.sort_by_key(|&(term, _)| self.order(term));
        let ((identity, absorbing), mut merged) = (units(op, ty), Vec::new());
        let mut constant = identity;
        for run in all.chunk_by(|a, b| a.0 == b.0) {
            let (term, sum) = (run[0].0, run.iter().fold(0u128, |sum, part| sum.wrapping_add(part.1)));
            let count = match op {
                _ if run.len() > 1 && self.traits(term).fickle => return None,
                LaneOp::Add => sum & ty.ones(),
                LaneOp::Xor => sum % 2,
                LaneOp::Mul => u128::from(u64::try_from(sum).ok()?),
                _ => 1,
            };
            match self.constant(term) {
                Some(bits) if op == LaneOp::Add => {
                    constant = constant.wrapping_add(bits.wrapping_mul(count)) & ty.ones()
                }
                Some(bits) => {
                    for _ in run {
                        let Evaluation::Bits(next) =
                            Operation::plain(op, ty).eval_certain([constant, bits, 0])?
                        else {
                            return None;
                        };
                        constant = next;
                    }
                }
                None => merged.extend((count != 0).then_some((term, count))),
            }
        }
        let last = self.bits(constant, ty.bits());
        match merged[..] {
            _ if merged.is_empty() || Some(constant) == absorbing => return Some(last),
            [(term, 1)] if constant == identity => return Some(term),
            // A negation keeps the form by which other rules know it.
            [(term, 1)] if op == LaneOp::Xor && ty == Scalar::BOOL => {
                return Some(self.node(Operation::plain(op, ty), &[term, last]));
            }
            _ if merged.len() > MAX_OPERANDS => return None,
            _ => merged.extend((constant != identity).then_some((last, 1))),
        }
        let args: Vec<_> =
            merged.into_iter().flat_map(|(term, count)| [term, self.bits(count, 128)]).collect();
        Some(self.make(Head::Many(op), &args, ty.bits()))
    }
}

/// Decides between a comparison and its mirror image when the operands are equal.
fn rank_of(op: LaneOp) -> u8 {
    if let LaneOp::FCmp(predicate) = op { predicate as u8 } else { 0 }
}

/// The operand that leaves the other as it is, and the one that is the result whatever the other.
fn units(op: LaneOp, ty: Scalar) -> (u128, Option<u128>) {
    let neutral = op.neutral(ty).expect("it combines in any order");
    match op {
        LaneOp::Add | LaneOp::Xor => (neutral, None),
        LaneOp::Mul => (neutral, Some(0)),
        _ => (neutral, Some(neutral ^ ty.ones())),
    }
}
