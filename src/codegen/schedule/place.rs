//! Gives each instruction that is used a block: the latest that dominates its users, and from there
//! out of every loop that its operands allow.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Function, Inst, Opcode, Value};
use cranelift_codegen::loop_analysis::LoopAnalysis;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::codegen::access::Region;
use crate::codegen::graph::{Body, Role};

/// Where each instruction goes, and what it reads.
pub struct Placement {
    /// The block of each instruction that is needed, absorbed ones and vector constants aside.
    pub homes: SecondaryMap<Inst, Option<Block>>,
    /// Those instructions by block, each after its operands.
    pub members: SecondaryMap<Block, Vec<Inst>>,
    pub values: SecondaryMap<Value, Facts>,
    /// The first result of each instruction. Only a call has two, and they are integers.
    pub results: SecondaryMap<Inst, Option<Value>>,
    /// The operands of all instructions, and where those of each start.
    operands: Vec<Value>,
    starts: Vec<u32>,
}

/// What the scheduler must know of a value.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// The instruction that gives it, unless it is a block's parameter.
    pub source: Option<Inst>,
    pub kind: Kind,
    /// Whether it takes a vector register.
    pub is_vector: bool,
    /// Whether it is used outside its block.
    pub escapes: bool,
    /// The block that makes it, or before that is settled, the earliest that could.
    pub home: Option<Block>,
    /// The latest block that dominates its users.
    wanted: Option<Block>,
}

/// The [`Role`] of a value's instruction, without details.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Computed,
    Loaded,
    Absorbed,
    Constant,
}

impl Facts {
    /// Whether the value is made in `block` and needed nowhere else.
    pub fn is_local(&self, block: Block) -> bool {
        self.home == Some(block) && !self.escapes
    }
}

impl Placement {
    /// Instructions are numbered after their operands, so one pass in each direction is enough.
    pub fn new(body: &mut Body, flow: &Flow) -> Self {
        let (insts, values) = (body.func.dfg.num_insts(), body.func.dfg.num_values());
        let mut placement = Self {
            homes: SecondaryMap::new(),
            members: SecondaryMap::new(),
            values: SecondaryMap::new(),
            results: SecondaryMap::new(),
            operands: Vec::with_capacity(2 * insts),
            starts: Vec::with_capacity(insts + 1),
        };
        placement.homes.resize(insts);
        placement.results.resize(insts);
        placement.values.resize(values);
        placement.place_early(body, flow);
        placement.place_late(body, flow);
        for (inst, &home) in placement.homes.iter() {
            home.into_iter().for_each(|home| placement.members[home].push(inst));
        }
        placement
    }

