//! Local simplifications, made as each node is asked for.
//!
//! They stand in for Cranelift's optimiser, which takes longer than the whole lowering and undoes
//! patterns that it relies on. All are exact on bits, and none moves a lane.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{InstructionData, Opcode, types};

use super::graph::ones;
use super::node::Node;

/// The number that the `width` low bits of `bits` encode in two's complement.
pub(super) fn signed(bits: u128, width: u32) -> i128 {
    (bits as i128) << (128 - width) >> (128 - width)
}

/// Whether the operands of a binary instruction may change places.
pub(super) fn commutes(opcode: Opcode) -> bool {
    use Opcode::*;
    associates(opcode) || matches!(opcode, Fadd | Fmul | SaddSat | UaddSat | AvgRound)
}

fn associates(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Iadd | Imul | Band | Bor | Bxor | Smin | Smax | Umin | Umax)
}

/// Something simpler than `opcode` on `a` and `b`.
pub(super) fn binary<'g>(opcode: Opcode, a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    match (a.bits().is_some(), b.bits().is_some()) {
        (true, true) => evaluate(opcode, a, b),
        (true, false) if commutes(opcode) => Some(b.binary(opcode, a)),
        (true, false) => None,
        (false, true) => with_constant(opcode, a, b),
        (false, false) if commutes(opcode) && a.value > b.value => Some(b.binary(opcode, a)),
        (false, false) => {
            cancel(opcode, a, b).or_else(|| regroup(opcode, a, b)).or_else(|| regroup(opcode, b, a))
        }
    }
}

fn evaluate<'g>(opcode: Opcode, a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    let width = a.width();
    let lane: fn(u128, u128, u32) -> u128 = match opcode {
        Opcode::Iadd => |a, b, _| a.wrapping_add(b),
        Opcode::Isub => |a, b, _| a.wrapping_sub(b),
        Opcode::Imul => |a, b, _| a.wrapping_mul(b),
        Opcode::Band => |a, b, _| a & b,
        Opcode::Bor => |a, b, _| a | b,
        Opcode::Bxor => |a, b, _| a ^ b,
        Opcode::Umin => |a, b, _| a.min(b),
        Opcode::Umax => |a, b, _| a.max(b),
        Opcode::Smin => |a, b, width| signed(a, width).min(signed(b, width)) as u128,
        Opcode::Smax => |a, b, width| signed(a, width).max(signed(b, width)) as u128,
        Opcode::Ishl => |a, b, width| a << (b as u32 % width),
        Opcode::Ushr => |a, b, width| a >> (b as u32 % width),
        Opcode::Sshr => |a, b, width| (signed(a, width) >> (b as u32 % width)) as u128,
        _ => return None,
    };
    // A shift has one amount for all its lanes.
    let mut results = a.constant_lanes()?.zip(b.constant_lanes()?.cycle()).map(|(a, b)| lane(a, b, width));
    Some(a.graph.constant_lanes(a.ty, |_| results.next().unwrap_or(0)))
}

fn with_constant<'g>(opcode: Opcode, a: Node<'g>, constant: Node<'g>) -> Option<Node<'g>> {
    use Opcode::*;
    let all = ones(a.width());
    match (opcode, constant.uniform()) {
        (Iadd | Isub | Bor | Bxor | Ishl | Ushr | Sshr, Some(0)) | (Imul, Some(1)) => Some(a),
        (Imul | Band, Some(0)) => Some(constant),
        (Band, Some(lane)) if lane | !(all.unbounded_shr(leading_zeros(a))) == u128::MAX => Some(a),
        (Bor, Some(lane)) if lane == all => Some(constant),
        (Imul, Some(lane)) if lane.is_power_of_two() => Some(a << lane.trailing_zeros()),
        (Fmul, Some(_)) if constant == a.float(2.0) => Some(a + a),
        (Isub, _) => Some(a + -constant),
        _ if associates(opcode) => {
            let [x, inner] = a.operands_of(opcode)?;
            Some(x.binary(opcode, evaluate(opcode, inner, constant)?))
        }
        _ => None,
    }
}

/// `x - x`, `(x + y) - x`, `x ^ (x ^ y)` and their kin.
fn cancel<'g>(opcode: Opcode, a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    use Opcode::*;
    let other = |pair: Node<'g>, opcode, one| match pair.operands_of(opcode)? {
        [x, y] | [y, x] if x == one => Some(y),
        _ => None,
    };
    let minus =
        |pair: Node<'g>, one| pair.operands_of(Isub).filter(|pair| pair[1] == one).map(|pair| pair[0]);
    let from = |pair: Node<'g>, one| pair.operands_of(Isub).filter(|pair| pair[0] == one).map(|pair| pair[1]);
    match opcode {
        Isub | Bxor if a == b => Some(a.like(0)),
        Band | Bor | Smin | Smax | Umin | Umax if a == b => Some(a),
        Band | Bor | Smin | Smax | Umin | Umax => other(b, opcode, a).map(|_| b),
        Bxor => other(b, Bxor, a),
        Iadd => minus(b, a),
        Isub => other(a, Iadd, b).or_else(|| from(b, a)),
        _ => None,
    }
}

