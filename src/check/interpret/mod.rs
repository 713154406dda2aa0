//! The interpreter: what each instruction does, in terms of a few steps on single lanes.
//!
//! It is generic over a [`Domain`], which says what a lane is. Lane moves are plain copies here, so
//! no domain ever sees one. The interpreter runs one block at a time; which block comes next is
//! for its caller to say.

mod bytes;
mod promises;

use std::sync::Arc;

use smallvec::SmallVec;

use super::program::{Program, lane_types};
use crate::ir::{
    Align, Block, Flags, Function, Global, IntPredicate, Lane, LaneOp, Op, Opaque, Operation, Routine,
    Scalar, Slot, Symbol, Type, Value, ValueData,
};

/// Why a run ends before it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// Undefined behaviour, and what it is.
    Undefined(&'static str),
    /// Something that the domain gives no meaning to.
    Unmodelled(Symbol),
    /// The run has used up its steps.
    OutOfFuel,
}

/// A range of memory that is read or written.
#[derive(Clone, Copy)]
pub(super) struct Access<L> {
    pub pointer: L,
    pub size: usize,
    pub align: Align,
    /// The type that the bytes are taken for, or void if they are only copied.
    pub ty: Type,
}

/// What a lane is, and the steps that instructions are made of.
pub(super) trait Domain {
    type Lane: Copy;

    fn constant(&mut self, lane: Lane, ty: Scalar) -> Self::Lane;
    fn global(&mut self, global: &Arc<Global>) -> Result<Self::Lane, Stop>;
    fn opaque_constant(&mut self, spelling: &str, ty: Scalar) -> Result<Self::Lane, Stop>;
    /// The bits of `lane`, if they are certain and it is not poison.
    fn known(&self, lane: Self::Lane) -> Option<u128>;

    fn apply(&mut self, operation: Operation, args: &[Self::Lane]) -> Result<Self::Lane, Stop>;
    /// Puts lanes that may be combined in any order into the order that suits the domain.
    fn reorder(&self, _lanes: &mut [Self::Lane]) {}
    /// `width` bits of `lane`, from bit `start` up.
    fn slice(&mut self, lane: Self::Lane, start: u32, width: u32) -> Self::Lane;
    /// Lanes with their widths, joined from the lowest up. Poison in any spreads to the whole.
    fn concat(&mut self, parts: &[(Self::Lane, u32)]) -> Self::Lane;

    /// `lane`, or poison unless `condition` holds.
    fn guard(&mut self, lane: Self::Lane, condition: Self::Lane) -> Self::Lane;
    /// Makes it undefined behaviour, called `fault`, for `lane` to be poison or undef.
    fn require(&mut self, lane: Self::Lane, fault: &'static str) -> Result<(), Stop>;

    /// The value of a lane that gives the size of an access, if the domain can follow such an access.
    fn size(&mut self, lane: Self::Lane) -> Result<Option<u64>, Stop>;

    /// One step of a `getelementptr` with these flags.
    fn offset(&mut self, pointer: Self::Lane, bytes: Self::Lane, flags: Flags) -> Self::Lane;
    /// `pointer`, or poison unless it is aligned.
    fn aligned(&mut self, pointer: Self::Lane, align: Align) -> Self::Lane;
    fn alloca(&mut self, inst: &ValueData, size: u64, align: Align) -> Result<Self::Lane, Stop>;
    /// Appends the bytes at `access` to `bytes`.
    fn load(&mut self, access: Access<Self::Lane>, bytes: &mut Vec<Self::Lane>) -> Result<(), Stop>;
    fn store(&mut self, access: Access<Self::Lane>, bytes: &[Self::Lane]) -> Result<(), Stop>;

    /// Runs an instruction that is not modelled on the lanes of all its operands.
    fn opaque(
        &mut self,
        opaque: &Opaque,
        args: &[(Self::Lane, Scalar)],
        result: Type,
    ) -> Result<Vec<Self::Lane>, Stop>;
}

/// How a block ends.
pub(super) enum Exit<L> {
    /// Control goes to the first of these blocks whose condition holds, or else to the last block.
    Goto(SmallVec<[(L, Block); 1]>, Block),
    /// An opaque terminator has picked one of its successors, or has left the function.
    Opaque,
    Return(Vec<L>),
}

/// The state of one run of a function.
pub(super) struct Interpreter<'p, D: Domain> {
    pub domain: D,
    program: &'p Program<'p>,
    function: &'p Function,
    /// The lanes of every value.
    pub lanes: Vec<D::Lane>,
    /// The lanes of the result under construction.
    result: Vec<D::Lane>,
}

