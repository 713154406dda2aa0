//! Appends instructions to a function.

use super::{Block, Constant, Function, Lane, LaneOp, Op, Scalar, Signature, Type, Value, ValueData};

/// Appends instructions to one block at a time, and works out their types.
///
/// No method checks its operands: a mistake gives an instruction that the verifier refuses.
pub struct Builder<'f> {
    /// The function under construction.
    pub function: &'f mut Function,
    /// The block that instructions are appended to.
    pub block: Block,
}

impl Builder<'_> {
    /// Appends an instruction.
    pub fn push(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let inst = self.function.values.push(ValueData::new(op, args.iter().copied(), ty));
        self.function.blocks[self.block].insts.push(inst);
        inst
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.function.values.get(value).map_or(Type::Void, |data| data.ty)
    }

    /// The constant of type `ty` that has `bits` in every lane.
    pub fn splat(&mut self, ty: Type, bits: u128) -> Value {
        let bits = bits & ty.lane().map_or(u128::MAX, Scalar::ones);
        self.function.add_constant(ty, Constant::filled(ty, Lane::Bits(bits)))
    }

    /// The poison of type `ty`.
    pub fn poison(&mut self, ty: Type) -> Value {
        self.function.add_constant(ty, Constant::filled(ty, Lane::Poison))
    }

    /// A lanewise operation whose result type follows from its operands.
    pub fn lanewise(&mut self, op: LaneOp, args: &[Value]) -> Value {
        let ty = |index: usize| args.get(index).map_or(Type::Void, |&arg| self.ty(arg));
        let ty = match op.signature() {
            Signature::CompareInt | Signature::CompareFloat => ty(0).with_lane(Scalar::BOOL),
            Signature::Select => ty(1),
            _ => ty(0),
        };
        self.push(Op::Lanewise(op), args, ty)
    }

    /// A lanewise conversion to lanes of type `to`.
    pub fn cast(&mut self, op: LaneOp, value: Value, to: Scalar) -> Value {
        self.push(Op::Lanewise(op), &[value], self.ty(value).with_lane(to))
    }

    /// Lanes picked from `a` followed by `b`; `None` gives poison.
    pub fn shuffle(
        &mut self,
        a: Value,
        b: Value,
        mask: impl IntoIterator<Item = impl Into<Option<u32>>>,
    ) -> Value {
        let mask: super::Mask = mask.into_iter().map(Into::into).collect();
        let ty = self.ty(a).lane().map_or(Type::Void, |lane| lane.by(mask.len() as u32));
        self.push(Op::Shuffle(mask), &[a, b], ty)
    }
}
