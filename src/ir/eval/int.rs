//! The operations on integers and pointers.

use std::cmp::Ordering;

use super::{Evaluation, Operation};
use crate::ir::{Flags, IntPredicate, LaneOp};

#[inline]
pub(super) fn eval(operation: Operation, args: [u128; 3]) -> Evaluation {
    use LaneOp::*;
    let Operation { op, flags, from: ty, to } = operation;
    let [a, b, c] = args;
    let (x, y, width) = (ty.signed(a), ty.signed(b), ty.bits());
    let (least, most) = (ty.signed(ty.sign_bit()), ty.sign_bit().wrapping_sub(1) as i128);
    let bits = match op {
        UDiv | URem | SDiv | SRem if b == 0 => return Evaluation::Undefined,
        SDiv | SRem if x == least && y == -1 => return Evaluation::Undefined,
        Shl | LShr | AShr if b >= width.into() => return Evaluation::Poison,
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a / b,
        SDiv => (x / y) as u128,
        URem => a % b,
        SRem => (x % y) as u128,
        Shl => a << b,
        LShr => a >> b,
        AShr => (x >> b) as u128,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        SMin => x.min(y) as u128,
        SMax => x.max(y) as u128,
        UMin => a.min(b),
        UMax => a.max(b),
        Abs => x.unsigned_abs(),
        SAddSat => x.saturating_add(y).clamp(least, most) as u128,
        UAddSat => a.saturating_add(b).min(ty.ones()),
        SSubSat => x.saturating_sub(y).clamp(least, most) as u128,
        USubSat => a.saturating_sub(b),
        FShl | FShr => {
            let amount = (c % u128::from(width)) as u32;
            let left = if op == FShl { amount } else { width - amount };
            a.unbounded_shl(left) | b.unbounded_shr(width - left)
        }
        CtPop => a.count_ones().into(),
        Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Cttz => a.trailing_zeros().min(width).into(),
        BSwap => a.swap_bytes() >> (128 - width),
        BitReverse => a.reverse_bits() >> (128 - width),
        SCmp => x.cmp(&y) as i128 as u128,
        UCmp => a.cmp(&b) as i128 as u128,
        ICmp(predicate) => holds(predicate, a.cmp(&b), x.cmp(&y)).into(),
        SExt => x as u128,
        Trunc | ZExt | PtrToInt | IntToPtr => a,
        _ => unreachable!("{op:?} is not an integer operation"),
    } & to.ones();
    if !flags.is_empty() && flags.iter().any(|flag| breaks(operation, flag, args, bits)) {
        return Evaluation::Poison;
    }
    Evaluation::Bits(bits)
}

/// Whether `args`, which gave `result`, break the promise of `flag`.
fn breaks(Operation { op, from: ty, to, .. }: Operation, flag: Flags, args: [u128; 3], result: u128) -> bool {
    use LaneOp::*;
    let [a, b, _] = args;
    let (x, y, signed) = (ty.signed(a), ty.signed(b), to.signed(result));
    match (op, flag) {
        (Add, Flags::NUW) => a.checked_add(b) != Some(result),
        (Add, Flags::NSW) => x.checked_add(y) != Some(signed),
        (Sub, Flags::NUW) => a < b,
        (Sub, Flags::NSW) => x.checked_sub(y) != Some(signed),
        (Mul, Flags::NUW) => a.checked_mul(b) != Some(result),
        (Mul, Flags::NSW) => x.checked_mul(y) != Some(signed),
        (Shl, Flags::NUW) => result >> b != a,
        (Shl, Flags::NSW) => signed >> b != x,
        (Trunc, Flags::NUW) => result != a,
        (Trunc, Flags::NSW) => signed != x,
        (UDiv, Flags::EXACT) => !a.is_multiple_of(b),
        (SDiv, Flags::EXACT) => x % y != 0,
        (LShr | AShr, Flags::EXACT) => a >> b << b != a,
        (Or, Flags::DISJOINT) => a & b != 0,
        (ZExt, Flags::NNEG) => x < 0,
        (ICmp(_), Flags::SAMESIGN) => (x < 0) != (y < 0),
        (Abs, Flags::EDGE_IS_POISON) => a == ty.sign_bit(),
        (Ctlz | Cttz, Flags::EDGE_IS_POISON) => a == 0,
        _ => false,
    }
}

fn holds(predicate: IntPredicate, unsigned: Ordering, signed: Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => unsigned.is_eq(),
        Ne => unsigned.is_ne(),
        Ugt => unsigned.is_gt(),
        Uge => unsigned.is_ge(),
        Ult => unsigned.is_lt(),
        Ule => unsigned.is_le(),
        Sgt => signed.is_gt(),
        Sge => signed.is_ge(),
        Slt => signed.is_lt(),
        Sle => signed.is_le(),
    }
}
