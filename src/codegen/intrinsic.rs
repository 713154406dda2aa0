//! The intrinsics for which a target has something better than their expansion.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, types};
use smallvec::SmallVec;

use super::convert::truncate_on_x86;
use super::gather::lookup;
use super::lanes::Lanes;
use super::multiply::{long_product, multiply_add_words, multiply_high};
use super::node::Node;
use crate::ir::Extension::{self, Sign, Zero};
use crate::ir::{Family, Function, LaneOp, Op, Rounding, Shape, Value};
use crate::target::Target;

/// Computes one register of the result from that register of each operand.
pub(super) type Rule = Box<dyn for<'g> Fn(&[Node<'g>]) -> Node<'g>>;

fn rule(rule: impl for<'g> Fn(&[Node<'g>]) -> Node<'g> + 'static) -> Rule {
    Box::new(rule)
}

fn binary(opcode: Opcode) -> Rule {
    rule(move |args| args[0].verbatim(opcode, args[1]))
}

/// How `call` is lowered, unless it is to be expanded.
pub(super) fn rule_for(function: &Function, call: Value, target: Target) -> Option<Rule> {
    use Family::*;
    let (Op::Intrinsic(intrinsic), args) = (&function[call].op, &function[call].args) else { return None };
    let shape = function[*args.first()?].ty.shape()?;
    let (width, is_x86) = (shape.lane.bits(), target.is_x86());
    // With constant indices a lookup is a shuffle, for which the target may have a shorter plan.
    let is_variable = function.constant(*args.last()?).is_none();
    let can_narrow = |from, to| !is_x86 || width <= 32 && (from, to) != (Zero, Zero);
    Some(match intrinsic.family {
        ByteShuffle if is_variable && is_x86 => rule(|args| lookup(args[0], args[1])),
        ByteShuffle if is_variable => rule(|args| lookup(args[0], args[1] & args[1].like(0x8f))),
        TableLookup if is_variable => rule(look_up_in_tables),
        TableLookupOr if is_variable => rule(look_up_or_keep),
        PermuteHalves if is_variable => rule(|args| permute(args[0], args[1])),
        ShiftByScalar(op) => rule(move |args| shift_out(op, args[0], args[1])),
        ShiftByLowHalf(op) if shape.bits() == 128 => {
            rule(move |args| shift_out(op, args[0], args[1].cast(types::I64X2).lane(0)))
        }
        Pack(to) => binary(narrowing(Sign, to)),
        Narrow(from, to) if can_narrow(from, to) => {
            rule(move |args| args[0].binary(narrowing(from, to), args[0]))
        }
        ShiftNarrow(rounding, from, Some(to)) if can_narrow(from, to) => rule(move |args| {
            let shifted = shift_right(args[0], args[1], from, rounding);
            shifted.binary(narrowing(from, to), shifted)
        }),
        MultiplyAddWords => rule(|args| multiply_add_words(args[0], args[1])),
        MultiplyAddBytes if is_x86 => rule(|args| args[1].binary(Opcode::X86Pmaddubsw, args[0])),
        MultiplyHigh(extension) => rule(move |args| multiply_high(args[0], args[1], extension)),
        MultiplyHighRounded if is_x86 => binary(Opcode::X86Pmulhrsw),
        MultiplyLong(extension) => rule(move |args| long_product(args[0], args[1], extension, false)),
        DoubledHigh(Rounding::Nearest) if width == 16 || !is_x86 => binary(Opcode::SqmulRoundSat),
        Average if width <= 16 || !is_x86 => binary(Opcode::AvgRound),
        Average => rule(|args| average(args[0], args[1], Zero, Rounding::Nearest)),
        SignedAverage => rule(|args| average(args[0], args[1], Sign, Rounding::Nearest)),
        Halve(LaneOp::Add, extension) => {
            rule(move |args| average(args[0], args[1], extension, Rounding::Down))
        }
        SumOfDifferences => rule(|args| sum_of_differences(args[0], args[1])),
        AddPairsLong(extension) if width <= 16 => rule(move |args| add_pairs(args[0], extension)),
        Pairwise(LaneOp::Add) if shape.bits() >= 128 && width < 64 && !is_x86 => binary(Opcode::IaddPairwise),
        ToInts(rounding) if is_x86 && (width == 32 || shape.bits() == 128) => {
            rule(move |args| to_ints(rounding, args[0]))
        }
        LowestToInt(rounding, to) if is_x86 && to.bits() == 32 => {
            rule(move |args| to_ints(rounding, args[0]).lane(0))
        }
        _ => return None,
    })
}

