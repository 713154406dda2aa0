//! Lanewise operations on lanes that may be poison, undef or the outcome of a choice.

use super::{Choice, ChoiceSet, Chooser, Concrete, Datum, Doubt, DoubtId, Provenance};
use crate::check::interpret::Stop;
use crate::ir::{Evaluation, Flags, Format, IntPredicate, LaneOp, Latitude, Operation, Scalar};

const BAD_DIVISION: &str = "a division by zero or poison, or one that overflows";

/// No rewrite of arithmetic on whole numbers up to this size rounds.
const EXACT_LIMIT: f64 = 128.0;

impl Concrete<'_> {
    #[inline]
    pub(super) fn lanewise(&mut self, operation: Operation, args: &[Datum]) -> Result<Datum, Stop> {
        self.trace.steps += 1;
        let plain = |arg: &Datum| arg.doubt == DoubtId::NONE && arg.provenance == Provenance::None;
        if args.iter().all(plain) {
            let bits = std::array::from_fn(|index| args.get(index).map_or(0, |arg| arg.bits));
            if let Some(Evaluation::Bits(bits)) = operation.eval_certain(bits) {
                return Ok(Datum::sure(bits));
            }
        }
        self.doubtful_lanewise(operation, args)
    }

    #[inline(never)]
    fn doubtful_lanewise(&mut self, operation: Operation, args: &[Datum]) -> Result<Datum, Stop> {
        match operation.op {
            LaneOp::Freeze => Ok(self.freeze(args[0], operation.to)),
            LaneOp::Select => self.select(operation, args),
            _ => self.strict(operation, args),
        }
    }

    /// Makes a choice of the bits in `mask`, on which a lane with `doubt` then depends.
    fn choose(&mut self, mask: u128, value: u128, doubt: &mut Doubt) -> u128 {
        doubt.choices |= ChoiceSet::of(self.trace.choices.len());
        self.trace.choices.push(Choice { mask, value: value & mask, step: self.trace.steps });
        value & mask
    }

    fn next_value(&self) -> u128 {
        self.chooser.value(self.trace.choices.len())
    }

    /// The bits that the operand at `position` sees of `lane`, now that its undef and NaN bits are
    /// chosen. Its poison is made to cover a result of any width.
    pub(super) fn resolve(&mut self, position: usize, lane: Datum, ty: Scalar) -> (u128, Doubt) {
        let mut doubt = self.trace.doubt(lane).slice(0, ty.bits());
        doubt.poison = if doubt.poison == 0 { 0 } else { u128::MAX };
        self.trace.inexact |= doubt.fickle && !self.trace.used.insert(lane.doubt);
        let (open, mut bits) = (doubt.undef | doubt.nan, lane.bits);
        if open != 0 {
            let flips = match self.chooser {
                Chooser::Source(_) => self.next_value(),
                // An operand is one use, so the copies of an undef in it agree. The target keeps the
                // one NaN that is always allowed.
                Chooser::Target(_) => {
                    (self.chooser.value_for((self.serial, position, bits)) ^ bits) & doubt.undef
                }
            };
            bits ^= self.choose(open, flips, &mut doubt);
            let fickle = doubt.fickle || doubt.undef != 0;
            doubt = Doubt { undef: 0, nan: 0, loose: doubt.loose | open, fickle, ..doubt };
        }
        (bits, doubt)
    }

    fn freeze(&mut self, lane: Datum, ty: Scalar) -> Datum {
        let of = self.trace.doubt(lane);
        if of.poison | of.undef == 0 && !of.may_poison && !of.fickle {
            return lane;
        }
        let (mut bits, mut doubt) = self.resolve(0, lane, ty);
        if of.poison != 0 || of.may_poison {
            let any = self.choose(ty.ones(), self.next_value(), &mut doubt);
            (bits, doubt.loose) = (if of.poison != 0 { any } else { bits }, ty.ones());
        }
        let frozen =
            self.trace.doubtful(bits, Doubt { poison: 0, may_poison: false, fickle: false, ..doubt });
        Datum { provenance: lane.provenance, ..frozen }
    }

    fn select(&mut self, operation: Operation, args: &[Datum]) -> Result<Datum, Stop> {
        let (holds, condition) = self.resolve(0, args[0], Scalar::BOOL);
        if condition.is_surely_poison() {
            return Ok(Datum::POISON);
        }
        let mut picked = args[if holds == 1 { 1 } else { 2 }];
        if condition.unsure() != 0 {
            let [a, b] = [args[1], args[2]].map(|arm| self.trace.doubt(arm));
            let mut doubt = self.trace.doubt(picked);
            for operand in [condition, a, b] {
                doubt.inherit(&operand);
            }
            doubt.poison |= condition.poison;
            doubt.may_poison |= a.poison | b.poison != 0;
            doubt.fickle |= a.undef | b.undef != 0;
            doubt.loose = args[1].bits ^ args[2].bits | a.unsure() | b.unsure();
            self.trace.inexact |= a.fickle || b.fickle;
            picked = Datum { provenance: picked.provenance, ..self.trace.doubtful(picked.bits, doubt) };
        }
        let flags = operation.flags - Operation::REWRITES;
        if flags.is_empty() {
            Ok(picked)
        } else {
            self.strict(operation.with(flags), &[Datum::sure(1), picked])
        }
    }

    /// An operation that gives poison if any operand is poison.
    fn strict(&mut self, operation: Operation, args: &[Datum]) -> Result<Datum, Stop> {
        use LaneOp::*;
        let Operation { op, flags, to, .. } = operation;
        let provenance = self.provenance(operation, args);
        let before: [Doubt; 3] =
            std::array::from_fn(|i| args.get(i).map(|&arg| self.trace.doubt(arg)).unwrap_or_default());
        if !op.can_trap() && before.iter().any(Doubt::is_surely_poison) {
            return Ok(Datum::POISON);
        }
        let poison_aside = before.iter().all(|doubt| !doubt.may_poison);
        let covers = |doubt: &Doubt| doubt.undef & to.ones() == to.ones();
        if matches!(op, Add | Sub | Xor) && flags.is_empty() && poison_aside && before.iter().any(covers) {
            return Ok(self.chooser.undef((self.serial, args[0].bits, args[1].bits), to));
        }
        let (mut bits, mut loose, mut doubt) = ([0; 3], [0; 3], Doubt::default());
        for (position, &arg) in args.iter().enumerate() {
            let of;
            (bits[position], of) = self.operand(operation, position, arg);
            loose[position] = of.loose;
            doubt.poison |= of.poison;
            doubt.inherit(&of);
        }
        if op.can_trap() {
            self.check_division(operation, bits, loose, &before, &doubt)?;
        }
        let cancels = matches!(op, Sub | Xor | ICmp(IntPredicate::Eq | IntPredicate::Ne))
            && args[0].doubt == args[1].doubt
            && !doubt.fickle
            && before[0].nan == 0;
        if loose != [0; 3] && !cancels {
            doubt.loose = spread(operation, bits, loose);
            let shifts_safely = matches!(op, Shl | LShr | AShr) && bits[1] | loose[1] < to.bits().into();
            doubt.may_poison |=
                !(flags - Operation::LICENCES).is_empty() || operation.is_partial() && !shifts_safely;
        }
        let result = operation.eval(bits, &mut |latitude| self.settle(latitude, operation, bits, &mut doubt));
        Ok(Datum {
            provenance,
            ..self.conclude(operation, bits, result, doubt, &before[usize::from(op == Select)])
        })
    }

    /// What an operation sees of an operand. Arithmetic takes any NaN for the same.
    fn operand(&mut self, operation: Operation, position: usize, arg: Datum) -> (u128, Doubt) {
        let (ty, doubt) = (operation.operand(position), self.trace.doubt(arg));
        let shows_sign = operation.op == LaneOp::CopySign && position == 1;
        match Format::of(ty).filter(|format| format.is_nan(arg.bits) && !shows_sign) {
            Some(format) if doubt.nan != 0 && doubt.unsure() & format.infinity() == 0 && doubt.undef == 0 => {
                let may_signal = doubt.nan & format.quiet_bit() != 0 && !operation.keeps_nan_bits();
                (if may_signal { format.infinity() | 1 } else { arg.bits }, doubt)
            }
            _ => self.resolve(position, arg, ty),
        }
    }

    fn check_division(
        &mut self,
        Operation { op, to, .. }: Operation,
        [dividend, divisor, _]: [u128; 3],
        loose: [u128; 3],
        [left, right, _]: &[Doubt; 3],
        both: &Doubt,
    ) -> Result<(), Stop> {
        let signed = matches!(op, LaneOp::SDiv | LaneOp::SRem);
        let may_be_zero = divisor & !loose[1] == 0 && loose[1] != 0 || right.may_poison;
        let may_overflow = signed && divisor | loose[1] == to.ones() && (loose != [0; 3] || left.may_poison);
        if may_be_zero || may_overflow {
            self.trace.hinge_on(both);
            self.trace.steered = true;
        }
        // A poison dividend may be the least integer.
        let overflows = signed && divisor == to.ones() && (dividend == to.sign_bit() || left.poison != 0);
        if right.poison != 0 || divisor == 0 || overflows {
            Err(Stop::Undefined(BAD_DIVISION))
        } else {
            Ok(())
        }
    }

    /// Answers a question of [`Operation::eval`].
    fn settle(
        &mut self,
        latitude: Latitude,
        operation: Operation,
        args: [u128; 3],
        doubt: &mut Doubt,
    ) -> bool {
        let answer = match self.chooser {
            Chooser::Source(_) => self.next_value(),
            // The target answers all alike, as a compiler does when it copies an operation to several lanes.
            Chooser::Target(seed) => u128::from(latitude == Latitude::IgnoreSignal || seed & 4 != 0),
        };
        let matters = match (latitude, operation.op) {
            (Latitude::FlipZero, LaneOp::FCmp(_)) => return false,
            (Latitude::FlipZero, _) => operation.to.sign_bit(),
            (Latitude::Unfuse, _) if doubt.loose == 0 => {
                let answered = |unfuse| operation.eval(args, &mut |asked| unfuse && asked == latitude);
                if answered(true) == answered(false) {
                    return false;
                }
                operation.to.ones()
            }
            _ => operation.to.ones(),
        };
        doubt.loose |= matters;
        doubt.may_poison |=
            latitude == Latitude::Unfuse && operation.flags.intersects(Flags::NNAN | Flags::NINF);
        self.choose(1, answer, doubt) == 1
    }

    fn conclude(
        &mut self,
        operation: Operation,
        args: [u128; 3],
        result: Evaluation,
        mut doubt: Doubt,
        copied: &Doubt,
    ) -> Datum {
        let Operation { op, flags, to, .. } = operation;
        let mut bits = match result {
            Evaluation::Bits(bits) => bits,
            _ => 0,
        };
        if matches!(result, Evaluation::Poison | Evaluation::Undefined) {
            doubt.poison = u128::MAX;
        }
        let Some(format) = Format::of(to) else { return self.trace.doubtful(bits, doubt) };
        let operands = || (0..op.arity()).filter_map(|i| Some((Format::of(operation.operand(i))?, args[i])));
        if result == Evaluation::Nan {
            let may_signal = operands().any(|(format, bits)| format.is_signalling(bits));
            bits = format.nan();
            doubt.nan = to.sign_bit() | format.mantissa() >> u32::from(!may_signal);
        } else if operation.keeps_nan_bits() && format.is_nan(bits) {
            doubt.nan = copied.nan;
        }
        if flags.intersects(Operation::REWRITES) && !operation.keeps_nan_bits() {
            let is_small = |(format, bits): (Format, u128)| {
                format.decode(bits).abs() <= EXACT_LIMIT && format.decode(bits).fract() == 0.0
            };
            let polynomial =
                matches!(op, LaneOp::FAdd | LaneOp::FSub | LaneOp::FMul | LaneOp::Fma | LaneOp::FMulAdd);
            let exact = polynomial && to != Scalar::Half && operands().chain([(format, bits)]).all(is_small);
            let open = if !exact {
                to.ones()
            } else if format.magnitude(bits) == 0 {
                to.sign_bit()
            } else {
                0
            };
            doubt.loose |= open;
            doubt.vague |= open != 0;
            doubt.may_poison |= !exact && flags.intersects(Flags::NNAN | Flags::NINF);
        }
        self.trace.doubtful(bits, doubt)
    }
}

/// The bits of the result that may change when the `loose` bits of the operands do.
fn spread(operation: Operation, [a, b, _]: [u128; 3], [x, y, _]: [u128; 3]) -> u128 {
    use LaneOp::*;
    let moved = || match operation.with(Flags::empty()).eval([x, b, 0], &mut |_| false) {
        Evaluation::Bits(mask) => mask,
        _ => operation.to.ones(),
    };
    match operation.op {
        And => x & (y | b) | y & (x | a),
        Or => x & (y | !b) | y & (x | !a),
        Xor => x | y,
        Trunc | ZExt | SExt | BSwap | BitReverse | Shl | LShr | AShr if y == 0 => moved(),
        _ => operation.to.ones(),
    }
}
