//! Builds a function, instruction by instruction.

use super::{
    Align, Block, BlockData, Constant, Flags, FloatPredicate, Function, IntPredicate, Lane, LaneOp, Mask, Op,
    Scalar, Signature, Type, Value, ValueData, VerifyError, verify,
};

/// Appends instructions to one block at a time, and works out their types.
///
/// No method checks its operands, and none panics: [`Self::finish`] reports the first mistake.
///
/// ```
/// use lanefold::ir::{Builder, Function, Scalar};
///
/// let ty = Scalar::Float.by(4);
/// let mut function = Function::new("reversed_axpy", &[ty, ty], ty);
/// let mut build = Builder::new(&mut function);
/// let [x, y] = build.params();
/// let scale = build.vector([2.0f32, 2.0, 0.5, 0.5]);
/// let scaled = build.fmul(scale, x);
/// let sum = build.fadd(scaled, y);
/// let reversed = build.swizzle(sum, [3, 2, 1, 0]);
/// build.ret(reversed);
/// build.finish()?;
/// # Ok::<(), lanefold::ir::VerifyError>(())
/// ```
pub struct Builder<'f> {
    /// The function under construction.
    pub function: &'f mut Function,
    /// The block that instructions are appended to.
    pub block: Block,
}

/// A Rust value that can be one lane of a constant.
pub trait Literal: Copy {
    /// The type of that lane.
    const LANE: Scalar;

    /// Its bits. Those above the lane's width are ignored.
    fn bits(self) -> u128;
}

macro_rules! literals {
    ($($type:ty: $lane:ident $(.$to_bits:ident)?),*) => {$(
        impl Literal for $type {
            const LANE: Scalar = Scalar::$lane;

            fn bits(self) -> u128 {
                self$(.$to_bits())? as u128
            }
        }
    )*};
}

literals! {
    bool: BOOL, i8: I8, u8: I8, i16: I16, u16: I16, i32: I32, u32: I32, i64: I64, u64: I64,
    f32: Float.to_bits, f64: Double.to_bits
}

macro_rules! binary {
    ($($method:ident $op:ident)*) => {$(
        #[doc = concat!("LLVM's `", stringify!($method), "`.")]
        pub fn $method(&mut self, a: Value, b: Value) -> Value {
            self.lanewise(LaneOp::$op, &[a, b])
        }
    )*};
}

/// Blocks, and the function as a whole.
impl<'f> Builder<'f> {
    /// Adds a block to `function` and starts there. In a new function that is the entry.
    pub fn new(function: &'f mut Function) -> Self {
        let block = function.blocks.push(BlockData::default());
        Self { function, block }
    }

    /// The first `N` parameters. Any that the function lacks have no type, and so no valid use.
    pub fn params<const N: usize>(&mut self) -> [Value; N] {
        std::array::from_fn(|at| {
            self.function.params.get(at).copied().unwrap_or_else(|| self.poison(Type::Void))
        })
    }

    /// Verifies the function.
    pub fn finish(self) -> Result<(), VerifyError> {
        verify(self.function)
    }

    /// Adds an empty block.
    pub fn new_block(&mut self) -> Block {
        self.function.blocks.push(BlockData::default())
    }

    /// Goes on at the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// Appends an instruction.
    pub fn push(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let inst = self.function.values.push(ValueData::new(op, args.iter().copied(), ty));
        match self.function.blocks.get_mut(self.block) {
            Some(block) => block.insts.push(inst),
            None => self.spoil(),
        }
        inst
    }

    /// Records a mistake that leaves no instruction behind, as an empty block for the verifier to refuse.
    fn spoil(&mut self) {
        self.new_block();
    }

    /// Adds `flags` to the instruction `inst`, and returns it.
    pub fn flag(&mut self, inst: Value, flags: Flags) -> Value {
        match self.function.values.get_mut(inst) {
            Some(data) => data.flags |= flags,
            None => self.spoil(),
        }
        inst
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.function.values.get(value).map_or(Type::Void, |data| data.ty)
    }

    /// The number of lanes of a scalar or a vector.
    pub fn lanes(&self, value: Value) -> u32 {
        self.ty(value).shape().map_or(0, |shape| shape.count)
    }

    /// A `phi` that is `value` on arrival from `from`. [`Self::incoming`] adds the other edges.
    pub fn phi(&mut self, from: Block, value: Value) -> Value {
        self.push(Op::Phi([from].into()), &[value], self.ty(value))
    }

    /// Makes `phi` take `value` on arrival from `from`.
    pub fn incoming(&mut self, phi: Value, from: Block, value: Value) {
        match self.function.values.get_mut(phi) {
            Some(ValueData { op: Op::Phi(blocks), args, .. }) => {
                *blocks = blocks.iter().copied().chain([from]).collect();
                args.push(value);
            }
            _ => self.spoil(),
        }
    }

    /// Ends the block by going to `to`.
    pub fn jump(&mut self, to: Block) {
        self.push(Op::Jump(to), &[], Type::Void);
    }

    /// Ends the block by going to `then` if `condition` holds, and else to `otherwise`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.push(Op::Branch([then, otherwise]), &[condition], Type::Void);
    }

    /// Ends the block by returning a value, or `None`.
    pub fn ret(&mut self, value: impl Into<Option<Value>>) {
        self.push(Op::Return, value.into().as_slice(), Type::Void);
    }
}

/// Constants.
impl Builder<'_> {
    /// A scalar constant, such as `1.5f32`.
    pub fn scalar<L: Literal>(&mut self, value: L) -> Value {
        self.splat(L::LANE.into(), value.bits())
    }

    /// A vector constant, such as `[1i16, 2, 3, 4]`.
    pub fn vector<L: Literal>(&mut self, lanes: impl IntoIterator<Item = L>) -> Value {
        let lanes: Constant =
            lanes.into_iter().map(|lane| Lane::Bits(lane.bits() & L::LANE.ones())).collect();
        self.function.add_constant(L::LANE.by(lanes.len() as u32), lanes)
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
}

