//! Integer multiplication and division on one register.

use cranelift_codegen::ir::{InstBuilder, Opcode, types};

use super::gather::{Piece, gather};
use super::graph::{Role, ones};
use super::integer::abs;
use super::node::Node;
use super::simplify::{leading_zeros, signed};
use super::symbol::Routine;
use crate::ir::{Extension, LaneOp};

pub(super) fn multiply<'g>(a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let is_shift = [a, b].iter().any(|factor| factor.uniform().is_some_and(u128::is_power_of_two));
    match a.ty {
        _ if is_shift => a * b,
        // SSE multiplies no bytes, so the even and the odd ones are done as words.
        types::I8X16 if a.graph.is_x86() => {
            let [a, b] = [a, b].map(|factor| factor.cast(types::I16X8));
            ((a * b) & a.like(0x00ff) | ((a >> 8) * (b & a.like(0xff00)))).cast(types::I8X16)
        }
        types::I64X2 => multiply_longs(a, b).unwrap_or_else(|| a * b),
        _ => a * b,
    }
}

/// A product of 64-bit lanes that takes fewer than Cranelift's seven instructions.
fn multiply_longs<'g>(a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    let is_widened = |opcode| a.operand_of(opcode).and(b.operand_of(opcode)).is_some();
    if [Opcode::SwidenLow, Opcode::SwidenHigh, Opcode::UwidenLow, Opcode::UwidenHigh]
        .into_iter()
        .any(is_widened)
    {
        return Some(a.absorbed().verbatim(Opcode::Imul, b.absorbed()));
    }
    if let Some((a, factor)) = b.uniform().map(|factor| (a, factor)).or_else(|| Some((b, a.uniform()?))) {
        let lowest = factor & factor.wrapping_neg();
        match [factor - lowest, (factor + lowest) & ones(64)].map(u128::is_power_of_two) {
            [true, _] => return Some(a * a.like(factor - lowest) + a * a.like(lowest)),
            [_, true] => return Some(a * a.like(factor + lowest) - a * a.like(lowest)),
            _ => {}
        }
    }
    let is_short = |factor| leading_zeros(factor) >= 32;
    (is_short(a) && is_short(b)).then(|| long_product(low_halves(a), low_halves(b), Extension::Zero, false))
}

/// A vector that begins with the low halves of the 64-bit lanes of `a`.
fn low_halves(a: Node) -> Node {
    let has = |pair: &[Node; 2], lane| pair[1].uniform() == Some(lane);
    let (source, first) = match (a.operands_of(Opcode::Band), a.operands_of(Opcode::Ushr)) {
        (Some(pair), _) if has(&pair, ones(32)) => (pair[0], 0),
        (_, Some(pair)) if has(&pair, 32) => (pair[0], 1),
        _ => (a, 0),
    };
    gather(a.graph, types::I32X4, [first, first + 2].map(|lane| Piece::before_shuffle(source, 32, lane)))[0]
}

/// The full products of the lower half of the lanes, or of the upper one.
pub(super) fn long_product<'g>(a: Node<'g>, b: Node<'g>, extension: Extension, upper: bool) -> Node<'g> {
    let [a, b] = [a, b].map(|factor| factor.widen(extension, upper).absorbed());
    a.verbatim(Opcode::Imul, b)
}

/// `pmaddwd`: the sums of neighbouring products of signed 16-bit lanes.
pub(super) fn multiply_add_words<'g>(a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let products = [false, true].map(|upper| long_product(a, b, Extension::Sign, upper));
    let [low, high] = if a.graph.is_x86() { products.map(Node::absorbed) } else { products };
    low.verbatim(Opcode::IaddPairwise, high)
}

/// The upper halves of the full products of vector lanes of up to 32 bits.
pub(super) fn multiply_high<'g>(a: Node<'g>, b: Node<'g>, extension: Extension) -> Node<'g> {
    let (graph, count) = (a.graph, a.ty.lane_count());
    if a.ty == types::I16X8 && extension == Extension::Sign && graph.is_x86() {
        // Cranelift has no lone `pmulhw`, but `pmaddwd` gives a full product where the other is zero.
        let only = |half| (b.cast(types::I32X4) & graph.constant_lanes(types::I32X4, |_| half)).cast(b.ty);
        let products = [multiply_add_words(a, only(0xffff)) >> 16, multiply_add_words(a, only(0xffff_0000))];
        return gather(graph, a.ty, (0..count).map(|lane| Piece::Lane(products[lane as usize % 2], lane)))[0];
    }
    let products = [false, true].map(|upper| long_product(a, b, extension, upper));
    let piece = |lane: u32| Piece::Lane(products[(2 * lane / count) as usize], (2 * lane + 1) % count);
    gather(graph, a.ty, (0..count).map(piece))[0]
}

/// A quotient or a remainder. No target divides vectors, so only a uniform constant can.
pub(super) fn divide<'g>(op: LaneOp, a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    let by_constant = b.uniform().filter(|&divisor| divisor != 0).and_then(|divisor| match op {
        LaneOp::URem if divisor.is_power_of_two() => Some(a & a.like(divisor - 1)),
        LaneOp::URem => Some(a - multiply(unsigned_quotient(a, divisor)?, b)),
        LaneOp::SRem => Some(a - multiply(signed_quotient(a, signed(divisor, a.width()))?, b)),
        LaneOp::SDiv => signed_quotient(a, signed(divisor, a.width())),
        _ => unsigned_quotient(a, divisor),
    });
    by_constant.or_else(|| (!a.ty.is_vector()).then(|| divide_scalars(op, a, b)))
}

/// A division that traps only where the IR is undefined, and so must stay where it is.
fn divide_scalars<'g>(op: LaneOp, a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let (opcode, routine) = match op {
        LaneOp::UDiv => (Opcode::Udiv, Routine::DivU128),
        LaneOp::SDiv => (Opcode::Sdiv, Routine::DivI128),
        LaneOp::URem => (Opcode::Urem, Routine::RemU128),
        _ => (Opcode::Srem, Routine::RemI128),
    };
    if a.ty == types::I128 {
        return a.graph.call(Role::Pinned, routine, &[a, b]);
    }
    a.graph.node(a.graph.append(Role::Pinned, |cursor| {
        let (inst, dfg) = cursor.ins().Binary(opcode, a.ty, a.value, b.value);
        dfg.first_result(inst)
    }))
}

/// Granlund and Montgomery's division by a multiplication, in the form that suits every divisor.
fn unsigned_quotient(a: Node, divisor: u128) -> Option<Node> {
    if divisor.is_power_of_two() {
        return Some(a >> divisor.ilog2());
    }
    if a.ty == types::I128 || a.ty == types::I64X2 {
        return None;
    }
    let log = divisor.ilog2() + 1;
    let magic = a.like((((1 << log) - divisor) << a.width()) / divisor + 1);
    let high = if a.ty.is_vector() {
        multiply_high(a, magic, Extension::Zero)
    } else {
        a.binary(Opcode::Umulhi, magic)
    };
    Some((high + ((a - high) >> 1)) >> (log - 1))
}

fn signed_quotient(a: Node, divisor: i128) -> Option<Node> {
    let (sign, size) = (a.sshr(a.width() - 1), divisor.unsigned_abs());
    let quotient = match size.is_power_of_two() {
        true => (a + (sign & a.like(size - 1))).sshr(size.ilog2()),
        false => (unsigned_quotient(abs(a), size)? ^ sign) - sign,
    };
    Some(if divisor < 0 { -quotient } else { quotient })
}