/// Moves the constant in `a` to where an instruction takes it for nothing.
fn regroup<'g>(opcode: Opcode, a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    match opcode {
        // The constant of an address becomes the offset of its loads and stores.
        Opcode::Iadd if a.ty.is_int() => {
            let [x, constant] = a.operands_of(Opcode::Iadd).filter(|pair| pair[1].bits().is_some())?;
            Some(x + b + constant)
        }
        // Both targets have an and-not.
        Opcode::Band if a.ty.is_vector() => {
            Some(b.verbatim(Opcode::Band, complemented(a)?.unary(Opcode::Bnot).absorbed()))
        }
        _ => None,
    }
}

/// The vector of which `node` is the complement.
fn complemented(node: Node) -> Option<Node> {
    node.operands_of(Opcode::Bxor).filter(|pair| pair[1].bits() == Some(u128::MAX)).map(|pair| pair[0])
}

/// Something cheaper than Cranelift's `icmp`. SSE compares only for equal and for signed greater.
pub(super) fn compare<'g>(cond: IntCC, a: Node<'g>, b: Node<'g>) -> Option<Node<'g>> {
    use IntCC::*;
    let is_constant = |node: Node| node.bits().is_some();
    if is_constant(a) && !is_constant(b) {
        return Some(b.icmp(cond.swap_args(), a));
    }
    if let Some(mut lanes) = a.constant_lanes().zip(b.constant_lanes()).map(|(a, b)| a.zip(b)) {
        let (ty, truth) = if a.ty.is_vector() { (a.ty, u128::MAX) } else { (types::I8, 1) };
        let mut holds = || lanes.next().is_some_and(|(x, y)| holds(cond, x, y, a.width()));
        return Some(a.graph.constant_lanes(ty, |_| if holds() { truth } else { 0 }));
    }
    if cond == SignedLessThan && b.bits() == Some(0) && a.ty.is_vector() {
        let signs = sign_source(a);
        return if is_mask(signs, 3) { Some(signs) } else { (signs != a).then(|| signs.is_negative()) };
    }
    if !a.ty.is_vector() || !a.graph.is_x86() {
        return None;
    }
    // Cranelift's own sequences rebuild their constants at each use, and end in a complement that a
    // select does not need.
    let has_extremes = a.width() < 64;
    let flipped = |cond| (a ^ a.sign_bit()).icmp(cond, b ^ a.sign_bit());
    match cond {
        Equal | SignedGreaterThan | SignedLessThan => None,
        UnsignedGreaterThanOrEqual | UnsignedLessThanOrEqual if has_extremes => None,
        UnsignedGreaterThan if !has_extremes => Some(flipped(SignedGreaterThan)),
        UnsignedLessThan if !has_extremes => Some(flipped(SignedLessThan)),
        _ => Some(!a.icmp(cond.complement(), b)),
    }
}

/// A node whose lanes have the same signs as those of `node`, and that takes no more to make.
fn sign_source(node: Node) -> Node {
    let restored = node.operands_of(Opcode::Ishl).and_then(|[shifted, left]| {
        shifted.operands_of(Opcode::Ushr).filter(|pair| pair[1] == left).map(|pair| pair[0])
    });
    restored.or_else(|| node.operands_of(Opcode::Sshr).map(|pair| pair[0])).unwrap_or(node)
}

/// Whether each lane of a vector is all zeros or all ones, as far as `depth` instructions show.
fn is_mask(node: Node, depth: u32) -> bool {
    match node.definition() {
        Some(InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. }) => true,
        Some(InstructionData::Binary { opcode: Opcode::Band | Opcode::Bor | Opcode::Bxor, args }) => {
            depth > 0 && args.iter().all(|&arg| is_mask(node.graph.node(arg), depth - 1))
        }
        _ => node
            .constant_lanes()
            .is_some_and(|mut lanes| lanes.all(|lane| lane == 0 || lane == ones(node.width()))),
    }
}

fn holds(cond: IntCC, a: u128, b: u128, width: u32) -> bool {
    let order = if cond == cond.unsigned() { a.cmp(&b) } else { signed(a, width).cmp(&signed(b, width)) };
    match cond.unsigned() {
        IntCC::Equal => order.is_eq(),
        IntCC::UnsignedLessThan => order.is_lt(),
        IntCC::UnsignedGreaterThan => order.is_gt(),
        _ => !holds(cond.complement(), a, b, width),
    }
}

