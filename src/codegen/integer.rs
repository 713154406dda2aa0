//! Integer operations on one register.
//!
//! A scalar of an odd width comes zero-extended, and whoever asked clears what the result has above
//! that width.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, types};

use super::gather::{Piece, gather, lookup};
use super::graph::ones;
use super::multiply::{divide, multiply};
use super::node::{Node, ints_of};
use crate::ir::{Extension, IntPredicate, LaneOp};

/// `op` on lanes of `bits` bits, or `None` for vectors that must go lane by lane.
pub(super) fn compute<'g>(op: LaneOp, bits: u32, args: &[Node<'g>]) -> Option<Node<'g>> {
    use LaneOp::*;
    let (a, b) = (args[0], args[1.min(args.len() - 1)]);
    let unused = a.width() - bits;
    let signed = |node| sign_extended(node, bits);
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => multiply(a, b),
        UDiv | URem => divide(op, a, b)?,
        SDiv | SRem => divide(op, signed(a), signed(b))?,
        Shl => shift(Opcode::Ishl, a, b),
        LShr => shift(Opcode::Ushr, a, b),
        AShr => shift(Opcode::Sshr, signed(a), b),
        And => a & b,
        Or => rotation(a, b).or_else(|| rotation(b, a)).unwrap_or_else(|| a | b),
        Xor => a ^ b,
        SMin => extreme(Opcode::Smin, signed(a), signed(b)),
        SMax => extreme(Opcode::Smax, signed(a), signed(b)),
        UMin => extreme(Opcode::Umin, a, b),
        UMax => extreme(Opcode::Umax, a, b),
        Abs => abs(signed(a)),
        SAddSat | UAddSat | SSubSat | USubSat => saturating(op, a << unused, b << unused) >> unused,
        FShl | FShr => funnel(op, bits, [a, b], args[2])?,
        CtPop => count_ones(a),
        Ctlz if a.ty.is_vector() => {
            count_ones(!(0..bits.ilog2()).fold(a, |smear, step| smear | smear >> (1 << step)))
        }
        Ctlz => a.unary(Opcode::Clz) - a.like(unused.into()),
        Cttz if a.ty.is_vector() => count_ones(!a & (a - a.like(1))),
        Cttz => (a | a.like(!ones(bits))).unary(Opcode::Ctz),
        BSwap => swap_bytes(a) >> unused,
        BitReverse if a.ty.is_vector() => reverse_within_bytes(swap_bytes(a)),
        BitReverse => a.unary(Opcode::Bitrev) >> unused,
        SCmp => three_way(IntCC::SignedLessThan, signed(a), signed(b)),
        UCmp => three_way(IntCC::UnsignedLessThan, a, b),
        ICmp(predicate) => match condition(predicate) {
            cond if cond == cond.unsigned() => a.icmp(cond, b),
            cond => signed(a).icmp(cond, signed(b)),
        },
        _ => return None,
    })
}

/// A lane of `bits` bits, with its sign in the rest of its register.
pub(super) fn sign_extended(node: Node, bits: u32) -> Node {
    let unused = node.width() - bits;
    if unused == 0 { node } else { (node << unused).sshr(unused) }
}

fn condition(predicate: IntPredicate) -> IntCC {
    match predicate {
        IntPredicate::Eq => IntCC::Equal,
        IntPredicate::Ne => IntCC::NotEqual,
        IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
        IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
        IntPredicate::Ult => IntCC::UnsignedLessThan,
        IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
        IntPredicate::Sgt => IntCC::SignedGreaterThan,
        IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
        IntPredicate::Slt => IntCC::SignedLessThan,
        IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
    }
}

/// `Smin`, `Smax`, `Umin` or `Umax`.
pub(super) fn extreme<'g>(opcode: Opcode, a: Node<'g>, b: Node<'g>) -> Node<'g> {
    if a.ty != types::I128 && a.ty != types::I64X2 {
        return a.binary(opcode, b);
    }
    let less = if matches!(opcode, Opcode::Smin | Opcode::Smax) {
        IntCC::SignedLessThan
    } else {
        IntCC::UnsignedLessThan
    };
    if matches!(opcode, Opcode::Smin | Opcode::Umin) {
        a.icmp(less, b).choose(a, b)
    } else {
        a.icmp(less, b).choose(b, a)
    }
}

pub(super) fn abs(a: Node) -> Node {
    if a.ty == types::I128 { a.is_negative().choose(-a, a) } else { a.unary(Opcode::Iabs) }
}

fn saturating<'g>(op: LaneOp, a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let is_native = a.ty.is_vector() && (a.width() <= 16 || !a.graph.is_x86());
    let unless_overflowed = |result: Node<'g>, overflow: Node<'g>| {
        overflow.is_negative().choose(result.sshr(a.width() - 1) ^ a.sign_bit(), result)
    };
    match op {
        LaneOp::SAddSat if is_native => a.binary(Opcode::SaddSat, b),
        LaneOp::UAddSat if is_native => a.binary(Opcode::UaddSat, b),
        LaneOp::SSubSat if is_native => a.binary(Opcode::SsubSat, b),
        _ if is_native => a.binary(Opcode::UsubSat, b),
        LaneOp::SAddSat => unless_overflowed(a + b, ((a + b) ^ a) & ((a + b) ^ b)),
        LaneOp::SSubSat => unless_overflowed(a - b, ((a - b) ^ a) & (a ^ b)),
        LaneOp::UAddSat => extreme(Opcode::Umin, a, !b) + b,
        _ => extreme(Opcode::Umax, a, b) - b,
    }
}

