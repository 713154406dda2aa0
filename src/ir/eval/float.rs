//! The operations on floats.
//!
//! All are computed in `f64` and rounded to the lane's format. That rounds as one step would,
//! because `f64` has more than twice the digits of the narrower formats. The exceptions, `fma`
//! and conversions from integers, are computed at their own width.

use std::cmp::Ordering;

use half::f16;

use super::{Evaluation, Latitude, Operation};
use crate::ir::{Flags, LaneOp, Scalar};

/// The encoding of a float type.
#[derive(Clone, Copy)]
pub(crate) struct Format(Scalar);

impl Format {
    /// The encoding of `ty`, if it is a float.
    pub fn of(ty: Scalar) -> Option<Self> {
        ty.is_float().then_some(Self(ty))
    }

    /// The bits below the exponent.
    pub fn mantissa(self) -> u128 {
        match self.0 {
            Scalar::Half => (1 << 10) - 1,
            Scalar::Float => (1 << 23) - 1,
            _ => (1 << 52) - 1,
        }
    }

    /// The bit that makes a NaN quiet.
    pub fn quiet_bit(self) -> u128 {
        self.mantissa().div_ceil(2)
    }

    /// Positive infinity, which is also the mask of the exponent.
    pub fn infinity(self) -> u128 {
        self.magnitude(!self.mantissa())
    }

    /// The positive quiet NaN without a payload.
    pub fn nan(self) -> u128 {
        self.infinity() | self.quiet_bit()
    }

    pub fn magnitude(self, bits: u128) -> u128 {
        bits & (self.0.sign_bit() - 1)
    }

    pub fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub fn is_signalling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub fn decode(self, bits: u128) -> f64 {
        match self.0 {
            Scalar::Half => f16::from_bits(bits as u16).to_f64(),
            Scalar::Float => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The nearest value, with ties to even.
    pub fn encode(self, value: f64) -> u128 {
        match self.0 {
            Scalar::Half => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Scalar::Float => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        }
    }

    /// Whether `bits` break the promise of `nnan` or `ninf` in `flags`.
    fn breaks(self, flags: Flags, bits: u128) -> bool {
        flags.contains(Flags::NNAN) && self.is_nan(bits)
            || flags.contains(Flags::NINF) && self.magnitude(bits) == self.infinity()
    }

    /// `bits`, with the other sign if it is a zero that may and does change.
    fn flip_zero(self, flags: Flags, bits: u128, choose: &mut dyn FnMut(Latitude) -> bool) -> u128 {
        let flips = flags.contains(Flags::NSZ) && self.magnitude(bits) == 0 && choose(Latitude::FlipZero);
        if flips { bits ^ self.0.sign_bit() } else { bits }
    }
}

/// Keeps in the last digit whether any were lost, so that a second rounding sees no false tie.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let rounded_up = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(rounded_up)) | 1)
}

pub(super) fn eval(
    operation: Operation,
    mut args: [u128; 3],
    choose: &mut dyn FnMut(Latitude) -> bool,
) -> Evaluation {
    use LaneOp::*;
    let Operation { op, flags, from, to } = operation;
    let mut values = [0.0; 3];
    for position in 0..op.arity() {
        let Some(format) = Format::of(operation.operand(position)) else { continue };
        if format.breaks(flags, args[position]) {
            return Evaluation::Poison;
        }
        args[position] = format.flip_zero(flags, args[position], choose);
        values[position] = format.decode(args[position]);
    }
    let ([a, b, _], [x, y, z], format) = (args, values, Format(to));
    let number = |value: f64| match value.is_nan() {
        true => Evaluation::Nan,
        false => Evaluation::Bits(format.encode(value)),
    };
    let result = match op {
        FNeg => Evaluation::Bits(a ^ to.sign_bit()),
        FAbs => Evaluation::Bits(format.magnitude(a)),
        CopySign => Evaluation::Bits(format.magnitude(a) | b & to.sign_bit()),
        FAdd => number(x + y),
        FSub => number(x - y),
        FMul => number(x * y),
        FDiv => number(x / y),
        FRem => number(x % y),
        Sqrt => number(x.sqrt()),
        FMulAdd if choose(Latitude::Unfuse) => number(format.decode(format.encode(x * y)) + z),
        Fma | FMulAdd if to == Scalar::Float => number((x as f32).mul_add(y as f32, z as f32).into()),
        Fma | FMulAdd => number(x.mul_add(y, z)),
        MinNum | MaxNum if x.is_nan() != y.is_nan() => {
            let signals = format.is_signalling(a) || format.is_signalling(b);
            if signals && !choose(Latitude::IgnoreSignal) { Evaluation::Nan } else { number(x.min(y)) }
        }
        MinNum | MaxNum | Minimum | Maximum if x.is_nan() || y.is_nan() => Evaluation::Nan,
        MinNum | Minimum => number(std::cmp::min_by(x, y, f64::total_cmp)),
        MaxNum | Maximum => number(std::cmp::max_by(x, y, f64::total_cmp)),
        Floor => number(x.floor()),
        Ceil => number(x.ceil()),
        FTrunc => number(x.trunc()),
        Round => number(x.round()),
        RoundEven | Rint | NearbyInt => number(x.round_ties_even()),
        // Past this exponent every finite number overflows or vanishes.
        Ldexp => number(libm::scalbn(x, from.signed(b).clamp(-4096, 4096) as i32)),
        FPTrunc | FPExt => number(x),
        UIToFP if flags.contains(Flags::NNEG) && from.signed(a) < 0 => Evaluation::Poison,
        UIToFP => number(if to == Scalar::Float { (a as f32).into() } else { a as f64 }),
        SIToFP if to == Scalar::Float => number((from.signed(a) as f32).into()),
        SIToFP => number(from.signed(a) as f64),
        FPToSI | FPToUI | FPToSISat | FPToUISat => to_int(op, x.trunc(), to),
        FCmp(predicate) => {
            let relation = match x.partial_cmp(&y) {
                Some(Ordering::Equal) => 0,
                Some(Ordering::Greater) => 1,
                Some(Ordering::Less) => 2,
                None => 3,
            };
            Evaluation::Bits(predicate as u128 >> relation & 1)
        }
        _ => unreachable!("{op:?} is not a float operation"),
    };
    finish(operation, result, choose)
}

/// Applies the fast-math flags to a result.
pub(super) fn finish(
    Operation { flags, to, .. }: Operation,
    result: Evaluation,
    choose: &mut dyn FnMut(Latitude) -> bool,
) -> Evaluation {
    match (result, Format::of(to).filter(|_| !flags.is_empty())) {
        (Evaluation::Nan, _) if flags.contains(Flags::NNAN) => Evaluation::Poison,
        (Evaluation::Bits(bits), Some(format)) if format.breaks(flags, bits) => Evaluation::Poison,
        (Evaluation::Bits(bits), Some(format)) => Evaluation::Bits(format.flip_zero(flags, bits, choose)),
        _ => result,
    }
}

fn to_int(op: LaneOp, whole: f64, to: Scalar) -> Evaluation {
    let half = to.sign_bit() as f64;
    let (range, saturated) = match op {
        LaneOp::FPToSI | LaneOp::FPToSISat => {
            let least = to.signed(to.sign_bit());
            (-half..half, (whole as i128).clamp(least, !least) as u128 & to.ones())
        }
        _ => (0.0..2.0 * half, (whole as u128).min(to.ones())),
    };
    let saturates = matches!(op, LaneOp::FPToSISat | LaneOp::FPToUISat);
    if saturates || range.contains(&whole) { Evaluation::Bits(saturated) } else { Evaluation::Poison }
}
