//! The interpreter: what each instruction does, in terms of a few steps on single lanes.
//!
//! It is generic over a [`Domain`], which says what a lane is. Lane moves are plain copies here, so
//! no domain ever sees one. The interpreter runs one block at a time; which block comes next is
//! for its caller to say.

mod bytes;
mod domain;
mod lanes;
mod promises;

pub(super) use domain::{Access, Domain, Site, Stop};
use smallvec::SmallVec;

use super::program::{Program, lane_types};
use crate::ir::{
    Block, Flags, Function, IntPredicate, Lane, LaneOp, Op, Opaque, Operation, Routine, Scalar, Type, Value,
    ValueData,
};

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
        self.promise(None);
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
            self.domain.next_instruction();
            if self.program.undef_users.contains(inst) {
                data.args
                    .iter()
                    .filter(|&&arg| self.function.has_undef(arg))
                    .try_for_each(|&arg| self.step(arg))?;
            }
            self.promise(Some(inst));
            match data.op {
                Op::Phi(_) => {
                    let own;
                    (own, phis) = phis.split_at(self.program.place(inst).len());
                    self.phi(data, own)?;
                    self.finish(inst)?;
                }
                Op::Hint => drop(self.arguments(inst)?),
                Op::Debug => {}
                _ => self.step(inst)?,
            }
        }
        self.promise(Some(last));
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
            Op::Reduce(op) => self.reduce(inst, *op)?,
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
                self.arguments(inst)?;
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
        let operands = self.arguments(inst)?;
        if opaque.is_lanewise {
            for (index, ty) in lane_types(data.ty).enumerate() {
                let args: SmallVec<[_; 4]> =
                    operands.iter().map(|lanes| lanes[index % lanes.len()]).collect();
                self.result.push(self.domain.opaque_lane(opaque, &args, ty)?);
            }
            return Ok(());
        }
        let types = data.args.iter().flat_map(|&arg| lane_types(self.function[arg].ty));
        let lanes: Vec<_> = operands.into_iter().flatten().zip(types).collect();
        self.result = self.domain.opaque(opaque, &lanes, data.ty)?;
        Ok(())
    }

    /// Moves the finished result to its place.
    fn finish(&mut self, inst: Value) -> Result<(), Stop> {
        self.round(inst);
        self.lanes[self.program.place(inst)].copy_from_slice(&self.result);
        self.result.clear();
        self.honour_in_place(inst)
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
