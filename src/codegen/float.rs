//! Float operations on one register.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{Opcode, types};
use smallvec::SmallVec;

use super::convert::{double_to_half, half_to_double};
use super::graph::Role;
use super::integer::extreme;
use super::node::Node;
use super::symbol::Routine;
use crate::ir::{Extension, Flags, FloatPredicate, LaneOp, Scalar};
use crate::target::Target;

/// `op` on lanes of type `lane`, or `None` for vectors that must go lane by lane.
pub(super) fn compute<'g>(op: LaneOp, flags: Flags, lane: Scalar, args: &[Node<'g>]) -> Option<Node<'g>> {
    use LaneOp::*;
    let (a, b) = (args[0], args[1.min(args.len() - 1)]);
    // On x86 a constant that is held in a register beats Cranelift's, which is rebuilt at each use.
    let by_bits = lane == Scalar::Half || a.graph.is_x86();
    let has_fma = a.graph.target != Target::X86_64V2;
    Some(match op {
        FNeg if by_bits => a ^ a.sign_bit(),
        FAbs if by_bits => a & !a.sign_bit(),
        CopySign if by_bits => a & !a.sign_bit() | b & a.sign_bit(),
        _ if lane == Scalar::Half => on_half(op, flags, args)?,
        FNeg => a.unary(Opcode::Fneg),
        FAbs => a.unary(Opcode::Fabs),
        CopySign => a.binary(Opcode::Fcopysign, b),
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FDiv => exact_reciprocal(b).map_or_else(|| a.binary(Opcode::Fdiv, b), |reciprocal| a * reciprocal),
        FRem => call([Routine::RemF32, Routine::RemF64], args)?,
        Sqrt => a.unary(Opcode::Sqrt),
        Fma | FMulAdd if has_fma => a.ternary(Opcode::Fma, b, args[2]),
        Fma => call([Routine::FmaF32, Routine::FmaF64], args)?,
        FMulAdd => a * b + args[2],
        MinNum | MaxNum => least_or_greatest_number(op == MinNum, flags, a, b),
        Minimum => a.binary(Opcode::Fmin, b),
        Maximum => a.binary(Opcode::Fmax, b),
        Floor => a.unary(Opcode::Floor),
        Ceil => a.unary(Opcode::Ceil),
        FTrunc => a.unary(Opcode::Trunc),
        RoundEven | Rint | NearbyInt => a.unary(Opcode::Nearest),
        // Adding a half itself would round the number just below a half up to one.
        Round => (a + compute(CopySign, flags, lane, &[a.float(0.5).just_below(), a])?).unary(Opcode::Trunc),
        Ldexp => call([Routine::ScaleF32, Routine::ScaleF64], &[a, clamped_exponent(b)])?,
        FCmp(predicate) => compare(predicate, a, b),
        _ => return None,
    })
}

impl Node<'_> {
    /// The greatest float below this positive constant.
    fn just_below(self) -> Self {
        (self.as_int() - self.as_int().like(1)).cast(self.ty)
    }
}

/// Whether `op` with `constant` leaves every float as it is.
pub(super) fn is_neutral(op: LaneOp, constant: Node) -> bool {
    constant.ty.is_float() && constant == constant.float(if op == LaneOp::FAdd { -0.0 } else { 1.0 })
}

/// `1 / divisor`, if each of its lanes is a power of two whose reciprocal is a normal number too.
fn exact_reciprocal(divisor: Node) -> Option<Node> {
    let (mut lanes, sign) = (divisor.constant_lanes()?, 1 << (divisor.width() - 1));
    let (one, least) = (divisor.float(1.0).uniform()?, if divisor.width() == 32 { 1 << 23 } else { 1 << 52 });
    let is_exact = |lane: u128| lane.is_multiple_of(least) && (least..2 * one).contains(&(lane & !sign));
    let reciprocal = |lane: u128| lane & sign | (2 * one - (lane & !sign));
    lanes
        .clone()
        .all(is_exact)
        .then(|| divisor.graph.constant_lanes(divisor.ty, |_| lanes.next().map_or(0, reciprocal)))
}

