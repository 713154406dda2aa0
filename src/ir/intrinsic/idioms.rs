//! The steps that expansions are made of.

use super::{Rounding, TestFlag};
use crate::ir::Extension::{self, Sign, Zero};
use crate::ir::IntPredicate::{Eq, Ne, Sgt, Slt, Ult};
use crate::ir::LaneOp::{self, *};
use crate::ir::{Builder, FloatPredicate, Lane, Scalar, Type, Value};

impl Builder<'_> {
    fn lane(&self, value: Value) -> Scalar {
        self.ty(value).lane().unwrap_or(Scalar::BOOL)
    }

    pub(super) fn bits(&self, value: Value) -> u32 {
        self.lane(value).bits()
    }

    /// An integer, extended or truncated to lanes of type `to`.
    pub(crate) fn resize(&mut self, value: Value, extension: Extension, to: Scalar) -> Value {
        match self.bits(value).cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.cast(Trunc, value, to),
            std::cmp::Ordering::Less => self.cast(if extension == Sign { SExt } else { ZExt }, value, to),
        }
    }

    fn as_ints(&mut self, value: Value) -> Value {
        let ints = self.ty(value).with_lane(Scalar::Int(self.bits(value) as u8));
        if ints == self.ty(value) { value } else { self.bitcast(value, ints) }
    }

    /// Whether the highest bit of each lane is set.
    pub(super) fn signs(&mut self, value: Value) -> Value {
        let ints = self.as_ints(value);
        self.with_constant(ICmp(Slt), ints, 0)
    }

    /// `value`, followed by as many zeros as make it a `ty`.
    pub(super) fn pad(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        let zeros = self.splat(self.ty(value), 0);
        self.shuffle(value, zeros, 0..2 * self.lanes(value))
    }

    /// Every `step`th lane from `start`, of the first 128 bits of `a` and `b`, then of the next.
    pub(super) fn within_halves(&mut self, a: Value, b: Value, start: u32, step: usize) -> Value {
        let count = self.lanes(a);
        let half = count.min(128 / self.bits(a));
        let firsts = (0..count).step_by(half as usize).flat_map(|first| [first, count + first]);
        self.shuffle(a, b, firsts.flat_map(|first| (first + start..first + half).step_by(step)))
    }

    /// `op` on each even lane and the next.
    pub(super) fn neighbours(&mut self, op: LaneOp, value: Value) -> Value {
        let pair = [0, 1].map(|start| self.swizzle(value, (start..self.lanes(value)).step_by(2)));
        self.lanewise(op, &pair)
    }

    /// The sums of as many neighbours as fill a lane of type `to`.
    pub(super) fn add_pairs_long(&mut self, extension: Extension, mut value: Value, to: Scalar) -> Value {
        while self.bits(value) < to.bits() {
            let wide = self.resize(value, extension, Scalar::Int(2 * self.bits(value) as u8));
            value = self.neighbours(Add, wide);
        }
        value
    }

    /// `op` at twice the width.
    pub(super) fn long(&mut self, op: LaneOp, extension: Extension, a: Value, b: Value) -> Value {
        let wide = Scalar::Int(2 * self.bits(a) as u8);
        let args = [a, b].map(|value| self.resize(value, extension, wide));
        self.lanewise(op, &args)
    }

    /// The nearest value of the narrower type `lane`.
    pub(super) fn saturate(
        &mut self,
        mut value: Value,
        from: Extension,
        to: Extension,
        lane: Scalar,
    ) -> Value {
        let most = lane.ones() >> u32::from(to == Sign);
        if from == Sign {
            value = self.with_constant(SMax, value, if to == Sign { !most } else { 0 });
        }
        value = self.with_constant(if from == Sign { SMin } else { UMin }, value, most);
        self.cast(Trunc, value, lane)
    }

    pub(super) fn distance(&mut self, extension: Extension, a: Value, b: Value) -> Value {
        if self.lane(a).is_float() {
            let difference = self.fsub(a, b);
            return self.lanewise(FAbs, &[difference]);
        }
        let ops = if extension == Sign { [SMax, SMin] } else { [UMax, UMin] };
        let [greater, lesser] = ops.map(|op| self.lanewise(op, &[a, b]));
        self.sub(greater, lesser)
    }

    /// A right shift by a constant from 1 to less than the width. Rounding cannot overflow.
    pub(super) fn shift_right(
        &mut self,
        rounding: Rounding,
        extension: Extension,
        value: Value,
        count: u32,
    ) -> Value {
        let shifted = self.with_constant(right_shift(extension), value, count.into());
        if rounding == Rounding::Down {
            return shifted;
        }
        let dropped = self.with_constant(LShr, value, (count - 1).into());
        let carry = self.with_constant(And, dropped, 1);
        self.add(shifted, carry)
    }

    /// The low 64 bits of a 128-bit vector.
    pub(super) fn low_half(&mut self, vector: Value) -> Value {
        let bits = self.bits(vector);
        let known = self.function.constant(vector).and_then(|lanes| {
            lanes[..lanes.len() / 2].iter().try_rfold(0, |high, lane| Some(high << bits | lane.bits()?))
        });
        if let Some(known) = known {
            return self.splat(Scalar::I64.into(), known);
        }
        let halves = self.bitcast(vector, Scalar::I64.by(2));
        self.extract(halves, 0)
    }

    /// A shift by a scalar or a vector, in which a count past the width shifts every bit out.
    pub(super) fn shift(&mut self, op: LaneOp, value: Value, count: Value) -> Value {
        let (lane, last) = (self.lane(value), u128::from(self.bits(value)) - 1);
        let lanes = self.function.constant(count).filter(|lanes| !lanes.contains(&Lane::Poison));
        if let Some(count) = lanes.and_then(|lanes| lanes.splat()) {
            return if count <= last || op == AShr {
                self.with_constant(op, value, count.min(last))
            } else {
                self.with_constant(And, value, 0)
            };
        }
        let spread = |builder: &mut Self, op, bound, extension| {
            let result = builder.with_constant(op, count, bound);
            let result = builder.resize(result, extension, lane);
            if builder.ty(count).is_vector() {
                result
            } else {
                builder.broadcast(result, builder.lanes(value))
            }
        };
        let clamped = spread(self, UMin, last, Zero);
        let shifted = self.lanewise(op, &[value, clamped]);
        if op == AShr {
            return shifted;
        }
        let within = spread(self, ICmp(Ult), last + 1, Sign);
        self.and(shifted, within)
    }

    pub(super) fn shift_either_way(
        &mut self,
        rounding: Rounding,
        extension: Extension,
        value: Value,
        counts: Value,
    ) -> Value {
        let (ty, bits) = (self.ty(value), self.bits(value));
        let lanes = self.function.constant(counts).filter(|lanes| !lanes.contains(&Lane::Poison));
        match lanes.and_then(|lanes| lanes.splat()).map(|count| count as i8) {
            Some(count @ 0..) => {
                let count = self.splat(ty, count as u128);
                return self.shift(Shl, value, count);
            }
            Some(count) if u32::from(count.unsigned_abs()) < bits => {
                return self.shift_right(rounding, extension, value, count.unsigned_abs().into());
            }
            _ => {}
        }
        let counts = self.with_constant(And, counts, 0xff);
        let left = self.shift(Shl, value, counts);
        // The complement of a negative count is one less than the distance to the right.
        let short = self.with_constant(Xor, counts, 0xff);
        let nearly = self.shift(right_shift(extension), value, short);
        let right = self.shift_right(rounding, extension, nearly, 1);
        let leftwards = self.with_constant(ICmp(Ult), counts, 0x80);
        self.select(leftwards, left, right)
    }

    pub(super) fn overflow(&mut self, op: LaneOp, extension: Extension, a: Value, b: Value) -> Value {
        let result = self.lanewise(op, &[a, b]);
        let overflowed = match (op, extension) {
            (Mul, _) if self.bits(a) <= 64 => {
                let exact = self.long(Mul, extension, a, b);
                let kept = self.resize(result, extension, self.lane(exact));
                self.icmp(Ne, exact, kept)
            }
            (Mul, _) => self.wide_product_overflows(extension, a, b),
            (Add, Zero) => self.icmp(Ult, result, a),
            (_, Zero) => self.icmp(Ult, a, b),
            (_, Sign) => {
                let fell = self.icmp(Slt, result, a);
                let should_fall = self.with_constant(ICmp(if op == Add { Slt } else { Sgt }), b, 0);
                self.xor(fell, should_fall)
            }
        };
        self.structure(&[result, overflowed])
    }

    /// Whether a product with no type of twice its width has overflowed.
    fn wide_product_overflows(&mut self, extension: Extension, a: Value, b: Value) -> Value {
        let magnitudes =
            [a, b].map(|value| if extension == Sign { self.lanewise(Abs, &[value]) } else { value });
        let [zeros_a, zeros_b] = magnitudes.map(|value| self.lanewise(Ctlz, &[value]));
        let zeros = self.add(zeros_a, zeros_b);
        let surely = self.with_constant(ICmp(Ult), zeros, (self.bits(a) - 1).into());
        // Otherwise the exact product has at most one bit too many, so half of it fits.
        let half = self.with_constant(LShr, magnitudes[0], 1);
        let half = self.mul(half, magnitudes[1]);
        let (too_high, doubled) = (self.signs(half), self.with_constant(Shl, half, 1));
        let whole = self.mul(magnitudes[0], magnitudes[1]);
        let carried = self.icmp(Ult, whole, doubled);
        let overflowed = [too_high, carried].into_iter().fold(surely, |any, next| self.or(any, next));
        if extension == Zero {
            return overflowed;
        }
        let mixed = self.xor(a, b);
        let negative = self.signs(mixed);
        let extra = self.cast(ZExt, negative, self.lane(a));
        let most = self.with_constant(Add, extra, self.lane(a).ones() >> 1);
        let beyond = self.icmp(Ult, most, whole);
        self.or(overflowed, beyond)
    }

    pub(super) fn test(&mut self, flag: TestFlag, a: Value, b: Value) -> Value {
        if flag == TestFlag::Mixed {
            let (zero, carry) = (self.test(TestFlag::Zero, a, b), self.test(TestFlag::Carry, a, b));
            let either = self.or(zero, carry);
            return self.with_constant(Xor, either, 1);
        }
        let (ints, mask) = (self.as_ints(a), self.as_ints(b));
        let ints = if flag == TestFlag::Carry { self.with_constant(Xor, ints, u128::MAX) } else { ints };
        let common = self.and(ints, mask);
        let set = if self.lane(a).is_float() {
            self.signs(common)
        } else {
            self.with_constant(ICmp(Ne), common, 0)
        };
        let packed = self.bitcast(set, Scalar::Int(self.lanes(a) as u8).into());
        self.with_constant(ICmp(Eq), packed, 0)
    }

    /// The high four bits of `control` choose the products, and the low four the lanes that get their sum.
    pub(super) fn dot_product(&mut self, a: Value, b: Value, control: u32) -> Value {
        let (count, half, zeros) = (self.lanes(a), 128 / self.bits(a), self.splat(self.ty(a), 0));
        let chosen =
            |bits: u32| (0..count).map(move |at| if bits >> (at % half) & 1 == 1 { at } else { count + at });
        let products = self.fmul(a, b);
        let mut sums = self.shuffle(products, zeros, chosen(control >> 4));
        for level in 0..half.ilog2() {
            let others = self.swizzle(sums, (0..count).map(|at| at ^ 1 << level));
            sums = self.fadd(sums, others);
        }
        self.shuffle(sums, zeros, chosen(control))
    }

    /// In each half, three bits of `control` choose where the window starts in `a`, and its block in `b`.
    pub(super) fn sliding_differences(&mut self, a: Value, b: Value, control: u32) -> Value {
        let places = (0..self.lanes(a) / 2).map(|at| (at / 8 * 16, at % 8, control >> (at / 8 * 3)));
        let [w, x, y, z] = [0, 1, 2, 3].map(|byte| {
            let window =
                self.swizzle(a, places.clone().map(|(half, at, control)| half + (control & 4) + at + byte));
            let block =
                self.swizzle(b, places.clone().map(|(half, _, control)| half + control % 4 * 4 + byte));
            let distance = self.distance(Zero, window, block);
            self.cast(ZExt, distance, Scalar::I16)
        });
        let (low, high) = (self.add(w, x), self.add(y, z));
        self.add(low, high)
    }

    /// With its position below each value, one minimum finds both.
    pub(super) fn least_and_position(&mut self, words: Value) -> Value {
        let positions = self.vector(std::array::from_fn::<u16, 8, _>(|at| at as u16));
        let pairs = self.shuffle(positions, words, (0..16).map(|at| at / 2 + at % 2 * 8));
        let keys = self.bitcast(pairs, Scalar::I32.by(8));
        let least = self.reduce(UMin, keys);
        let zeros = self.splat(Scalar::I32.by(4), 0);
        let placed = self.insert(zeros, least, 0);
        let placed = self.bitcast(placed, self.ty(words));
        self.swizzle(placed, [1, 0, 2, 3, 4, 5, 6, 7])
    }

    /// x86's conversion, which gives the least integer for a NaN and for whatever does not fit.
    pub(super) fn convert_or_least(&mut self, rounding: LaneOp, value: Value, to: Scalar) -> Value {
        let rounded = if rounding == FTrunc { value } else { self.lanewise(rounding, &[value]) };
        let least: u128 = 1 << (to.bits() - 1);
        let bound =
            if self.bits(value) == 32 { (least as f32).to_bits().into() } else { (least as f64).to_bits() };
        let fits = self.with_constant(FCmp(FloatPredicate::Olt), rounded, bound.into());
        let converted = self.cast(FPToSISat, rounded, to);
        let least = self.splat(self.ty(converted), least);
        self.select(fits, converted, least)
    }
}

fn right_shift(extension: Extension) -> LaneOp {
    if extension == Sign { AShr } else { LShr }
}