/// `rule` on each register. An operand of one register serves them all.
pub(super) fn apply<'g>(rule: &Rule, args: &[Lanes<'g>], shape: Shape) -> Lanes<'g> {
    let register = |index: usize| {
        let registers: SmallVec<[Node; 3]> =
            args.iter().map(|arg| arg.registers[index % arg.registers.len()]).collect();
        rule(&registers)
    };
    Lanes::new(shape, (0..args[0].registers.len()).map(register))
}

/// `tbl`, with the indices after the tables.
fn look_up_in_tables<'g>(args: &[Node<'g>]) -> Node<'g> {
    let (&indices, tables) = args.split_last().expect("a lookup has indices");
    let parts = (0..)
        .step_by(16)
        .zip(tables)
        .map(|(start, table)| table.binary(Opcode::Swizzle, indices - indices.like(start)));
    parts.fold(indices.like(0), |all, part| all | part)
}

/// `tbx`, with the lanes to keep before the tables.
fn look_up_or_keep<'g>(args: &[Node<'g>]) -> Node<'g> {
    let (indices, last) = (args[args.len() - 1], 16 * (args.len() as u128 - 2) - 1);
    indices
        .icmp(IntCC::UnsignedLessThanOrEqual, indices.like(last))
        .choose(look_up_in_tables(&args[1..]), args[0])
}

/// `vpermilps` and `vpermilpd`. The latter takes its index from bit 1.
fn permute<'g>(a: Node<'g>, indices: Node<'g>) -> Node<'g> {
    let size = a.width() / 8;
    let starts = ((indices << 2) & indices.like((16 - size).into())).permute(8, |at| at - at % size);
    lookup(a, starts.cast(types::I8X16) | a.graph.constant_lanes(types::I8X16, |at| (at % size).into()))
        .cast(a.ty)
}

/// A shift that goes on past the lane's width.
fn shift_out<'g>(op: LaneOp, a: Node<'g>, count: Node<'g>) -> Node<'g> {
    let most = count.like((a.width() - 1).into());
    if op == LaneOp::AShr {
        return a.binary(Opcode::Sshr, count.binary(Opcode::Umin, most));
    }
    let keeps = count.icmp(IntCC::UnsignedLessThanOrEqual, most).resize(a.ty.lane_type(), Zero);
    a.binary(if op == LaneOp::Shl { Opcode::Ishl } else { Opcode::Ushr }, count) & (-keeps).splat()
}

/// A right shift by at least one bit. Adding the last bit dropped afterwards cannot overflow.
fn shift_right<'g>(a: Node<'g>, count: Node<'g>, extension: Extension, rounding: Rounding) -> Node<'g> {
    let shifted = a.binary(if extension == Sign { Opcode::Sshr } else { Opcode::Ushr }, count);
    match rounding {
        Rounding::Down => shifted,
        Rounding::Nearest => shifted + (a.binary(Opcode::Ushr, count - count.like(1)) & a.like(1)),
    }
}

fn narrowing(from: Extension, to: Extension) -> Opcode {
    match (from, to) {
        (Sign, Sign) => Opcode::Snarrow,
        (Sign, Zero) => Opcode::Unarrow,
        (Zero, _) => Opcode::Uunarrow,
    }
}

/// Half of the exact sum, from the bits that both have and half of those that one has.
fn average<'g>(a: Node<'g>, b: Node<'g>, extension: Extension, rounding: Rounding) -> Node<'g> {
    let half = if extension == Sign { (a ^ b).sshr(1) } else { (a ^ b) >> 1 };
    if rounding == Rounding::Down { (a & b) + half } else { (a | b) - half }
}

fn add_pairs(a: Node, extension: Extension) -> Node {
    let [low, high] = [false, true].map(|upper| a.widen(extension, upper).absorbed());
    low.verbatim(Opcode::IaddPairwise, high)
}

/// `psadbw`, which Cranelift lacks.
fn sum_of_differences<'g>(a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let distances = a.binary(Opcode::UsubSat, b) | b.binary(Opcode::UsubSat, a);
    let quads = add_pairs(add_pairs(distances, Zero), Sign).cast(types::I64X2);
    (quads + (quads << 32)) >> 32
}

fn to_ints(rounding: LaneOp, floats: Node) -> Node {
    truncate_on_x86(if rounding == LaneOp::RoundEven { floats.unary(Opcode::Nearest) } else { floats })
}