impl<'p, D: Domain> Interpreter<'p, D> {
    pub fn new(program: &'p Program<'p>, mut domain: D) -> Self {
        let lanes = vec![domain.constant(Lane::Poison, Scalar::BOOL); program.lanes];
        Self { domain, program, function: &program.function, lanes, result: Vec::new() }
    }

    /// Sets the constants, and the parameters to the lanes of `arguments` in turn.
    pub fn enter(&mut self, arguments: &[D::Lane]) -> Result<(), Stop> {
        let function = self.function;
        for &constant in &self.program.constants {
            self.step(constant)?;
        }
        self.lanes[..arguments.len()].copy_from_slice(arguments);
        function.params.iter().try_for_each(|&param| self.honour_in_place(param))
    }

    pub fn get(&self, value: Value) -> &[D::Lane] {
        &self.lanes[self.program.place(value)]
    }

    /// The `phi`s of `block`.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + use<'p, D> {
        let function = self.function;
        function.blocks[block].insts.iter().copied().filter(|&inst| matches!(function[inst].op, Op::Phi(_)))
    }

    /// The lanes that all `phi`s of `block` take on the edge from `predecessor`.
    pub fn incoming(&self, block: Block, predecessor: Block) -> Vec<D::Lane> {
        let operand = |phi: Value| {
            let Op::Phi(blocks) = &self.function[phi].op else { return None };
            Some(self.function[phi].args[blocks.iter().position(|&from| from == predecessor)?])
        };
        self.phis(block).filter_map(operand).flat_map(|value| self.get(value)).copied().collect()
    }

    /// Runs `block`, whose `phi`s take the lanes of `phis` in turn.
    pub fn run(&mut self, block: Block, mut phis: &[D::Lane]) -> Result<Exit<D::Lane>, Stop> {
        let (&last, body) = self.function.blocks[block].insts.split_last().expect("a block has a terminator");
        for &inst in body {
            let data = &self.function[inst];
            match data.op {
                Op::Phi(_) => {
                    let own;
                    (own, phis) = phis.split_at(self.program.place(inst).len());
                    self.phi(data, own)?;
                    self.finish(inst)?;
                }
                Op::Hint | Op::Debug => {}
                _ => self.step(inst)?,
            }
        }
        self.exit(last)
    }

    fn exit(&mut self, terminator: Value) -> Result<Exit<D::Lane>, Stop> {
        let ValueData { op, args, .. } = &self.function[terminator];
        Ok(match op {
            Op::Jump(block) => Exit::Goto(SmallVec::new(), *block),
            Op::Branch([then, otherwise]) => {
                let condition = self.get(args[0])[0];
                self.domain.require(condition, "a branch on poison or undef")?;
                Exit::Goto([(condition, *then)].into(), *otherwise)
            }
            Op::Switch(blocks) => {
                let (value, ty) = self.scalar(args[0]);
                self.domain.require(value, "a switch on poison or undef")?;
                let mut cases = SmallVec::new();
                for (&case, &block) in args[1..].iter().zip(&blocks[1..]) {
                    let equal = Operation::plain(LaneOp::ICmp(IntPredicate::Eq), ty);
                    cases.push((self.domain.apply(equal, &[value, self.get(case)[0]])?, block));
                }
                Exit::Goto(cases, blocks[0])
            }
            Op::Return => Exit::Return(args.first().map_or(Ok(Vec::new()), |&value| self.returned(value))?),
            Op::Unreachable => {
                let poison = self.domain.constant(Lane::Poison, Scalar::BOOL);
                self.domain.require(poison, "reaching `unreachable`")?;
                Exit::Opaque
            }
            _ => {
                self.step(terminator)?;
                Exit::Opaque
            }
        })
    }

    /// Computes a constant, or an instruction that is not a `phi` or a modelled terminator.
    fn step(&mut self, inst: Value) -> Result<(), Stop> {
        let data = &self.function[inst];
        let (args, place) = (&data.args[..], |value| self.program.place(value));
        match &data.op {
            Op::Const(constant) => {
                let lanes = constant.iter().zip(lane_types(data.ty));
                self.result.extend(lanes.map(|(&lane, ty)| self.domain.constant(lane, ty)));
            }
            Op::Global(global, bytes) => {
                let (start, bytes) = (self.domain.global(global)?, self.int(*bytes as u128, Scalar::I64));
                self.result.push(self.domain.offset(start, bytes, Flags::empty()));
            }
            Op::OpaqueConst(spelling) => {
                for (index, ty) in lane_types(data.ty).enumerate() {
                    let lane = format!("{} {spelling}{}", data.ty, "'".repeat(index));
                    self.result.push(self.domain.opaque_constant(&lane, ty)?);
                }
            }
            Op::Lanewise(op) => self.lanewise(inst, *op)?,
            Op::Shuffle(mask) => {
                let poison = self.domain.constant(Lane::Poison, lane_type(data.ty));
                let (a, b) = (&self.lanes[place(args[0])], &self.lanes[place(args[1])]);
                let pick =
                    |index: u32| *a.get(index as usize).unwrap_or_else(|| &b[index as usize - a.len()]);
                self.result.extend(mask.iter().map(|index| index.map_or(poison, pick)));
            }
            Op::InsertElement => self.insert_element(args[0], args[1], args[2])?,
            Op::ExtractElement => self.extract_element(args[0], args[1])?,
            Op::InsertValue(path) => {
                let field = data.ty.lanes_at(path).expect("the verifier checks paths");
                self.result.extend(&self.lanes[place(args[0])]);
                self.result[field].copy_from_slice(&self.lanes[place(args[1])]);
            }
            Op::ExtractValue(path) => {
                let field = self.function[args[0]].ty.lanes_at(path).expect("the verifier checks paths");
                self.result.extend(&self.lanes[place(args[0])][field]);
            }
            Op::Reduce(op) => self.reduce(data, *op)?,
            Op::Bitcast => self.bitcast(args[0], data.ty),
            Op::Load(align) => self.load(args[0], data.ty, *align)?,
            Op::Store(align) => self.store(args[0], args[1], *align)?,
            Op::Alloca(size, align) => self.result.push(self.domain.alloca(data, *size, *align)?),
            Op::Gep(source) => self.gep(data, *source)?,
            Op::MemCopy(size) => self.fill(inst, Routine::Copy, *size)?,
            Op::MemSet(size) => self.fill(inst, Routine::Fill, *size)?,
            Op::Assume => {
                let condition = self.get(args[0])[0];
                let held = self.domain.guard(condition, condition);
                self.domain.require(held, "a failed `assume`")?;
                (1..args.len()).try_for_each(|position| self.argument(inst, position).map(drop))?;
            }
            Op::Opaque(opaque) => self.opaque(inst, opaque)?,
            op => unreachable!("{op:?} is expanded, or run by the caller"),
        }
        self.finish(inst)
    }

    fn opaque(&mut self, inst: Value, opaque: &Opaque) -> Result<(), Stop> {
        let data = &self.function[inst];
        if let Some(routine) = opaque.routine
            && let Some(size) = self.domain.size(self.get(data.args[2])[0])?
        {
            // That an input makes the size too large says nothing of the function.
            return if size > bytes::MAX_ACCESS {
                Err(Stop::OutOfFuel)
            } else {
                self.fill(inst, routine, size)
            };
        }
        let mut lanes = Vec::new();
        for (position, &arg) in data.args.iter().enumerate() {
            lanes.extend(self.argument(inst, position)?.into_iter().zip(lane_types(self.function[arg].ty)));
        }
        self.result = self.domain.opaque(opaque, &lanes, data.ty)?;
        Ok(())
    }

    /// Moves the finished result to its place.
    fn finish(&mut self, inst: Value) -> Result<(), Stop> {
        self.lanes[self.program.place(inst)].copy_from_slice(&self.result);
        self.result.clear();
        self.honour_in_place(inst)
    }

    fn lanewise(&mut self, inst: Value, op: LaneOp) -> Result<(), Stop> {
        let data = &self.function[inst];
        // The first lane of each operand, and the step to the next, which is 0 for a scalar.
        let mut operands = [(0, 0); 3];
        for (position, &arg) in data.args.iter().enumerate() {
            let place = self.program.place(arg);
            operands[position] = (place.start, usize::from(place.len() > 1));
            if self.function.attributes.contains_key(&Slot::Argument(inst, position as u32)) {
                // What the attributes make of the operand is for this call alone.
                let lanes = self.argument(inst, position)?;
                operands[position].0 = self.lanes.len();
                self.lanes.extend(lanes);
            }
        }
        let from = data.args.last().and_then(|&last| self.function[last].ty.lane());
        for (index, to) in lane_types(data.ty).enumerate() {
            let args = operands.map(|(start, step)| self.lanes[start + index * step]);
            let operation = Operation { op, flags: data.flags, from: from.unwrap_or(to), to };
            self.result.push(self.domain.apply(operation, &args[..data.args.len()])?);
        }
        self.lanes.truncate(self.program.lanes);
        Ok(())
    }

    /// Fast-math flags do to a `phi` what they do to a `select`.
    fn phi(&mut self, phi: &ValueData, lanes: &[D::Lane]) -> Result<(), Stop> {
        if phi.flags.is_empty() {
            self.result.extend(lanes);
            return Ok(());
        }
        let always = self.int(1, Scalar::BOOL);
        for (&lane, ty) in lanes.iter().zip(lane_types(phi.ty)) {
            let select = Operation::plain(LaneOp::Select, ty).with(phi.flags);
            self.result.push(self.domain.apply(select, &[always, lane, lane])?);
        }
        Ok(())
    }

    fn reduce(&mut self, data: &ValueData, op: LaneOp) -> Result<(), Stop> {
        let mut lanes: Vec<_> = data.args.iter().flat_map(|&arg| self.get(arg)).copied().collect();
        let operation = Operation::plain(op, lane_type(data.ty)).with(data.flags);
        if !matches!(op, LaneOp::FAdd | LaneOp::FMul) || data.flags.contains(Flags::REASSOC) {
            self.domain.reorder(&mut lanes);
        }
        let mut total = lanes[0];
        for &lane in &lanes[1..] {
            total = self.domain.apply(operation, &[total, lane])?;
        }
        // With one lane there is no step to carry the flags.
        if lanes.len() == 1 {
            self.phi(data, &[total])?
        } else {
            self.result.push(total)
        }
        Ok(())
    }

    fn insert_element(&mut self, vector: Value, lane: Value, index: Value) -> Result<(), Stop> {
        let (mut lanes, (new, ty)) = (std::mem::take(&mut self.result), self.scalar(lane));
        lanes.extend(self.get(vector));
        match self.known_index(index, lanes.len()) {
            Some(index) => lanes[index] = new,
            None => {
                let within = self.index_is(IntPredicate::Ult, index, lanes.len())?;
                for (position, old) in lanes.iter_mut().enumerate() {
                    let here = self.index_is(IntPredicate::Eq, index, position)?;
                    let picked =
                        self.domain.apply(Operation::plain(LaneOp::Select, ty), &[here, new, *old])?;
                    *old = self.domain.guard(picked, within);
                }
            }
        }
        self.result = lanes;
        Ok(())
    }

    fn extract_element(&mut self, vector: Value, index: Value) -> Result<(), Stop> {
        let ((mut picked, ty), count) = (self.scalar(vector), self.get(vector).len());
        if let Some(index) = self.known_index(index, count) {
            self.result.push(self.get(vector)[index]);
            return Ok(());
        }
        for position in 1..count {
            let args =
                [self.index_is(IntPredicate::Eq, index, position)?, self.get(vector)[position], picked];
            picked = self.domain.apply(Operation::plain(LaneOp::Select, ty), &args)?;
        }
        let within = self.index_is(IntPredicate::Ult, index, count)?;
        self.result.push(self.domain.guard(picked, within));
        Ok(())
    }

    fn known_index(&self, index: Value, count: usize) -> Option<usize> {
        usize::try_from(self.domain.known(self.get(index)[0])?).ok().filter(|&index| index < count)
    }

    /// Compares an index, whose type may be too narrow for `position`, with `position`.
    fn index_is(&mut self, predicate: IntPredicate, index: Value, position: usize) -> Result<D::Lane, Stop> {
        let (index, ty) = self.scalar(index);
        let wide = Scalar::Int(ty.bits().max(64) as u8);
        let index = self.resize(index, ty, wide, LaneOp::ZExt, Flags::empty())?;
        self.compare(predicate, index, position as u128, wide)
    }

    /// Widens an integer by `extend`, or truncates it with `flags`.
    fn resize(
        &mut self,
        lane: D::Lane,
        from: Scalar,
        to: Scalar,
        extend: LaneOp,
        flags: Flags,
    ) -> Result<D::Lane, Stop> {
        let (op, flags) =
            if from.bits() < to.bits() { (extend, Flags::empty()) } else { (LaneOp::Trunc, flags) };
        if from == to { Ok(lane) } else { self.domain.apply(Operation { op, flags, from, to }, &[lane]) }
    }

    fn compare(&mut self, is: IntPredicate, lane: D::Lane, bits: u128, ty: Scalar) -> Result<D::Lane, Stop> {
        self.with_constant(Operation::plain(LaneOp::ICmp(is), ty), lane, bits)
    }

    fn with_constant(&mut self, operation: Operation, lane: D::Lane, bits: u128) -> Result<D::Lane, Stop> {
        let constant = self.int(bits, operation.from);
        self.domain.apply(operation, &[lane, constant])
    }

    fn int(&mut self, bits: u128, ty: Scalar) -> D::Lane {
        self.domain.constant(Lane::Bits(bits & ty.ones()), ty)
    }

    /// The first lane of a scalar or a vector, and its type.
    fn scalar(&self, value: Value) -> (D::Lane, Scalar) {
        (self.get(value)[0], lane_type(self.function[value].ty))
    }
}

fn lane_type(ty: Type) -> Scalar {
    ty.lane().expect("the verifier admits only a scalar or a vector here")
}
