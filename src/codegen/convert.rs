//! Conversions between lane types. One from a float never traps, whatever the float.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Opcode, Type, types};

use super::bits::low_lane;
use super::gather::{Piece, gather};
use super::graph::{Role, ones};
use super::integer::{extreme, sign_extended};
use super::lanes::{Lanes, register_type, scalar_type};
use super::node::{Node, int_of, vector_of};
use super::symbol::Routine;
use crate::ir::{Extension, LaneOp, Scalar, Shape, Signature, Syntax};

pub(super) fn is_conversion(op: LaneOp) -> bool {
    op.syntax() == Syntax::Cast || op.signature() == Signature::FloatToInt
}

/// How `op` reads or writes its integer.
fn extension(op: LaneOp) -> Extension {
    use LaneOp::*;
    if matches!(op, SExt | SIToFP | FPToSI | FPToSISat) { Extension::Sign } else { Extension::Zero }
}

/// Converts one scalar. An integer result may have bits set above its width.
pub(super) fn scalar(op: LaneOp, from: Scalar, to: Scalar, node: Node) -> Node {
    let extension = extension(op);
    let int = || if extension == Extension::Sign { sign_extended(node, from.bits()) } else { node };
    match (from, to) {
        (Scalar::Half, _) => scalar(op, Scalar::Double, to, half_to_double(node)),
        (_, Scalar::Half) => double_to_half(scalar(op, from, Scalar::Double, node)),
        (Scalar::Double, Scalar::Double) => node,
        (Scalar::Float, Scalar::Double) => node.convert(Opcode::Fpromote, types::F64),
        (Scalar::Double, Scalar::Float) => node.convert(Opcode::Fdemote, types::F32),
        _ if from.is_float() && to.bits() > 64 => float_to_long(node, to.bits(), extension),
        // Cranelift's scalar conversion tests for a NaN and for overflow with branches.
        _ if from.is_float() && node.graph.is_x86() && is_plain_on_x86(op, to.bits()) => {
            truncate_on_x86(low_lane(node)).lane(0).resize(scalar_type(to), extension)
        }
        _ if from.is_float() => saturated(node, int_of(to.bits().max(32)), to.bits(), extension)
            .resize(scalar_type(to), extension),
        _ if to.is_float() => int_to_float(int(), scalar_type(to), extension),
        _ => int().resize(scalar_type(to), extension),
    }
}

fn int_to_float(int: Node, to: Type, extension: Extension) -> Node {
    let routine = match (extension, to) {
        (Extension::Sign, _) if int.ty != types::I128 => return int.convert(Opcode::FcvtFromSint, to),
        (Extension::Zero, _) if int.ty != types::I128 => return int.convert(Opcode::FcvtFromUint, to),
        (Extension::Sign, types::F32) => Routine::I128ToF32,
        (Extension::Zero, types::F32) => Routine::U128ToF32,
        (Extension::Sign, _) => Routine::I128ToF64,
        (Extension::Zero, _) => Routine::U128ToF64,
    };
    int.graph.call(Role::Pinned, routine, &[int])
}

/// A float as an integer of type `ty`, saturated to `bits` bits.
fn saturated(float: Node, ty: Type, bits: u32, extension: Extension) -> Node {
    let opcode = if extension == Extension::Sign { Opcode::FcvtToSintSat } else { Opcode::FcvtToUintSat };
    let int = float.convert(opcode, ty);
    match extension {
        _ if bits == int.width() => int,
        Extension::Zero => extreme(Opcode::Umin, int, int.like(ones(bits))),
        Extension::Sign => extreme(
            Opcode::Smax,
            extreme(Opcode::Smin, int, int.like(ones(bits - 1))),
            int.like(!ones(bits - 1)),
        ),
    }
}

