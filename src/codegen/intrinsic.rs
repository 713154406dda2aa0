//! The intrinsics for which a target has something better than their expansion.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, types};

use super::gather::lookup;
use super::lanes::Lanes;
use super::multiply::{multiply_add_words, multiply_high};
use super::node::Node;
use crate::ir::{Extension, Family, Function, LaneOp, Op, Scalar, Shape, Value};
use crate::target::Target;

/// Computes one register of the result from that register of the first two operands.
type Rule = for<'g> fn(Node<'g>, Node<'g>) -> Node<'g>;

/// How `call` is lowered, if it is not to be expanded.
pub(super) fn rule(function: &Function, call: Value, target: Target) -> Option<Rule> {
    use Extension::{Sign, Zero};
    let (Op::Intrinsic(intrinsic), &[first, second]) = (&function[call].op, &function[call].args[..]) else {
        return None;
    };
    let shape = function[first].ty.shape()?;
    let is_variable = function.constant(second).is_none();
    Some(match intrinsic.family {
        Family::ByteShuffle if is_variable && target.is_x86() => |table, indices| lookup(table, indices),
        Family::ByteShuffle if is_variable => |table, indices| lookup(table, indices & indices.like(0x8f)),
        Family::TableLookup if is_variable => |table, indices| table.binary(Opcode::Swizzle, indices),
        Family::ShiftByScalar(LaneOp::Shl) => |a, count| shift_out(Opcode::Ishl, a, count),
        Family::ShiftByScalar(LaneOp::LShr) => |a, count| shift_out(Opcode::Ushr, a, count),
        Family::ShiftByScalar(LaneOp::AShr) => |a, count| shift_out(Opcode::Sshr, a, count),
        Family::ShiftByLowHalf(LaneOp::Shl) if shape.bits() == 128 => {
            |a, count| shift_out(Opcode::Ishl, a, count)
        }
        Family::ShiftByLowHalf(LaneOp::LShr) if shape.bits() == 128 => {
            |a, count| shift_out(Opcode::Ushr, a, count)
        }
        Family::ShiftByLowHalf(LaneOp::AShr) if shape.bits() == 128 => {
            |a, count| shift_out(Opcode::Sshr, a, count)
        }
        Family::Pack(Sign) => |a, b| a.binary(Opcode::Snarrow, b),
        Family::Pack(Zero) => |a, b| a.binary(Opcode::Unarrow, b),
        Family::MultiplyAddWords => |a, b| multiply_add_words(a, b),
        Family::MultiplyAddBytes if target.is_x86() => {
            |unsigned, signed| signed.binary(Opcode::X86Pmaddubsw, unsigned)
        }
        Family::MultiplyHigh(Sign) => |a, b| multiply_high(a, b, Sign),
        Family::MultiplyHigh(Zero) => |a, b| multiply_high(a, b, Zero),
        Family::MultiplyHighRounded if target.is_x86() => |a, b| a.binary(Opcode::X86Pmulhrsw, b),
        Family::Average if shape.lane.bits() <= 16 || !target.is_x86() => {
            |a, b| a.binary(Opcode::AvgRound, b)
        }
        Family::SumOfDifferences => |a, b| sum_of_differences(a, b),
        Family::Pairwise(LaneOp::Add)
            if shape.bits() >= 128 && shape.lane != Scalar::I64 && !target.is_x86() =>
        {
            |a, b| a.verbatim(Opcode::IaddPairwise, b)
        }
        _ => return None,
    })
}

/// `rule` on each register. An operand of one register serves them all.
pub(super) fn apply<'g>(rule: Rule, [a, b]: [Lanes<'g>; 2], shape: Shape) -> Lanes<'g> {
    Lanes::new(shape, a.registers.iter().zip(b.registers.iter().cycle()).map(|(&a, &b)| rule(a, b)))
}

/// A shift that goes on past the lane's width, by a scalar or by the low half of a vector.
fn shift_out<'g>(opcode: Opcode, a: Node<'g>, count: Node<'g>) -> Node<'g> {
    let count = if count.ty.is_vector() { count.cast(types::I64X2).lane(0) } else { count };
    let most = count.like((a.width() - 1).into());
    if opcode == Opcode::Sshr {
        return a.binary(opcode, count.binary(Opcode::Umin, most));
    }
    let keeps = count.icmp(IntCC::UnsignedLessThanOrEqual, most).resize(a.ty.lane_type(), Extension::Zero);
    a.binary(opcode, count) & (-keeps).splat()
}

/// `psadbw`, which Cranelift lacks.
fn sum_of_differences<'g>(a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let pairs = |lanes: Node<'g>, extension| {
        let [low, high] = [false, true].map(|upper| lanes.widen(extension, upper).absorbed());
        low.verbatim(Opcode::IaddPairwise, high)
    };
    let distances = a.binary(Opcode::UsubSat, b) | b.binary(Opcode::UsubSat, a);
    let quads = pairs(pairs(distances, Extension::Zero), Extension::Sign).cast(types::I64X2);
    (quads + (quads << 32)) >> 32
}
