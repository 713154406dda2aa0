//! Walks a function's blocks and instructions, and hands each to the module that lowers its kind.

use std::borrow::Cow;

use cranelift_codegen::ir::{InstBuilder, TrapCode, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::abi::Convention;
use super::access::Region;
use super::control::{PendingSwitch, emit_switches, is_loop_header, lowered};
use super::graph::{Body, Graph, Role};
use super::integer::sign_extended;
use super::lanes::Lanes;
use super::lanewise::{lanewise, reduce};
use super::memory::Pointer;
use super::node::Node;
use super::symbol::Symbol;
use super::uses::Uses;
use super::{Error, intrinsic, loops, schedule, sums};
use crate::ir::{self, Align, Block, Cfg, Extension, Function, LaneOp, Op, Scalar, Shape, Type, Value};
use crate::target::Target;

/// The scalars and vectors that make up a value.
pub(super) type Leaves<'g> = SmallVec<[Lanes<'g>; 1]>;

/// The most bytes that one `alloca` may take. Cranelift counts a frame in 32 bits.
const MAX_SLOT: u64 = 1 << 28;

/// `function` in Cranelift's IR, ready to compile without optimisation.
pub(super) fn lower(
    function: &Function,
    convention: Convention,
    target: Target,
    isa: &dyn TargetIsa,
) -> Result<Body, Error> {
    ir::verify(function)?;
    if function.layout.big_endian {
        return Err(Error::BigEndian);
    }
    let function =
        function.expand_intrinsics(|function, call| intrinsic::rule_for(function, call, target).is_some());
    let cfg = Cfg::new(&function);
    let (function, uses) = tidy(function, &cfg)?;
    let function = &*function;
    let has_loop = cfg.order().iter().any(|&block| is_loop_header(&cfg, block));
    let graph = Graph::new(convention.signature(function, isa)?, target, isa, has_loop);
    let lowering = Lowering {
        graph: &graph,
        function,
        cfg: &cfg,
        uses,
        values: function.values.keys().map(|_| Leaves::new()).collect(),
        regions: SecondaryMap::new(),
        scratch: FxHashMap::default(),
        result: None,
        switches: Vec::new(),
    };
    let switches = lowering.run(convention)?;
    let mut body = graph.finish();
    emit_switches(&mut body.func, switches, isa);
    schedule::run(&mut body, target);
    Ok(body)
}

/// `function` without the work that its arithmetic makes needless, and what it then uses.
fn tidy<'f>(mut function: Cow<'f, Function>, cfg: &Cfg) -> Result<(Cow<'f, Function>, Uses), Error> {
    let mut uses = Uses::new(&function, cfg)?;
    // What cancels in one sum may leave another with fewer users, and a loop with nothing to carry.
    for (pass, rounds) in [sums::regroup, loops::shorten].into_iter().zip([2, 1]) {
        for _ in 0..rounds {
            let Some(changed) = pass(&function, &uses) else { break };
            uses = Uses::new(&changed, cfg)?;
            function = Cow::Owned(changed);
        }
    }
    Ok((function, uses))
}

/// The state of one function's lowering.
pub(super) struct Lowering<'g> {
    pub graph: &'g Graph,
    pub function: &'g Function,
    pub cfg: &'g Cfg,
    pub uses: Uses,
    pub values: PrimaryMap<Value, Leaves<'g>>,
    pub regions: SecondaryMap<Value, Region>,
    /// For each size, a stack slot that holds nothing for longer than one instruction.
    pub scratch: FxHashMap<u32, Node<'g>>,
    /// Where a packed call wants its result.
    pub result: Option<Pointer<'g>>,
    pub switches: Vec<PendingSwitch>,
}

fn shapes(ty: Type) -> impl Iterator<Item = Shape> {
    ty.leaves().into_iter().filter_map(Type::shape)
}

impl<'g> Lowering<'g> {
    /// Lowers every block, and gives the switches that are left to emit.
    fn run(mut self, convention: Convention) -> Result<Vec<PendingSwitch>, Error> {
        let (function, order) = (self.function, self.cfg.order());
        for _ in function.blocks.keys() {
            self.new_block();
        }
        for &block in order {
            self.graph.enter(lowered(block));
            if block == function.entry() {
                self.receive_arguments(convention, lowered(block))?;
            }
            for &inst in &function.blocks[block].insts {
                if self.uses.is_live(inst) && !self.uses.is_chained(inst) {
                    self.instruction(block, inst)?;
                }
            }
        }
        Ok(self.switches)
    }