/// A float as an `i128`, saturated to `bits` bits. The routines are defined only within their range.
fn float_to_long(float: Node, bits: u32, extension: Extension) -> Node {
    let float = if float.ty == types::F32 { float.convert(Opcode::Fpromote, types::F64) } else { float };
    let (routine, digits) = if extension == Extension::Sign {
        (Routine::F64ToI128, bits - 1)
    } else {
        (Routine::F64ToU128, bits)
    };
    let limit = 2f64.powi(digits as i32);
    let (floor, least) = if extension == Extension::Sign { (-limit, !ones(digits)) } else { (0.0, 0) };
    let int = float.graph.call(Role::Pinned, routine, &[float]);
    let int = float.fcmp(FloatCC::LessThan, float.float(floor)).choose(int.like(least), int);
    let int = float.fcmp(FloatCC::GreaterThanOrEqual, float.float(limit)).choose(int.like(ones(digits)), int);
    float.is_nan().choose(int.like(0), int)
}

/// How many more bits the fraction of a double has than that of a half.
const EXTRA_DIGITS: u32 = 52 - 10;
/// The difference between their exponents' biases.
const EXTRA_BIAS: i32 = 1023 - 15;
const HALF_INFINITY: u128 = 0x7c00;
const DOUBLE_INFINITY: u128 = 0x7ff << 52;

pub(super) fn half_to_double(half: Node) -> Node {
    let bits = half.resize(types::I64, Extension::Zero);
    let size = bits & bits.like(0x7fff);
    let unscaled = (size << EXTRA_DIGITS).cast(types::F64);
    let finite = (unscaled * unscaled.float(2f64.powi(EXTRA_BIAS))).as_int();
    let is_finite = size.icmp(IntCC::UnsignedLessThan, size.like(HALF_INFINITY));
    (is_finite.choose(finite, finite | finite.like(DOUBLE_INFINITY)) | (bits ^ size) << 48).cast(types::F64)
}

pub(super) fn double_to_half(double: Node) -> Node {
    let (bits, bits_of) = (double.as_int(), |number: f64| double.float(number).as_int());
    // Positive floats are ordered as their bits are. 2^16 has the encoding of a half's infinity.
    let size = (bits & !bits.sign_bit()).binary(Opcode::Umin, bits_of(65536.0));
    let exponent = (size & size.like(DOUBLE_INFINITY)).binary(Opcode::Umax, bits_of(2f64.powi(-14)));
    // The last digit of this number is worth that of the half, so adding it rounds to even.
    let rounder = (exponent + exponent.like(u128::from(EXTRA_DIGITS) << 52)).cast(types::F64);
    let rounded = (size.cast(types::F64) + rounder - rounder) * double.float(1.0 / 2f64.powi(EXTRA_BIAS));
    let size = double.is_nan().choose(bits.like(HALF_INFINITY | 0x200), rounded.as_int() >> EXTRA_DIGITS);
    (size | (bits & bits.sign_bit()) >> 48).resize(types::I16, Extension::Zero)
}

/// Converts packed lanes, or gives `None` if they must go one by one.
pub(super) fn vector<'g>(op: LaneOp, lanes: &Lanes<'g>, to: Scalar) -> Option<Lanes<'g>> {
    let from = lanes.shape.lane;
    if !register_type(Shape { lane: to, count: 2 }).is_vector() || from == Scalar::Half || to == Scalar::Half
    {
        return None;
    }
    let result = match (from.is_float(), to.is_float()) {
        (false, false) if to == Scalar::BOOL => {
            lanes.map(|register| (register << (register.width() - 1)).is_negative())
        }
        (false, false) => resize(lanes, to.bits(), extension(op)),
        (false, true) => ints_to_floats(lanes, to, extension(op))?,
        (true, false) if to == Scalar::BOOL => return None,
        (true, false) => floats_to_ints(op, lanes, to.bits())?,
        (true, true) if to == Scalar::Double => promote(lanes),
        (true, true) => join_pairs(&lanes.map(|register| register.convert(Opcode::Fvdemote, types::F32X4))),
    };
    Some(result.of(to))
}