/// Arithmetic.
impl Builder<'_> {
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

    /// A lanewise operation whose second operand has `bits` in every lane.
    pub fn with_constant(&mut self, op: LaneOp, value: Value, bits: u128) -> Value {
        let constant = self.splat(self.ty(value), bits);
        self.lanewise(op, &[value, constant])
    }

    binary! {
        add Add  sub Sub  mul Mul  and And  or Or  xor Xor  shl Shl  lshr LShr  ashr AShr
        fadd FAdd  fsub FSub  fmul FMul  fdiv FDiv
    }

    /// LLVM's `fneg`.
    pub fn fneg(&mut self, value: Value) -> Value {
        self.lanewise(LaneOp::FNeg, &[value])
    }

    /// LLVM's `icmp`.
    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.lanewise(LaneOp::ICmp(predicate), &[a, b])
    }

    /// LLVM's `fcmp`.
    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        self.lanewise(LaneOp::FCmp(predicate), &[a, b])
    }

    /// `a` where `condition` holds, and `b` elsewhere.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.lanewise(LaneOp::Select, &[condition, a, b])
    }

    /// A lanewise conversion to lanes of type `to`.
    pub fn cast(&mut self, op: LaneOp, value: Value, to: Scalar) -> Value {
        self.push(Op::Lanewise(op), &[value], self.ty(value).with_lane(to))
    }

    /// The same bits as a `to`.
    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        self.push(Op::Bitcast, &[value], to)
    }

    /// All lanes of `vector` combined by `op`, first to last.
    pub fn reduce(&mut self, op: LaneOp, vector: Value) -> Value {
        let lane = self.ty(vector).lane().unwrap_or(Scalar::BOOL);
        let neutral = match (op, lane) {
            (LaneOp::FAdd, _) => Some(lane.ones() ^ lane.ones() >> 1),
            (LaneOp::FMul, Scalar::Half) => Some(half::f16::ONE.to_bits().into()),
            (LaneOp::FMul, Scalar::Float) => Some(1f32.bits()),
            (LaneOp::FMul, _) => Some(1f64.bits()),
            _ => None,
        };
        let start = neutral.map(|bits| self.splat(lane.into(), bits));
        self.push(Op::Reduce(op), &[start.as_slice(), &[vector]].concat(), lane.into())
    }
}

/// Lanes and fields.
impl Builder<'_> {
    /// Lanes picked from `a` followed by `b`; `None` gives poison.
    pub fn shuffle(
        &mut self,
        a: Value,
        b: Value,
        mask: impl IntoIterator<Item = impl Into<Option<u32>>>,
    ) -> Value {
        let mask: Mask = mask.into_iter().map(Into::into).collect();
        let ty = self.ty(a).lane().map_or(Type::Void, |lane| lane.by(mask.len() as u32));
        self.push(Op::Shuffle(mask), &[a, b], ty)
    }

    /// Lanes picked from one vector.
    pub fn swizzle(
        &mut self,
        vector: Value,
        mask: impl IntoIterator<Item = impl Into<Option<u32>>>,
    ) -> Value {
        let unused = self.poison(self.ty(vector));
        self.shuffle(vector, unused, mask)
    }

    /// A vector of `count` copies of `scalar`.
    pub fn broadcast(&mut self, scalar: Value, count: u32) -> Value {
        let empty = self.poison(self.ty(scalar).lane().map_or(Type::Void, |lane| lane.by(count)));
        let first = self.insert(empty, scalar, 0);
        self.swizzle(first, (0..count).map(|_| 0).take(Type::MAX_LANES as usize + 1))
    }

    /// `vector` with `scalar` in one lane.
    pub fn insert(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let lane = self.scalar(lane);
        self.push(Op::InsertElement, &[vector, scalar, lane], self.ty(vector))
    }

    /// One lane of `vector`.
    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let lane = self.scalar(lane);
        self.push(Op::ExtractElement, &[vector, lane], self.ty(vector).lane().map_or(Type::Void, Type::from))
    }

    /// The struct of these fields.
    pub fn structure(&mut self, fields: &[Value]) -> Value {
        let empty =
            self.poison(Type::structure(fields.iter().map(|&field| self.ty(field)).collect::<Vec<_>>()));
        (0..).zip(fields).fold(empty, |done, (at, &field)| self.insert_field(done, field, &[at]))
    }

    /// `aggregate` with `field` at `path`.
    pub fn insert_field(&mut self, aggregate: Value, field: Value, path: &[u32]) -> Value {
        self.push(Op::InsertValue(path.into()), &[aggregate, field], self.ty(aggregate))
    }

    /// The field of `aggregate` at `path`.
    pub fn field(&mut self, aggregate: Value, path: &[u32]) -> Value {
        self.push(
            Op::ExtractValue(path.into()),
            &[aggregate],
            self.ty(aggregate).at(path).unwrap_or(Type::Void),
        )
    }
}

/// Memory. Loads and stores assume no alignment.
impl Builder<'_> {
    /// The address of element `index` in an array of `element` at `pointer`.
    pub fn element(&mut self, element: Type, pointer: Value, index: Value) -> Value {
        self.push(Op::Gep(element), &[pointer, index], self.ty(pointer))
    }

    /// The `ty` at `pointer`.
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.push(Op::Load(Align::BYTE), &[pointer], ty)
    }

    /// Writes `value` at `pointer`.
    pub fn store(&mut self, value: Value, pointer: Value) {
        self.push(Op::Store(Align::BYTE), &[value, pointer], Type::Void);
    }
}