/// A double has over twice the digits of a half, so rounding twice gives what rounding once would.
fn on_half<'g>(op: LaneOp, flags: Flags, args: &[Node<'g>]) -> Option<Node<'g>> {
    if args[0].ty.is_vector() {
        return None;
    }
    let mut wide: SmallVec<[Node; 3]> = args.into();
    let floats = if op == LaneOp::Ldexp { 1 } else { args.len() };
    wide[..floats].iter_mut().for_each(|arg| *arg = half_to_double(*arg));
    // A product of halves is exact, so it takes no fused instruction.
    let result = compute(if op == LaneOp::Fma { LaneOp::FMulAdd } else { op }, flags, Scalar::Double, &wide)?;
    Some(if result.ty.is_float() { double_to_half(result) } else { result })
}

/// The routine for `float` or the one for `double`, on scalars.
fn call<'g>([single, double]: [Routine; 2], args: &[Node<'g>]) -> Option<Node<'g>> {
    let first = args[0];
    let routine = if first.ty == types::F32 { single } else { double };
    first.ty.is_float().then(|| first.graph.call(Role::Pinned, routine, args))
}

fn clamped_exponent(exponent: Node) -> Node {
    let bound = |limit: i32| exponent.like(i128::from(limit) as u128);
    let fits = || extreme(Opcode::Smax, extreme(Opcode::Smin, exponent, bound(i32::MAX)), bound(i32::MIN));
    if exponent.width() > 32 { fits() } else { exponent }.resize(types::I32, Extension::Sign)
}

/// `minnum` or `maxnum`: a NaN counts only if both operands are one, and -0 is below +0.
fn least_or_greatest_number<'g>(is_least: bool, flags: Flags, a: Node<'g>, b: Node<'g>) -> Node<'g> {
    let number =
        |x: Node<'g>, other| if flags.contains(Flags::NNAN) { x } else { x.is_nan().choose(other, x) };
    // This is `minps` or `maxps`, which give `y` if the two are equal or unordered.
    let pick = |x: Node<'g>, y: Node<'g>| {
        if is_least { x.fcmp(FloatCC::LessThan, y) } else { y.fcmp(FloatCC::LessThan, x) }.choose(x, y)
    };
    // Of two NaNs both must be the same one, because the bits that two NaNs share may make an infinity.
    let x = number(a, b);
    let y = number(b, x);
    match is_least {
        _ if !a.graph.is_x86() => x.binary(if is_least { Opcode::Fmin } else { Opcode::Fmax }, y),
        _ if flags.contains(Flags::NSZ) => pick(b, x),
        true => pick(x, y) | pick(y, x),
        false => pick(x, y) & pick(y, x),
    }
}

/// Of the comparisons that hold for a NaN, Cranelift has most for vectors only on x86.
fn compare<'g>(predicate: FloatPredicate, a: Node<'g>, b: Node<'g>) -> Node<'g> {
    use FloatPredicate::*;
    match predicate {
        False => a.graph.constant(if a.ty.is_vector() { a.ty.as_int() } else { types::I8 }, 0),
        Oeq => a.fcmp(FloatCC::Equal, b),
        Une => a.fcmp(FloatCC::NotEqual, b),
        Olt => a.fcmp(FloatCC::LessThan, b),
        Ole => a.fcmp(FloatCC::LessThanOrEqual, b),
        Ord => a.fcmp(FloatCC::Ordered, b),
        Uno => a.fcmp(FloatCC::Unordered, b),
        Ugt if a.graph.is_x86() => a.fcmp(FloatCC::UnorderedOrGreaterThan, b),
        Uge if a.graph.is_x86() => a.fcmp(FloatCC::UnorderedOrGreaterThanOrEqual, b),
        Ogt | Oge | Ult | Ule => compare(predicate.swapped(), b, a),
        One => compare(Olt, a, b) | compare(Olt, b, a),
        Ueq | Ugt | Uge | True => compare(FloatPredicate::ALL[15 - predicate as usize], a, b).inverted(),
    }
}
