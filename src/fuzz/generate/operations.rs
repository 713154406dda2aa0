//! The rules that compute: lanewise operations, bitcasts, reductions and intrinsics.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{COUNTS, Generator, LANES};
use crate::ir::{
    Extension, Flags, IntPredicate, Intrinsic, LaneOp, Op, Prototype, Scalar, Signature, Syntax, Type, Value,
    ValueData,
};

/// Every lanewise operation, weighted by how much optimisers have to say about it.
static OPS: LazyLock<Vec<(u32, LaneOp)>> = LazyLock::new(|| {
    let weight = |op: LaneOp| match (op.signature(), op.syntax()) {
        (Signature::Select, _) => 32,
        (Signature::CompareInt, _) => 24,
        (Signature::CompareFloat | Signature::PointerToInt, _) => 4,
        (_, Syntax::Intrinsic) => 3,
        _ if op.can_trap() || op == LaneOp::FRem => 4,
        _ => 14,
    };
    LaneOp::all().map(|op| (weight(op), op)).collect()
});

/// The intrinsics by the type of their result, or of its first field.
static INTRINSICS: LazyLock<FxHashMap<Type, Vec<Prototype>>> = LazyLock::new(|| {
    let mut by_result = FxHashMap::<_, Vec<_>>::default();
    let types = LANES
        .iter()
        .flat_map(|&(_, lane)| COUNTS.iter().map(move |count| lane.by(count.1)).chain([lane.into()]));
    for prototype in types.flat_map(Intrinsic::taking) {
        let mut fields = prototype.result.leaves();
        fields.dedup();
        for field in fields {
            by_result.entry(field).or_default().push(prototype.clone());
        }
    }
    by_result
});

impl Generator<'_, '_> {
    pub(super) fn lanewise(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let (op, types) = self.operation(ty)?;
        let mut args: Vec<Value> = Vec::new();
        for ty in types {
            let previous = args.last().copied().filter(|&arg| self.builder.ty(arg) == ty);
            let arg = match (self.choices.below(16), previous) {
                (9..=11, Some(previous)) => self.relative(previous),
                (12..=14, Some(_)) => self.constant(ty),
                (15, Some(previous)) => previous,
                _ => self.value(ty, depth),
            };
            args.push(arg);
        }
        let is_shift = matches!(op, LaneOp::Shl | LaneOp::LShr | LaneOp::AShr);
        if (is_shift || op.can_trap()) && self.choices.one_in(2) {
            let (op, bits) = if is_shift { (LaneOp::And, ty.lane()?.bits() - 1) } else { (LaneOp::Or, 1) };
            args[1] = self.builder.with_constant(op, args[1], bits.into());
        } else if args.len() == 2
            && self.builder.ty(args[0]) == self.builder.ty(args[1])
            && self.choices.one_in(4)
        {
            args.swap(0, 1);
        }
        let flags = self.flags(op, ty, self.palette.flags);
        Some(self.append(ValueData { flags, ..ValueData::new(Op::Lanewise(op), args, ty) }))
    }

    /// An operation that can give a `ty`, with types for its operands.
    pub(super) fn operation(&mut self, ty: Type) -> Option<(LaneOp, Vec<Type>)> {
        (0..16).find_map(|_| {
            let again =
                self.choices.among(self.palette.ops.iter().copied()).filter(|_| self.choices.one_in(3));
            let op = again.unwrap_or_else(|| self.choices.weighted(&OPS));
            let types = self.operand_types(op, ty)?;
            self.palette.ops.push(op);
            Some((op, types))
        })
    }

    /// Types for the operands with which `op` gives a `ty`, if there are any.
    pub(super) fn operand_types(&mut self, op: LaneOp, ty: Type) -> Option<Vec<Type>> {
        use Signature::*;
        let to = ty.lane()?;
        let (int, float, bits) = (to.is_int(), to.is_float(), to.bits());
        let from = match op.signature() {
            Select | Scale => {
                let lane = if op == LaneOp::Select { Scalar::BOOL } else { Scalar::I32 };
                let other = if self.choices.one_in(4) { lane.into() } else { ty.with_lane(lane) };
                return if op == LaneOp::Select {
                    Some(vec![other, ty, ty])
                } else {
                    float.then(|| vec![ty, other])
                };
            }
            Int if int && (op != LaneOp::BSwap || bits.is_multiple_of(16)) => to,
            Float if float => to,
            Any => to,
            CompareInt if to == Scalar::BOOL => self.lane_where(Scalar::is_int)?,
            CompareFloat if to == Scalar::BOOL => self.lane_where(Scalar::is_float)?,
            ThreeWay if int && bits > 1 => self.lane_where(Scalar::is_int)?,
            NarrowInt if int => self.lane_where(|from| from.is_int() && from.bits() > bits && bits < 64)?,
            WidenInt if int => self.lane_where(|from| from.is_int() && from.bits() < bits)?,
            NarrowFloat if float => self.lane_where(|from| from.is_float() && from.bits() > bits)?,
            WidenFloat if float => self.lane_where(|from| from.is_float() && from.bits() < bits)?,
            FloatToInt if int => self.lane_where(Scalar::is_float)?,
            IntToFloat if float => self.lane_where(Scalar::is_int)?,
            PointerToInt if to == Scalar::I64 => Scalar::PTR,
            _ => return None,
        };
        Some(vec![ty.with_lane(from); op.arity()])
    }