    /// The values that `inst` reads from registers, directly or through what it absorbs.
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.range(inst)]
    }

    fn range(&self, inst: Inst) -> std::ops::Range<usize> {
        self.starts[inst.index()] as usize..self.starts[inst.index() + 1] as usize
    }

    fn define(&mut self, func: &Function, values: &[Value], source: Option<Inst>, kind: Kind, home: Block) {
        for &value in values {
            let is_vector = !func.dfg.value_type(value).is_int();
            self.values[value] = Facts { source, kind, is_vector, home: Some(home), ..Facts::default() };
        }
    }

    fn place_early(&mut self, Body { func, roles, .. }: &mut Body, flow: &Flow) {
        let written: FxHashSet<Region> = roles.values().filter_map(Role::written_region).collect();
        let never_changes = |region| {
            matches!(region, Region::Private(_))
                && !written.contains(&region)
                && !written.contains(&Region::Unknown)
        };
        func.layout
            .blocks()
            .for_each(|block| self.define(func, func.dfg.block_params(block), None, Kind::Computed, block));
        let entry = func.layout.entry_block().expect("a function has an entry");
        self.starts.push(0);
        for inst in (0..func.dfg.num_insts()).map(Inst::new) {
            let mut earliest = entry;
            for value in func.dfg.inst_values(inst) {
                let facts = self.values[value];
                match facts.source.filter(|_| facts.kind == Kind::Absorbed) {
                    Some(source) => self.operands.extend_from_within(self.range(source)),
                    None => self.operands.push(value),
                }
                earliest = facts.home.filter(|&home| !flow.dominates(home, earliest)).unwrap_or(earliest);
            }
            self.starts.push(self.operands.len() as u32);
            let kind = match roles[inst] {
                Role::Absorbed => Kind::Absorbed,
                Role::Constant => Kind::Constant,
                Role::Load(access) => {
                    if never_changes(access.region) {
                        flow.hoist_load(func, inst, earliest);
                    }
                    Kind::Loaded
                }
                _ => Kind::Computed,
            };
            let results = func.dfg.inst_results(inst);
            self.results[inst] = results.first().copied();
            self.define(func, results, Some(inst), kind, func.layout.inst_block(inst).unwrap_or(earliest));
        }
    }

    fn place_late(&mut self, body: &Body, flow: &Flow) {
        for inst in (0..body.func.dfg.num_insts()).map(Inst::new).rev() {
            let result = self.results[inst].map(|result| self.values[result]).unwrap_or_default();
            let home = match (body.roles[inst], result.home.zip(result.wanted)) {
                (Role::Pinned | Role::Store(_), _) | (Role::Load(_), Some(_)) => {
                    body.func.layout.inst_block(inst)
                }
                (Role::Floating, Some((earliest, latest))) => Some(flow.hoisted(earliest, latest)),
                _ => None,
            };
            let Some(home) = home else { continue };
            self.homes[inst] = Some(home);
            self.results[inst].into_iter().for_each(|result| self.values[result].home = Some(home));
            for at in self.range(inst) {
                let facts = &mut self.values[self.operands[at]];
                facts.escapes |= facts.wanted.is_some_and(|latest| latest != home);
                facts.wanted = Some(facts.wanted.map_or(home, |latest| flow.common_dominator(latest, home)));
            }
        }
        for facts in self.values.values_mut() {
            facts.escapes |= facts.wanted.is_some() && facts.wanted != facts.home;
        }
    }
}

/// A function's dominators and loops.
pub struct Flow {
    dominators: DominatorTree,
    loops: LoopAnalysis,
}

impl Flow {
    pub fn new(func: &Function) -> Self {
        let cfg = ControlFlowGraph::with_function(func);
        let (dominators, mut loops) = (DominatorTree::with_function(func, &cfg), LoopAnalysis::new());
        loops.compute(func, &cfg, &dominators);
        Self { dominators, loops }
    }

    /// The blocks, each after those that dominate it.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.dominators.cfg_rpo().copied()
    }

    /// The block before the innermost loop around `block`.
    pub fn preheader(&self, block: Block) -> Option<Block> {
        self.dominators.idom(self.loops.loop_header(self.loops.innermost_loop(block)?))
    }

    fn dominates(&self, a: Block, b: Block) -> bool {
        a == b || self.dominators.block_dominates(a, b)
    }

    fn common_dominator(&self, a: Block, b: Block) -> Block {
        let mut above = std::iter::successors(Some(a), |&block| self.dominators.idom(block));
        above.find(|&block| self.dominates(block, b)).expect("the entry dominates every block")
    }

    /// The block before the outermost loop around `latest` that `earliest` lies before.
    fn hoisted(&self, earliest: Block, latest: Block) -> Block {
        let outer = |&block: &Block| self.preheader(block).filter(|&before| self.dominates(earliest, before));
        std::iter::successors(Some(latest), outer).last().unwrap_or(latest)
    }

    /// Moves a load of memory that never changes out of the loops that begin with it. It then runs
    /// only where it was about to.
    fn hoist_load(&self, func: &mut Function, load: Inst, earliest: Block) {
        while let Some(header) =
            func.layout.inst_block(load).filter(|&block| self.loops.is_loop_header(block).is_some())
            && let Some(preheader) = self.preheader(header).filter(|&before| self.dominates(earliest, before))
            && let Some(jump) = func.layout.last_inst(preheader)
            && func.dfg.insts[jump].opcode() == Opcode::Jump
        {
            func.layout.remove_inst(load);
            func.layout.insert_inst(load, jump);
        }
    }
}
