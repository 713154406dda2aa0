//! Branches, switches and `phi`s, which become the parameters of Cranelift's blocks.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, Opcode};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::EntityRef;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use rustc_hash::FxHashMap;

use super::graph::Role;
use super::lanes::{Lanes, register_types};
use super::lower::Lowering;
use super::node::Node;
use crate::ir::{Block, Cfg, Op, Shape, Value};

/// A `switch` that has an empty block waiting for it.
pub(super) struct PendingSwitch {
    block: clif::Block,
    value: clif::Value,
    cases: Switch,
    otherwise: clif::Block,
}

pub(super) fn emit_switches(func: &mut clif::Function, switches: Vec<PendingSwitch>, isa: &dyn TargetIsa) {
    if switches.is_empty() {
        return;
    }
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(func, &mut context);
    for switch in switches {
        builder.switch_to_block(switch.block);
        switch.cases.emit(&mut builder, switch.value, switch.otherwise);
    }
    builder.seal_all_blocks();
    builder.finalize(isa.frontend_config());
}

/// The Cranelift block for `block`. They are made first, and so have the same numbers.
pub(super) fn lowered(block: Block) -> clif::Block {
    clif::Block::new(block.index())
}

pub(super) fn is_loop_header(cfg: &Cfg, block: Block) -> bool {
    cfg.predecessors(block).last().is_some_and(|&latest| cfg.rank(latest) >= cfg.rank(block))
}

impl<'g> Lowering<'g> {
    pub fn new_block(&self) -> clif::Block {
        self.graph.with_func(|func| func.dfg.make_block())
    }

    pub fn parameter(&self, block: Block, shape: Shape) -> Lanes<'g> {
        let register = |ty| self.graph.with_func(|func| func.dfg.append_block_param(lowered(block), ty));
        Lanes::new(shape, register_types(shape).map(|ty| self.graph.node(register(ty))))
    }

    /// What the `phi`s of `to` receive from `from`.
    fn arguments(&self, from: Block, to: Block) -> Vec<BlockArg> {
        let mut arguments = Vec::new();
        for &inst in &self.function.blocks[to].insts {
            let Op::Phi(blocks) = &self.function[inst].op else { break };
            if let Some(index) =
                blocks.iter().position(|&block| block == from).filter(|_| self.uses.is_live(inst))
            {
                let leaves = self.leaves(self.function[inst].args[index]);
                let registers = leaves.iter().flat_map(|leaf| leaf.clone().canonical().registers);
                arguments.extend(registers.map(|register| BlockArg::Value(register.value)));
            }
        }
        arguments
    }

    pub fn jump(&self, from: Block, to: Block) {
        let arguments = self.arguments(from, to);
        self.graph.append(Role::Pinned, |cursor| cursor.ins().jump(lowered(to), &arguments));
    }

    pub fn branch(&self, from: Block, condition: Node<'g>, [then, otherwise]: [Block; 2]) {
        if let Some([opposite, _]) =
            condition.operands_of(Opcode::Bxor).filter(|pair| pair[1].bits() == Some(1))
        {
            return self.branch(from, opposite, [otherwise, then]);
        }
        // A loop is entered through a block of its own, into which the scheduler can hoist.
        let enters_loop = |to| self.cfg.rank(from) < self.cfg.rank(to) && is_loop_header(self.cfg, to);
        let edges = [then, otherwise].map(|to| match enters_loop(to) {
            true => (self.new_block(), Vec::new()),
            false => (lowered(to), self.arguments(from, to)),
        });
        self.graph.append(Role::Pinned, |cursor| {
            cursor.ins().brif(condition.value, edges[0].0, &edges[0].1, edges[1].0, &edges[1].1)
        });
        for (to, (block, _)) in [then, otherwise].into_iter().zip(edges).filter(|&(to, _)| enters_loop(to)) {
            self.graph.enter(block);
            self.jump(from, to);
        }
    }

    pub fn switch(&mut self, from: Block, args: &[Value], targets: &[Block]) {
        let block = self.new_block();
        self.graph.append(Role::Pinned, |cursor| cursor.ins().jump(block, &[]));
        self.graph.enter(block);
        // A jump table passes no arguments, so each edge gets a block.
        let mut edges = FxHashMap::default();
        let mut edge = |to: Block| {
            *edges.entry(to).or_insert_with(|| {
                let edge = self.new_block();
                self.graph.enter(edge);
                self.jump(from, to);
                edge
            })
        };
        let mut cases = Switch::new();
        for (&case, &to) in args.iter().zip(targets).skip(1) {
            if let Some(bits) = self.function.splat(case) {
                cases.set_entry(bits, edge(to));
            }
        }
        let otherwise = edge(targets[0]);
        self.switches.push(PendingSwitch { block, value: self.scalar(args[0]).value, cases, otherwise });
    }
}