/// Something cheaper than a select.
pub(super) fn choice<'g>(cond: Node<'g>, then: Node<'g>, otherwise: Node<'g>) -> Option<Node<'g>> {
    match cond.uniform() {
        Some(0) => return Some(otherwise),
        Some(_) => return Some(then),
        None if then == otherwise => return Some(then),
        None if !then.ty.is_vector() => return extreme(cond, then, otherwise),
        None => {}
    }
    let mask = || cond.cast(then.ty);
    match (complemented(cond), then.bits(), otherwise.bits()) {
        (Some(opposite), ..) => Some(opposite.choose(otherwise, then)),
        _ if let Some(extreme) = extreme(cond, then, otherwise) => Some(extreme),
        (_, _, Some(0)) => Some(then & mask()),
        (_, Some(0), _) => Some(otherwise & !mask()),
        (_, Some(u128::MAX), _) => Some(otherwise | mask()),
        _ => None,
    }
}

/// A select of the very values that it compares, as a minimum or a maximum.
fn extreme<'g>(cond: Node<'g>, then: Node<'g>, otherwise: Node<'g>) -> Option<Node<'g>> {
    let (straight, crossed) = ([then.value, otherwise.value], [otherwise.value, then.value]);
    match cond.definition()? {
        InstructionData::IntCompare { args, cond, .. } if then.ty.is_vector() && then.width() < 64 => {
            let cond = if args == straight { cond } else { (args == crossed).then_some(cond.swap_args())? };
            let opcode = match cond {
                IntCC::SignedLessThan | IntCC::SignedLessThanOrEqual => Opcode::Smin,
                IntCC::SignedGreaterThan | IntCC::SignedGreaterThanOrEqual => Opcode::Smax,
                IntCC::UnsignedLessThan | IntCC::UnsignedLessThanOrEqual => Opcode::Umin,
                IntCC::UnsignedGreaterThan | IntCC::UnsignedGreaterThanOrEqual => Opcode::Umax,
                IntCC::Equal | IntCC::NotEqual => return None,
            };
            Some(then.binary(opcode, otherwise))
        }
        InstructionData::FloatCompare { args, cond: FloatCC::UnorderedOrGreaterThanOrEqual, .. } => {
            let [a, b] = args.map(|arg| cond.graph.node(arg));
            extreme(a.fcmp(FloatCC::LessThan, b), otherwise, then)
        }
        // These are the forms in which Cranelift finds `minps`, `maxss` and their kin.
        InstructionData::FloatCompare { args, cond: FloatCC::LessThan, .. }
            if cond.graph.is_x86() && (args == straight || args == crossed) =>
        {
            Some(match then.ty.is_vector() {
                true => cond.absorbed().cast(then.ty).ternary(Opcode::Bitselect, then, otherwise),
                false => cond.absorbed().ternary(Opcode::Select, then, otherwise),
            })
        }
        _ => None,
    }
}

/// How many top bits are known to be zero in every lane of `node`.
pub(super) fn leading_zeros(node: Node) -> u32 {
    leading_zeros_within(node, 3).unwrap_or(0)
}

fn leading_zeros_within(node: Node, depth: u32) -> Option<u32> {
    let width = node.width();
    if let Some(lanes) = node.constant_lanes() {
        return lanes.map(|lane| lane.leading_zeros() + width - 128).min();
    }
    let of = |value| {
        depth
            .checked_sub(1)
            .and_then(|depth| leading_zeros_within(node.graph.node(value), depth))
            .unwrap_or(0)
    };
    match node.definition()? {
        InstructionData::Unary { opcode: Opcode::UwidenLow | Opcode::UwidenHigh, .. } => Some(width / 2),
        InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. } if !node.ty.is_vector() => {
            Some(7)
        }
        InstructionData::Binary { opcode, args: [a, b] } => match opcode {
            Opcode::Band => Some(of(a).max(of(b))),
            Opcode::Iadd => of(a).min(of(b)).checked_sub(1),
            Opcode::Sshr if of(a) == 0 => None,
            Opcode::Ushr | Opcode::Sshr => Some(width.min(of(a) + node.graph.bits(b)? as u32 % width)),
            _ => None,
        },
        _ => None,
    }
}

/// The saturating instruction that would merely truncate the lanes of `node` to half their width.
pub(super) fn exact_narrowing(node: Node) -> Option<Opcode> {
    let half = node.width() / 2;
    let shift = node.operands_of(Opcode::Sshr).and_then(|[_, amount]| amount.bits());
    match shift.is_some_and(|amount| amount as u32 % node.width() >= half) {
        true => Some(Opcode::Snarrow),
        false => (leading_zeros(node) >= half).then_some(Opcode::Unarrow),
    }
}
