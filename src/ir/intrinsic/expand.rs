//! The meaning of each family that computes, as generic operations on whole vectors.
//!
//! A result lane is poison exactly if a lane that it is computed from is, even where the hardware
//! would not look at that lane's bits: so the expansions mask with `and` rather than `select`.

use std::borrow::Cow;

use super::{Family, Rounding, immediate};
use crate::ir::Extension::{Sign, Zero};
use crate::ir::LaneOp::*;
use crate::ir::{Builder, FloatPredicate, Function, IntPredicate, Op, Scalar, Slot, Type, Value};

impl Function {
    /// This function with generic operations in place of each intrinsic call that `keep` declines.
    /// The call's [`Value`] becomes the last of them.
    pub fn expand_intrinsics(&self, keep: impl Fn(&Function, Value) -> bool) -> Cow<'_, Function> {
        let family = |inst| match self[inst].op {
            Op::Intrinsic(intrinsic) if !keep(self, inst) => Some(intrinsic.family),
            _ => None,
        };
        if self.insts().all(|inst| family(inst).is_none()) {
            return Cow::Borrowed(self);
        }
        let mut function = self.clone();
        function.mark_edited();
        for (block, data) in &self.blocks {
            function.blocks[block].insts.clear();
            for &inst in &data.insts {
                if let Some(family) = family(inst) {
                    Builder { function: &mut function, block }.redefine(family, inst);
                }
                function.blocks[block].insts.push(inst);
            }
        }
        Cow::Owned(function)
    }
}

