//! Spells constants.

use std::fmt::{self, Display, Formatter};

use smol_str::format_smolstr;

use crate::ir::{Aggregate, Lane, Scalar, Type};

/// The constant of type `ty` that has these lanes, without its leading type: `<i8 1, i8 poison>`.
/// If the lanes do not suit the type it is `<invalid>`, which no reader takes.
pub fn print_constant(ty: Type, lanes: &[Lane]) -> String {
    constant(ty, lanes).to_string()
}

pub fn constant(ty: Type, lanes: &[Lane]) -> impl Display {
    fmt::from_fn(move |f| match ty.lane_count() == Some(lanes.len() as u64) {
        true => write_constant(f, ty, lanes),
        false => f.write_str("<invalid>"),
    })
}

fn write_constant(f: &mut Formatter, ty: Type, lanes: &[Lane]) -> fmt::Result {
    let all = |lane| lanes.iter().all(|&other| other == lane);
    match (ty, lanes) {
        (Type::Scalar(scalar), &[Lane::Bits(bits)]) => write_scalar(f, scalar, bits),
        (Type::Vector(..) | Type::Aggregate(_), _) if ty.lane_count().is_some() && all(Lane::Bits(0)) => {
            f.write_str("zeroinitializer")
        }
        _ if all(Lane::Poison) => f.write_str("poison"),
        _ if all(Lane::Undef) => f.write_str("undef"),
        (Type::Aggregate(aggregate), _) => {
            let (open, close) = match aggregate.as_ref() {
                Aggregate::Array { .. } => ("[", "]"),
                Aggregate::Struct { packed: false, .. } => ("{ ", " }"),
                Aggregate::Struct { packed: true, .. } => ("<{ ", " }>"),
            };
            let mut rest = lanes;
            for (position, field) in ty.fields().enumerate() {
                let own = rest.split_off(..field.lane_count().unwrap_or(0) as usize).unwrap_or_default();
                write!(f, "{}{field} ", if position == 0 { open } else { ", " })?;
                write_constant(f, field, own)?;
            }
            f.write_str(close)
        }
        _ => {
            let scalar = ty.lane().map_or(Type::Void, Type::from);
            let separator = format_smolstr!(", {scalar} ");
            for (position, lane) in lanes.chunks(1).enumerate() {
                match position {
                    0 => f.write_str("<").and_then(|()| f.write_str(&separator[2..]))?,
                    _ => f.write_str(&separator)?,
                }
                match (scalar, lane) {
                    (Type::Scalar(scalar), &[Lane::Bits(bits)]) => write_scalar(f, scalar, bits),
                    _ => write_constant(f, scalar, lane),
                }?;
            }
            f.write_str(">")
        }
    }
}

fn write_scalar(f: &mut Formatter, scalar: Scalar, bits: u128) -> fmt::Result {
    let double = match scalar {
        Scalar::BOOL => return (bits != 0).fmt(f),
        // An `i64` prints several times as fast as an `i128`.
        Scalar::Int(width @ ..=64) => return (signed(bits, width.into()) as i64).fmt(f),
        Scalar::Int(width) => return signed(bits, width.into()).fmt(f),
        Scalar::Pointer(_) if bits == 0 => return f.write_str("null"),
        Scalar::Pointer(_) => return write!(f, "inttoptr (i64 {bits} to {scalar})"),
        Scalar::Half => return write!(f, "0xH{bits:04X}"),
        Scalar::Double => f64::from_bits(bits as u64),
        Scalar::Float => match f32::from_bits(bits as u32) {
            // A conversion might make a signalling NaN quiet.
            nan if nan.is_nan() => {
                f64::from_bits((bits >> 31 << 63 | 0x7ff << 52 | bits << 29 & !(1 << 63)) as u64)
            }
            number => number.into(),
        },
    };
    // Like LLVM, use decimals where seven digits are exact. Those of a whole number need no search.
    if (1.0..1e7).contains(&double.abs()) && f64::from(double as i32) == double {
        let power = (double as i32).unsigned_abs().ilog10();
        let digits = double as i32 * 10i32.pow(6 - power);
        return write!(f, "{}.{:06}e+0{power}", digits / 1_000_000, digits.abs() % 1_000_000);
    }
    let shortest = format_smolstr!("{double:e}");
    let (digits, power) = shortest.split_once('e').unwrap_or_default();
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    match power.parse::<i32>() {
        Ok(power) if fraction.len() <= 6 => write!(f, "{whole}.{fraction:0<6}e{power:+03}"),
        _ => write!(f, "0x{:016X}", double.to_bits()),
    }
}

/// The number that the low `width` bits stand for in two's complement.
pub fn signed(bits: u128, width: u32) -> i128 {
    (bits as i128) << (128 - width) >> (128 - width)
}