    pub fn leaves(&self, value: Value) -> Cow<'_, [Lanes<'g>]> {
        let data = &self.function[value];
        match &data.op {
            Op::Const(constant) => {
                let mut rest = &constant[..];
                let leaf = |shape: Shape| {
                    Lanes::constant(
                        self.graph,
                        shape,
                        rest.split_off(..shape.count as usize).unwrap_or_default(),
                    )
                };
                shapes(data.ty).map(leaf).collect()
            }
            Op::Global(global, offset) => {
                let start = self.graph.address_of(Symbol::Global(global.clone()));
                vec![Lanes::scalar(Scalar::PTR, start + start.like(*offset as u128))].into()
            }
            _ => self.values[value][..].into(),
        }
    }

    /// The leaves of `value`, which are not copied if nothing else needs them.
    pub fn take(&mut self, value: Value) -> Leaves<'g> {
        match self.uses.is_used_once(value) && self.function[value].op.is_instruction() {
            true => std::mem::take(&mut self.values[value]),
            false => self.leaves(value).iter().cloned().collect(),
        }
    }

    pub fn lanes(&self, value: Value) -> Lanes<'g> {
        match (self.function.constant(value), self.function[value].ty.shape()) {
            (Some(constant), Some(shape)) => Lanes::constant(self.graph, shape, constant),
            _ => self.leaves(value)[0].clone(),
        }
    }

    fn operands(&self, args: &[Value]) -> SmallVec<[Lanes<'g>; 3]> {
        args.iter().map(|&arg| self.lanes(arg)).collect()
    }

    pub fn scalar(&self, value: Value) -> Node<'g> {
        self.lanes(value).lane(0)
    }

    fn pointer(&self, value: Value) -> Pointer<'g> {
        Pointer::new(self.scalar(value), self.regions[value])
    }

    /// A new stack slot, as the memory that `owner` points to.
    pub fn allocate(&mut self, owner: Value, size: u64, align: Align) -> Result<Node<'g>, Error> {
        if size.max(align.bytes()) > MAX_SLOT {
            return Err(Error::Frame { limit: MAX_SLOT });
        }
        self.regions[owner] = Region::Private(owner);
        Ok(self.graph.stack_slot(size as u32, align.bytes()))
    }

    fn instruction(&mut self, block: Block, inst: Value) -> Result<(), Error> {
        let data = &self.function[inst];
        let (args, layout) = (&data.args[..], &*self.function.layout);
        match data.op {
            Op::Store(align) => {
                self.pointer(args[1]).aligned(align).store_value(
                    &self.leaves(args[0]),
                    self.function[args[0]].ty,
                    layout,
                );
            }
            Op::MemCopy(size) => self.pointer(args[0]).copy_from(self.pointer(args[1]), size),
            Op::MemSet(size) => self.pointer(args[0]).fill(self.scalar(args[1]), size),
            Op::Opaque(ref opaque) if let Some(routine) = opaque.routine => {
                self.pointer(args[0]).call(routine, self.scalar(args[1]), self.scalar(args[2]));
            }
            Op::Jump(to) => self.jump(block, to),
            Op::Branch(targets) => self.branch(block, self.scalar(args[0]), targets),
            Op::Switch(ref targets) => self.switch(block, args, targets),
            Op::Return => self.leave(args.first().copied()),
            Op::Unreachable => {
                self.graph.append(Role::Pinned, |cursor| cursor.ins().trap(TrapCode::unwrap_user(1)));
            }
            Op::Alloca(size, align) => {
                self.values[inst] = [Lanes::scalar(Scalar::PTR, self.allocate(inst, size, align)?)].into()
            }
            _ => self.values[inst] = self.value(block, inst),
        }
        Ok(())
    }

    /// An instruction whose result may be an aggregate.
    fn value(&mut self, block: Block, inst: Value) -> Leaves<'g> {
        let data = &self.function[inst];
        let args = &data.args[..];
        match (&data.op, data.ty.shape()) {
            (Op::Phi(_), _) => shapes(data.ty).map(|shape| self.parameter(block, shape)).collect(),
            (&Op::Load(align), _) => {
                self.pointer(args[0]).aligned(align).load_value(data.ty, &self.function.layout)
            }
            (Op::InsertValue(path), _) => self.insert_value(args[0], args[1], path),
            (Op::ExtractValue(path), _) => self.extract_value(args[0], path, data.ty),
            (_, Some(shape)) => [self.leaf(inst, shape)].into(),
            (&Op::Lanewise(op), None) => {
                let operands: SmallVec<[_; 3]> = args.iter().map(|&arg| self.leaves(arg)).collect();
                let leaf = |(index, shape): (usize, Shape)| {
                    // The one condition of a select serves every field.
                    let args = operands.iter().map(|leaves| leaves[index.min(leaves.len() - 1)].clone());
                    lanewise(op, data.flags, &args.collect::<Vec<_>>(), shape.lane)
                };
                shapes(data.ty).enumerate().map(leaf).collect()
            }
            (op, None) => unreachable!("{op:?} gives no aggregate"),
        }
    }

    /// An instruction whose result is a scalar or a vector.
    fn leaf(&mut self, inst: Value, shape: Shape) -> Lanes<'g> {
        let data = &self.function[inst];
        let args = &data.args[..];
        match data.op {
            Op::Lanewise(op) => lanewise(op, data.flags, &self.operands(args), shape.lane),
            Op::Reduce(op) => {
                let start = matches!(op, LaneOp::FAdd | LaneOp::FMul).then(|| self.lanes(args[0]));
                reduce(op, data.flags, start, &self.lanes(args[args.len() - 1]))
            }
            Op::Bitcast => {
                self.regions[inst] = self.regions[args[0]];
                self.lanes(args[0]).bitcast(shape)
            }
            Op::Shuffle(ref mask) => self.shuffle([args[0], args[1]], mask, shape),
            Op::InsertElement => self.insert_element(inst, shape),
            Op::ExtractElement => Lanes::new(shape, [self.extract_element(args[0], args[1])]),
            Op::Gep(_) => Lanes::new(shape, [self.address(inst)]),
            ref op => {
                let rule = intrinsic::rule_for(self.function, inst, self.graph.target);
                let rule = rule.unwrap_or_else(|| unreachable!("{op:?} is neither refused nor expanded"));
                intrinsic::apply(&rule, &self.operands(args), shape)
            }
        }
    }

    fn address(&mut self, gep: Value) -> Node<'g> {
        let address = self.function.address(gep).expect("the function is verified");
        self.regions[gep] = self.regions[address.base];
        let base = self.scalar(address.base);
        let terms = address.terms.iter().map(|&(index, stride)| {
            let index = self.lanes(index);
            let steps = sign_extended(index.lane(0), index.shape.bits()).resize(types::I64, Extension::Sign);
            steps * base.like(stride as u128)
        });
        terms.fold(base, |sum, term| sum + term) + base.like(address.offset as u128)
    }
}