impl Builder<'_> {
    /// Appends all but the last instruction of the expansion of `call`, which becomes the last.
    fn redefine(&mut self, family: Family, call: Value) {
        let start = self.function.blocks[self.block].insts.len();
        let original = self.function[call].clone();
        for (position, &arg) in (0..).zip(&original.args) {
            let promises = self.function.attributes.remove(&Slot::Argument(call, position));
            if let Some(promises) = promises.filter(|_| self.function.splat(arg).is_none()) {
                let promised = self.bitcast(arg, self.ty(arg));
                self.function.attributes.insert(Slot::Value(promised), promises);
                self.function[call].args[position as usize] = promised;
            }
        }
        let result = self.expand_move(family, call).unwrap_or_else(|| {
            let (args, immediate) = (self.function[call].args.clone(), immediate(self.function, call));
            self.expand(family, &args, immediate.unwrap_or(0) as u8, original.ty)
        });
        if self.function.blocks[self.block].insts[start..].last() != Some(&result) {
            self.bitcast(result, original.ty);
        }
        let Function { blocks, values, .. } = &mut *self.function;
        let insts = &mut blocks[self.block].insts;
        for &inst in &insts[start..] {
            let data = &mut values[inst];
            data.origin = original.origin.derived();
            match data.op {
                Op::Lanewise(Select) if !data.ty.lane().is_some_and(Scalar::is_float) => {}
                Op::Lanewise(op) => data.flags = original.flags & op.allowed_flags(),
                _ => {}
            }
        }
        values[call] = values[insts.pop().unwrap_or(result)].clone();
        values[call].name = original.name;
    }

    fn expand(&mut self, family: Family, args: &[Value], immediate: u8, ty: Type) -> Value {
        use Family::*;
        let (a, b) = (args[0], args[1 % args.len()]);
        let (bits, lane) = (self.bits(a), ty.lane().unwrap_or(Scalar::BOOL));
        match family {
            Overflow(op, extension) => self.overflow(op, extension, a, b),
            Plain(op) => self.lanewise(op, args),
            Pairwise(op) => {
                let [even, odd] = [0, 1].map(|start| self.within_halves(a, b, start, 2));
                self.lanewise(op, &[even, odd])
            }
            Lowest(&family) => {
                let (first, last) = (self.extract(a, 0), self.extract(b, 0));
                let args = if matches!(family, Round | ToFloats) { &[last][..] } else { &[first, last] };
                let lowest = self.expand(family, args, immediate, lane.into());
                self.insert(a, lowest, 0)
            }

            ShiftByScalar(op) | ShiftEach(op) => self.shift(op, a, b),
            ShiftByLowHalf(op) => {
                let count = self.low_half(b);
                self.shift(op, a, count)
            }
            ShiftEitherWay(rounding, extension) => self.shift_either_way(rounding, extension, a, b),
            ShiftInsert(op) => {
                let shift = if op == Shl { u128::unbounded_shl } else { u128::unbounded_shr };
                let kept = self.with_constant(And, a, !shift(lane.ones(), immediate.into()));
                let count = self.splat(ty, immediate.into());
                let shifted = self.shift(op, b, count);
                self.or(kept, shifted)
            }
            Pack(to) => {
                let joined = self.within_halves(a, b, 0, 1);
                self.saturate(joined, Sign, to, lane)
            }
            Narrow(from, to) => self.saturate(a, from, to, lane),
            ShiftNarrow(rounding, from, to) => {
                let shifted = self.shift_right(rounding, from, a, immediate.into());
                match to {
                    Some(to) => self.saturate(shifted, from, to, lane),
                    None => self.cast(Trunc, shifted, lane),
                }
            }

            MultiplyLong(extension) => self.long(Mul, extension, a, b),
            MultiplyHigh(extension) => {
                let product = self.long(Mul, extension, a, b);
                let high = self.shift_right(Rounding::Down, extension, product, bits);
                self.cast(Trunc, high, lane)
            }
            MultiplyHighRounded => {
                let product = self.long(Mul, Sign, a, b);
                let high = self.shift_right(Rounding::Nearest, Sign, product, bits - 1);
                self.cast(Trunc, high, lane)
            }
            DoubledHigh(rounding) => {
                let product = self.long(Mul, Sign, a, b);
                let high = self.shift_right(rounding, Sign, product, bits - 1);
                self.saturate(high, Sign, Sign, lane)
            }
            MultiplyAddWords => {
                let products = self.long(Mul, Sign, a, b);
                self.neighbours(Add, products)
            }
            MultiplyAddBytes => {
                let (a, b) = (self.cast(ZExt, a, lane), self.cast(SExt, b, lane));
                let products = self.mul(a, b);
                self.neighbours(SAddSat, products)
            }
            DotBytes(extension) => {
                let products = self.long(Mul, extension, b, args[2]);
                let pairs = self.add_pairs_long(extension, products, lane);
                let sums = self.neighbours(Add, pairs);
                self.add(a, sums)
            }
            Average | SignedAverage | Halve(..) => {
                let (op, extension, carry) = match family {
                    Halve(op, extension) => (op, extension, 0),
                    _ => (Add, if family == Average { Zero } else { Sign }, 1),
                };
                let exact = self.long(op, extension, a, b);
                let exact = if carry == 0 { exact } else { self.with_constant(Add, exact, carry) };
                let half = self.with_constant(LShr, exact, 1);
                self.cast(Trunc, half, lane)
            }
            AddPairsLong(extension) => self.add_pairs_long(extension, a, lane),
            AddAcrossLong(extension) => {
                let wide = self.resize(a, extension, Scalar::Int(2 * bits as u8));
                self.expand(Across(Add), &[wide], 0, ty)
            }
            Across(op) if lane.is_float() => {
                let last = (0..self.lanes(a).ilog2()).fold(a, |lanes, _| self.neighbours(op, lanes));
                self.extract(last, 0)
            }
            Across(op) => {
                let total = self.reduce(op, a);
                self.resize(total, Zero, lane)
            }
            Distance(extension) => self.distance(extension, a, b),
            SumOfDifferences => {
                let distances = self.distance(Zero, a, b);
                self.add_pairs_long(Zero, distances, lane)
            }
            SlidingDifferences => self.sliding_differences(a, b, immediate.into()),
            LeastAndPosition => self.least_and_position(a),
            ApplySign => {
                let [negative, nonzero] = [IntPredicate::Slt, IntPredicate::Ne].map(|predicate| {
                    let holds = self.with_constant(ICmp(predicate), b, 0);
                    self.cast(SExt, holds, lane)
                });
                let flipped = self.xor(a, negative);
                let signed = self.sub(flipped, negative);
                self.and(signed, nonzero)
            }
            Blend => {
                let negative = self.signs(args[2]);
                self.select(negative, b, a)
            }
            SignBits => {
                let negative = self.signs(a);
                let packed = self.bitcast(negative, Scalar::Int(self.lanes(a) as u8).into());
                self.resize(packed, Zero, lane)
            }
            Test(flag) => {
                let holds = self.test(flag, a, b);
                self.cast(ZExt, holds, lane)
            }

            AddSub | MultiplyAddSub => {
                let [difference, sum] = if let &[_, _, c] = args {
                    [self.fneg(c), c].map(|c| self.lanewise(Fma, &[a, b, c]))
                } else {
                    [self.fsub(a, b), self.fadd(a, b)]
                };
                let count = self.lanes(a);
                self.shuffle(difference, sum, (0..count).map(|at| at + at % 2 * count))
            }
            Lesser | Greater => {
                let first =
                    self.fcmp(if family == Lesser { FloatPredicate::Olt } else { FloatPredicate::Ogt }, a, b);
                self.select(first, a, b)
            }
            Compare => {
                use FloatPredicate::*;
                // The fifth bit only says whether a quiet NaN signals.
                let predicates =
                    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];
                let holds = self.fcmp(predicates[usize::from(immediate % 16)], a, b);
                let mask = self.cast(SExt, holds, Scalar::Int(bits as u8));
                self.bitcast(mask, ty)
            }
            CompareLowest(predicate) => {
                let (a, b) = (self.extract(a, 0), self.extract(b, 0));
                let holds = self.fcmp(predicate, a, b);
                self.cast(ZExt, holds, lane)
            }
            Round => {
                let modes = [RoundEven, Floor, Ceil, FTrunc];
                self.lanewise(modes.get(usize::from(immediate % 8)).copied().unwrap_or(RoundEven), &[a])
            }
            DotProduct => self.dot_product(a, b, immediate.into()),
            ToInts(rounding) => {
                let ints = self.convert_or_least(rounding, a, lane);
                self.pad(ints, ty)
            }
            LowestToInt(rounding, to) => {
                let lowest = self.extract(a, 0);
                self.convert_or_least(rounding, lowest, to)
            }
            ToFloats => {
                let floats = self.cast(FPTrunc, a, lane);
                self.pad(floats, ty)
            }
            RoundToInt(rounding, conversion) => {
                let rounded = if rounding == FTrunc { a } else { self.lanewise(rounding, &[a]) };
                self.cast(conversion, rounded, lane)
            }

            Reverse | Interleave | Deinterleave | Splice | SpliceRight | InsertVector | ExtractVector
            | ByteShuffle | TableLookup | TableLookupOr | PermuteHalves | Permute | InsertAndClear => {
                unreachable!("a verified lane move has been expanded")
            }
        }
    }
}
