//! Gives each floating instruction that is used a block, and drops the others.
//!
//! An instruction goes to the latest block that dominates its users, and from there out of every loop
//! that its operands allow. [`super::order`] then arranges each block.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::ir::{Block, DataFlowGraph, Inst, Layout, Opcode, Value, ValueDef};
use cranelift_codegen::loop_analysis::LoopAnalysis;
use cranelift_entity::{EntityRef, SecondaryMap};

use rustc_hash::FxHashSet;

use super::access::Region;
use super::graph::{Body, Role};
use super::order::Arranger;
use crate::target::Target;

/// Where each instruction goes, and what it reads.
#[derive(Default)]
pub(super) struct Placement {
    /// The block of each instruction that is needed, absorbed ones and vector constants aside.
    pub homes: SecondaryMap<Inst, Option<Block>>,
    /// Whether a value is used outside the block that defines it.
    pub escapes: SecondaryMap<Value, bool>,
    /// The operands of all instructions, and where those of each end.
    operands: Vec<Value>,
    ends: Vec<u32>,
}

impl Placement {
    /// The values that `inst` reads from registers, directly or through what it absorbs.
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.range(inst)]
    }

    fn range(&self, inst: Inst) -> std::ops::Range<usize> {
        self.ends[inst.index()] as usize..self.ends[inst.index() + 1] as usize
    }
}

pub(super) fn run(body: &mut Body, target: Target) {
    let flow = Flow::new(body);
    let placement = place(body, &flow);
    let mut members = SecondaryMap::<Block, Vec<Inst>>::new();
    for (inst, &home) in placement.homes.iter() {
        home.into_iter().for_each(|home| members[home].push(inst));
    }
    let mut arranger = Arranger::new(body, &placement, target);
    for &block in flow.dominators.cfg_rpo() {
        arranger.arrange(block, &members[block], flow.preheader(block));
    }
}

/// A function's dominators and loops.
struct Flow {
    dominators: DominatorTree,
    loops: LoopAnalysis,
}

impl Flow {
    fn new(body: &Body) -> Self {
        let cfg = ControlFlowGraph::with_function(&body.func);
        let (dominators, mut loops) = (DominatorTree::with_function(&body.func, &cfg), LoopAnalysis::new());
        loops.compute(&body.func, &cfg, &dominators);
        Self { dominators, loops }
    }

    fn dominates(&self, a: Block, b: Block) -> bool {
        a == b || self.dominators.block_dominates(a, b)
    }

    /// The block before the innermost loop around `block`.
    fn preheader(&self, block: Block) -> Option<Block> {
        self.dominators.idom(self.loops.loop_header(self.loops.innermost_loop(block)?))
    }

    fn common_dominator(&self, a: Block, b: Block) -> Block {
        let mut above = std::iter::successors(Some(a), |&block| self.dominators.idom(block));
        above.find(|&block| self.dominates(block, b)).expect("the entry dominates every block")
    }

    /// Moves a load of memory that never changes out of the loops that begin with it. It then runs
    /// only where it was about to.
    fn hoist_load(&self, layout: &mut Layout, dfg: &DataFlowGraph, load: Inst, earliest: Block) {
        while let Some(header) =
            layout.inst_block(load).filter(|&block| self.loops.is_loop_header(block).is_some())
            && let Some(preheader) = self.preheader(header).filter(|&before| self.dominates(earliest, before))
            && let Some(jump) =
                layout.last_inst(preheader).filter(|&last| dfg.insts[last].opcode() == Opcode::Jump)
        {
            layout.remove_inst(load);
            layout.insert_inst(load, jump);
        }
    }

    /// The block before the outermost loop around `latest` that `earliest` lies before.
    fn hoisted(&self, earliest: Block, latest: Block) -> Block {
        let outer = |&block: &Block| self.preheader(block).filter(|&before| self.dominates(earliest, before));
        std::iter::successors(Some(latest), outer).last().unwrap_or(latest)
    }
}

/// Instructions are numbered after their operands, so one pass in each direction is enough.
fn place(body: &mut Body, flow: &Flow) -> Placement {
    let FunctionStencil { dfg, layout, .. } = &mut body.func.stencil;
    let written: FxHashSet<Region> = body.roles.values().filter_map(Role::written_region).collect();
    let is_constant = |region| {
        matches!(region, Region::Private(_))
            && !written.contains(&region)
            && !written.contains(&Region::Unknown)
    };
    let insts = || (0..dfg.num_insts()).map(Inst::new);
    let entry = layout.entry_block().expect("a function has an entry");
    let mut placement = Placement { ends: vec![0], ..Placement::default() };
    let mut earliest = Vec::with_capacity(dfg.num_insts());
    for inst in insts() {
        let mut latest_operand = entry;
        for value in dfg.inst_values(inst) {
            let (known_in, absorbed) = match dfg.value_def(value) {
                ValueDef::Result(source, _) => {
                    (earliest[source.index()], (body.roles[source] == Role::Absorbed).then_some(source))
                }
                definition => (definition.unwrap_block(), None),
            };
            match absorbed {
                Some(source) => placement.operands.extend_from_within(placement.range(source)),
                None => placement.operands.push(value),
            }
            if !flow.dominates(known_in, latest_operand) {
                latest_operand = known_in;
            }
        }
        placement.ends.push(placement.operands.len() as u32);
        if matches!(body.roles[inst], Role::Load(access) if is_constant(access.region)) {
            flow.hoist_load(layout, dfg, inst, latest_operand);
        }
        earliest.push(layout.inst_block(inst).unwrap_or(latest_operand));
    }

    // The latest block that dominates all users so far, and whether those are in several.
    let mut wanted: Vec<Option<(Block, bool)>> = vec![None; dfg.num_insts()];
    placement.homes.resize(dfg.num_insts());
    for inst in insts().rev() {
        let earliest = earliest[inst.index()];
        let home = match (body.roles[inst], wanted[inst.index()]) {
            (Role::Pinned | Role::Store(_), _) | (Role::Load(_), Some(_)) => earliest,
            (Role::Floating, Some((latest, _))) => flow.hoisted(earliest, latest),
            _ => continue,
        };
        placement.homes[inst] = Some(home);
        if wanted[inst.index()].is_some_and(|(latest, several)| several || latest != home) {
            dfg.inst_results(inst).iter().for_each(|&result| placement.escapes[result] = true);
        }
        for &value in &placement.operands[placement.range(inst)] {
            match dfg.value_def(value) {
                ValueDef::Result(source, _) => {
                    let (latest, several) = wanted[source.index()].unwrap_or((home, false));
                    wanted[source.index()] =
                        Some((flow.common_dominator(latest, home), several || latest != home));
                }
                definition => placement.escapes[value] |= definition.unwrap_block() != home,
            }
        }
    }
    placement
}