fn resize<'g>(lanes: &Lanes<'g>, width: u32, extension: Extension) -> Lanes<'g> {
    match extension {
        Extension::Zero if lanes.is_mask() => {
            lanes.resize(width, Extension::Sign).map(|mask| mask & mask.like(1))
        }
        _ => lanes.resize(width, extension),
    }
}

fn ints_to_floats<'g>(lanes: &Lanes<'g>, to: Scalar, extension: Extension) -> Option<Lanes<'g>> {
    let from = lanes.shape.lane.bits();
    // What is extended from under 32 bits is positive or signed, and x86 converts signed lanes best.
    let reading = if from < 32 { Extension::Sign } else { extension };
    let mut ints = (from <= to.bits()).then(|| resize(lanes, from.max(32), extension))?;
    if to == Scalar::Double && from < 64 {
        ints = match lanes.graph().is_x86() {
            true => split_pairs(&ints).map(|pair| pair.widen(reading, false).absorbed()),
            false => ints.resize(64, reading),
        };
    }
    Some(ints.map(|register| int_to_float(register, vector_of(scalar_type(to)), reading)))
}

/// Whether `op` can be `cvttps2dq` or `cvttpd2dq`. Out of range it gives poison, so any result will do.
fn is_plain_on_x86(op: LaneOp, bits: u32) -> bool {
    op == LaneOp::FPToSI && bits <= 32 || op == LaneOp::FPToUI && bits < 32
}

/// `cvttps2dq` or `cvttpd2dq`.
pub(super) fn truncate_on_x86(floats: Node) -> Node {
    let ints = floats.convert(Opcode::X86Cvtt2dq, floats.ty.as_int());
    if floats.width() == 32 { ints } else { narrowed(Opcode::Snarrow, ints) }
}

/// On x86, Cranelift converts doubles to vectors of integers only together with such a narrowing.
fn narrowed(opcode: Opcode, converted: Node) -> Node {
    converted.absorbed().verbatim(opcode, converted.like(0))
}

fn floats_to_ints<'g>(op: LaneOp, lanes: &Lanes<'g>, bits: u32) -> Option<Lanes<'g>> {
    let (is_x86, extension) = (lanes.graph().is_x86(), extension(op));
    let lanes = if bits == 64 && lanes.ty() == types::F32X4 { &promote(lanes) } else { lanes };
    let ty = lanes.ty().as_int();
    let needs_no_clamp = matches!(op, LaneOp::FPToSI | LaneOp::FPToUI);
    let ints = if is_x86 && is_plain_on_x86(op, bits) {
        lanes.map(truncate_on_x86)
    } else if !is_x86 || ty == types::I32X4 {
        lanes.map(|register| {
            saturated(register, ty, if needs_no_clamp { ty.lane_bits() } else { bits }, extension)
        })
    } else if bits == 32 {
        let opcode = if extension == Extension::Sign { Opcode::Snarrow } else { Opcode::Uunarrow };
        lanes.map(|register| narrowed(opcode, saturated(register, ty, 64, extension)))
    } else {
        return None;
    };
    Some(if ints.ty() == ty { ints } else { join_pairs(&ints) }.resize(bits, extension))
}

fn promote<'g>(floats: &Lanes<'g>) -> Lanes<'g> {
    split_pairs(floats).map(|pair| pair.convert(Opcode::FvpromoteLow, types::F64X2))
}

/// Lanes of 32 bits, two in each register.
fn split_pairs<'g>(lanes: &Lanes<'g>) -> Lanes<'g> {
    let count = lanes.shape.count;
    Lanes::new(
        lanes.shape,
        (0..count).step_by(2).map(|first| lanes.slice(first..count.min(first + 2)).registers[0]),
    )
}

/// The lanes that lie two in each register, packed.
fn join_pairs<'g>(pairs: &Lanes<'g>) -> Lanes<'g> {
    let pieces = (0..pairs.shape.count).map(|lane| Piece::Lane(pairs.registers[lane as usize / 2], lane % 2));
    Lanes::new(pairs.shape, gather(pairs.graph(), pairs.ty(), pieces))
}