/// -1, 0 or 1: in an `i8` for scalars, and in lanes of the same width for vectors.
fn three_way<'g>(less: IntCC, a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let (below, above) = (a.icmp(less, b), b.icmp(less, a));
    if a.ty.is_vector() { below - above } else { above - below }
}

/// A vector's one scalar if it is known to be a splat, or else `node` itself.
fn unsplat(node: Node) -> Node {
    let constant = node.uniform().map(|lane| node.graph.constant(node.ty.lane_type(), lane));
    constant.or_else(|| node.operand_of(Opcode::Splat)).unwrap_or(node)
}

/// Each lane shifted by its amount, modulo its width. Cranelift has one amount for all lanes.
fn shift<'g>(opcode: Opcode, a: Node<'g>, amounts: Node<'g>) -> Node<'g> {
    let (amounts, width, graph) = (unsplat(amounts), a.width(), a.graph);
    if !amounts.ty.is_vector() {
        return a.binary(opcode, amounts.resize(types::I32, Extension::Zero));
    }
    match amounts.constant_lanes() {
        Some(mut lanes) if opcode == Opcode::Ishl && width < 64 => {
            multiply(a, graph.constant_lanes(a.ty, |_| 1 << (lanes.next().unwrap_or(0) % u128::from(width))))
        }
        // Added to the exponent of 1.0, an amount gives its power of two. 2^31 converts to its own bits.
        None if opcode == Opcode::Ishl && width == 32 && graph.is_x86() => {
            a * ((amounts << 23) + a.like(1f32.to_bits().into()))
                .cast(types::F32X4)
                .convert(Opcode::X86Cvtt2dq, a.ty)
        }
        // On NEON each variable amount takes several instructions to reach the shifter.
        _ if width == 64 || width == 32 && (graph.is_x86() || amounts.bits().is_some()) => {
            let piece = |lane| Piece::Lane(shift(opcode, a, amounts.lane(lane)), lane);
            gather(graph, a.ty, (0..a.ty.lane_count()).map(piece))[0]
        }
        _ => (0..width.ilog2()).fold(a, |a, bit| {
            let signs = (amounts.cast(ints_of(width.max(16))) << (width - 1 - bit)).cast(a.ty);
            signs.is_negative().choose(a.shift(opcode, 1 << bit), a)
        }),
    }
}

/// `fshl` or `fshr`.
fn funnel<'g>(op: LaneOp, bits: u32, [high, low]: [Node<'g>; 2], amounts: Node<'g>) -> Option<Node<'g>> {
    let amounts = unsplat(amounts);
    let is_left = op == LaneOp::FShl;
    if let Some(amount) = amounts.uniform().map(|amount| (amount % u128::from(bits)) as u32) {
        let left = if is_left { amount } else { bits - amount };
        return Some(match left {
            0 => high,
            _ if left == bits => low,
            _ if high == low && bits == high.width() => rotate(high, left),
            _ => high << left | low >> (bits - left),
        });
    }
    let amounts = divide(LaneOp::URem, amounts, amounts.like(bits.into()))?;
    // Shifting by one first keeps the second amount below the width.
    let rest = amounts.like((bits - 1).into()) - amounts;
    Some(match is_left {
        true => shift(Opcode::Ishl, high, amounts) | shift(Opcode::Ushr, low >> 1, rest),
        false => shift(Opcode::Ishl, high << 1, rest) | shift(Opcode::Ushr, low, amounts),
    })
}

/// The rotation that the union of these two shifts is, if it is one.
fn rotation<'g>(left: Node<'g>, right: Node<'g>) -> Option<Node<'g>> {
    let ([a, up], [b, down]) = (left.operands_of(Opcode::Ishl)?, right.operands_of(Opcode::Ushr)?);
    let (up, down) = (up.bits()? as u32 % a.width(), down.bits()? as u32 % a.width());
    (a == b && up + down == a.width()).then(|| rotate(a, up))
}

fn rotate(a: Node, left: u32) -> Node {
    let size = a.width() / 8;
    match left % 8 {
        _ if !a.ty.is_vector() => a.shift(Opcode::Rotl, left),
        0 => a.permute(8, |at| at - at % size + (at + size - left / 8) % size),
        _ => a << left | a >> (a.width() - left),
    }
}

fn count_ones(a: Node) -> Node {
    if !a.ty.is_vector() {
        return a.unary(Opcode::Popcnt);
    }
    let bytes = a.cast(types::I8X16).unary(Opcode::Popcnt).cast(a.ty);
    (3..a.width().ilog2()).fold(bytes, |sum, step| sum + (sum << (1 << step))) >> (a.width() - 8)
}

fn swap_bytes(a: Node) -> Node {
    match a.width() / 8 {
        1 => a,
        size if a.ty.is_vector() => a.permute(8, |at| at ^ (size - 1)),
        _ => a.unary(Opcode::Bswap),
    }
}

fn reverse_within_bytes(a: Node) -> Node {
    let bytes = a.cast(types::I8X16);
    let table = |shift: u32| {
        a.graph.constant_lanes(bytes.ty, |nibble| ((nibble as u8).reverse_bits() >> shift).into())
    };
    (lookup(table(0), bytes & bytes.like(0xf)) | lookup(table(4), bytes >> 4)).cast(a.ty)
}