    /// Once in `odds` times, some of the flags that `op` may carry.
    pub(super) fn flags(&mut self, op: LaneOp, ty: Type, odds: u32) -> Flags {
        if !self.choices.one_in(odds) || (op == LaneOp::Select && !ty.lane().is_some_and(Scalar::is_float)) {
            return Flags::empty();
        }
        // The other fast-math flags allow results that no checker can list, so they are rare.
        let loose = Flags::FAST - Flags::NNAN - Flags::NINF;
        let allowed = if self.choices.one_in(8) { op.allowed_flags() } else { op.allowed_flags() - loose };
        allowed.iter().filter(|_| !self.choices.one_in(3)).collect()
    }

    pub(super) fn bitcast(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let bits = ty.shape()?.bits();
        let from = if bits <= 128 && ty.is_vector() && self.choices.one_in(3) {
            Scalar::Int(bits as u8).into()
        } else {
            let divides = |lane: Scalar| bits.is_multiple_of(lane.bits()) && bits / lane.bits() <= 32;
            let lane = self.lane_where(|lane| divides(lane) && Some(lane) != ty.lane())?;
            lane.by(bits / lane.bits())
        };
        let value = self.value(from, depth);
        Some(self.builder.bitcast(value, ty))
    }

    pub(super) fn reduction(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let (op, vector) = self.reducible(ty, depth)?;
        let total = self.builder.reduce(op, vector);
        if matches!(op, LaneOp::FAdd | LaneOp::FMul) && self.choices.one_in(2) {
            self.builder.function[total].args[0] = self.param(ty);
        }
        let flags = self.flags(op, ty, self.palette.flags) & Flags::FAST;
        Some(self.builder.flag(total, flags))
    }

    /// The lanes of a mask as the bits of a number, which is then compared with a constant or counted.
    pub(super) fn mask_test(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let Type::Scalar(lane @ Scalar::Int(_)) = ty else { return None };
        let vector = self.vector_of(Scalar::BOOL);
        let (mask, bits) = (self.value(vector, depth), Scalar::Int(vector.shape()?.count as u8).into());
        let packed = self.builder.bitcast(mask, bits);
        let answer = if self.choices.one_in(4) {
            self.builder.lanewise(LaneOp::CtPop, &[packed])
        } else {
            let (predicate, wanted) =
                (self.choices.pick(&[IntPredicate::Eq, IntPredicate::Ne]), self.constant(bits));
            self.builder.lanewise(LaneOp::ICmp(predicate), &[packed, wanted])
        };
        Some(self.builder.resize(answer, Extension::Zero, lane))
    }

    /// An operation that reduces to the scalar type `ty`, and a vector for it.
    pub(super) fn reducible(&mut self, ty: Type, depth: u32) -> Option<(LaneOp, Value)> {
        let Type::Scalar(lane) = ty else { return None };
        let signature = if lane.is_int() { Signature::Int } else { Signature::Float };
        let ops = OPS
            .iter()
            .map(|row| row.1)
            .filter(|op| op.signature() == signature && op.reduction_name().is_some());
        let (op, vector) = (self.choices.among(ops)?, self.vector_of(lane));
        Some((op, self.value(vector, depth)))
    }

    pub(super) fn intrinsic(&mut self, ty: Type, depth: u32) -> Option<Value> {
        let prototype = self.choices.among(INTRINSICS.get(&ty)?.iter())?;
        let (&last, others) = prototype.params.split_last()?;
        let mut args: Vec<Value> = others.iter().map(|&ty| self.value(ty, depth)).collect();
        args.push(match prototype.immediates.clone() {
            Some(allowed) => self.builder.splat(last, self.choices.among(allowed)? as u128),
            None if !args.is_empty() && self.choices.one_in(2) => self.constant(last),
            None => self.value(last, depth),
        });
        let call = self.builder.push(Op::Intrinsic(prototype.intrinsic), &args, prototype.result);
        let fields: Vec<u32> =
            (0..).zip(prototype.result.fields()).filter(|field| field.1 == ty).map(|field| field.0).collect();
        Some(self.choices.among(fields.iter()).map_or(call, |&at| self.builder.field(call, &[at])))
    }
}
