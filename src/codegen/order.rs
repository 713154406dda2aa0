//! Arranges the instructions of one block so that they need few registers and few copies.
//!
//! Cranelift emits them in the order given, and its register allocator neither reloads a constant in
//! place of spilling it nor exchanges the operands of an SSE instruction, which overwrites the first.

use std::cmp::Reverse;

use cranelift_codegen::ir::{Block, Inst, InstructionData, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::Access;
use super::graph::{Body, Role};
use super::schedule::Placement;
use super::simplify::commutes;
use crate::target::Target;

/// How many loads may wait for their first use. It bounds the work for each store.
const WAITING_LOADS: usize = 64;

/// Arranges one block after another, each after those that dominate it.
pub(super) struct Arranger<'a> {
    body: &'a mut Body,
    placement: &'a Placement,
    target: Target,
    /// The instructions of the current block, in their new order.
    order: Vec<Inst>,
    ordered: SecondaryMap<Inst, bool>,
    /// How many registers it takes to compute each instruction, were its operands a tree.
    needs: SecondaryMap<Inst, u32>,
    /// For each value that the current block reads, one more than the position of its last user.
    ends: SecondaryMap<Value, u32>,
    /// The copies of constants that stay in registers, by the block that makes them.
    held: FxHashMap<(Block, Value), Value>,
}

impl<'a> Arranger<'a> {
    pub fn new(body: &'a mut Body, placement: &'a Placement, target: Target) -> Self {
        let (insts, values) = (body.func.dfg.num_insts(), body.func.dfg.num_values());
        Self {
            body,
            placement,
            target,
            order: Vec::new(),
            ordered: SecondaryMap::with_capacity(insts),
            needs: SecondaryMap::with_capacity(insts),
            ends: SecondaryMap::with_capacity(values),
            held: FxHashMap::default(),
        }
    }

    /// Lays out `members` in `block`. A loop's `preheader` makes the constants that it has room for.
    pub fn arrange(&mut self, block: Block, members: &[Inst], preheader: Option<Block>) {
        self.order.clear();
        members.iter().for_each(|&inst| self.estimate(block, inst));
        self.sequence(block, members);
        let order = std::mem::take(&mut self.order);
        for (end, &inst) in (1..).zip(&order) {
            self.placement.operands(inst).iter().for_each(|&value| self.ends[value] = end);
        }
        let kept = self.constants_to_keep(block, &order);
        let site = Site { block, preheader, kept: &kept };
        for (end, &inst) in (1..).zip(&order) {
            self.commute(inst, end, &site);
            self.emit(inst, &site, &mut SmallVec::new());
        }
        self.order = order;
    }

    fn source(&self, value: Value) -> Option<Inst> {
        self.body.func.dfg.value_def(value).inst()
    }

    fn role(&self, value: Value) -> Role {
        self.source(value).map_or(Role::Pinned, |inst| self.body.roles[inst])
    }

    /// The instructions of `block` that `inst` waits for, the most demanding first.
    fn inputs(&self, block: Block, inst: Inst) -> SmallVec<[Inst; 4]> {
        let sources = self.placement.operands(inst).iter().filter_map(|&value| self.source(value));
        let mut inputs: SmallVec<[Inst; 4]> = sources
            .filter(|&input| self.placement.homes[input] == Some(block) && !self.ordered[input])
            .collect();
        inputs.sort_by_key(|&input| Reverse(self.needs[input]));
        inputs
    }

    /// Sethi and Ullman's number. A load counts as none, so that it comes last and joins its user.
    fn estimate(&mut self, block: Block, inst: Inst) {
        if !matches!(self.body.roles[inst], Role::Load(_)) {
            let needs = (0..).zip(self.inputs(block, inst)).map(|(held, input)| held + self.needs[input]);
            self.needs[inst] = needs.max().unwrap_or(0).max(1);
        }
    }

    /// Orders what `root` waits for, depth first.
    fn prepare(&mut self, block: Block, root: Inst) {
        let mut stack: SmallVec<[(Inst, bool); 32]> =
            self.inputs(block, root).into_iter().rev().map(|input| (input, false)).collect();
        while let Some((inst, is_ready)) = stack.pop() {
            if is_ready {
                self.push(inst);
            } else if !self.ordered[inst] {
                stack.push((inst, true));
                stack.extend(self.inputs(block, inst).into_iter().rev().map(|input| (input, false)));
            }
        }
    }

    fn push(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.ordered[inst], true) {
            self.order.push(inst);
        }
    }

    fn demand(&mut self, block: Block, inst: Inst) {
        self.prepare(block, inst);
        self.push(inst);
    }

    /// Takes the pinned instructions out of `block`, and orders everything around them. A load waits
    /// for its first use, and a store for the loads that it could change.
    fn sequence(&mut self, block: Block, members: &[Inst]) {
        let mut waiting = Waiting::default();
        while let Some(inst) = self.body.func.layout.first_inst(block) {
            self.body.func.layout.remove_inst(inst);
            match self.body.roles[inst] {
                _ if self.placement.homes[inst].is_none() => {}
                Role::Load(access) => {
                    self.flush_stores(block, &mut waiting);
                    waiting.loads.push((inst, access));
                }
                Role::Store(access) => {
                    self.prepare(block, inst);
                    waiting.stores.push((inst, access));
                    waiting.loads.retain(|&(load, _)| !self.ordered[load]);
                    let is_blocked = waiting.loads.iter().any(|(_, read)| waiting.blocks(read));
                    if !is_blocked || waiting.stores.len() == WAITING_STORES {
                        self.flush_stores(block, &mut waiting);
                    }
                }
                _ => {
                    self.flush_stores(block, &mut waiting);
                    if self.body.func.layout.first_inst(block).is_none() {
                        self.demand_escaping(block, members);
                    }
                    self.demand(block, inst);
                }
            }
        }
    }

    fn demand_escaping(&mut self, block: Block, members: &[Inst]) {
        for &inst in members {
            if self.body.func.dfg.inst_results(inst).iter().any(|&result| self.placement.escapes[result]) {
                self.demand(block, inst);
            }
        }
    }

    fn flush_stores(&mut self, block: Block, waiting: &mut Waiting) {
        if waiting.stores.is_empty() {
            return;
        }
        let excess = waiting.loads.len().saturating_sub(WAITING_LOADS);
        for (index, (load, read)) in waiting.loads.iter().enumerate() {
            if index < excess || waiting.blocks(read) {
                self.demand(block, *load);
            }
        }
        waiting.stores.drain(..).for_each(|(store, _)| self.push(store));
    }

    /// Whether `value` takes a vector register.
    fn is_vector(&self, value: Value) -> bool {
        !self.body.func.dfg.value_type(value).is_int()
    }

    /// Whether `value` is made in `block` and needed nowhere else.
    fn is_local(&self, block: Block, value: Value) -> bool {
        let home = match self.source(value) {
            Some(inst) => self.placement.homes[inst],
            None => Some(self.body.func.dfg.value_def(value).unwrap_block()),
        };
        home == Some(block) && !self.placement.escapes[value]
    }

    /// The most used constants, as many as there are registers that the block never needs.
    fn constants_to_keep(&self, block: Block, order: &[Inst]) -> SmallVec<[Value; 16]> {
        let mut constants = FxHashMap::<Value, u32>::default();
        let mut live = rustc_hash::FxHashSet::default();
        let (mut throughout, mut peak) = (rustc_hash::FxHashSet::default(), 0);
        for &inst in order.iter().rev() {
            for result in self.body.func.dfg.inst_results(inst) {
                live.remove(result);
            }
            for &value in self.placement.operands(inst).iter().filter(|&&value| self.is_vector(value)) {
                match self.role(value) {
                    Role::Constant => *constants.entry(value).or_default() += 1,
                    _ if self.is_local(block, value) => drop(live.insert(value)),
                    _ => drop(throughout.insert(value)),
                }
            }
            peak = peak.max(live.len());
        }
        let registers: usize = if self.target.is_x86() { 16 } else { 32 };
        let mut constants: SmallVec<[(Value, u32); 16]> = constants.into_iter().collect();
        constants.sort_unstable_by_key(|&(value, uses)| (Reverse(uses), value));
        let room = registers.saturating_sub(peak + throughout.len() + TEMPORARIES);
        constants.into_iter().take(room).map(|(value, _)| value).collect()
    }

    /// Puts first the operand whose register is free after `inst`, which ends at `end`.
    fn commute(&mut self, inst: Inst, end: u32, site: &Site) {
        let (InstructionData::Binary { opcode, args }, &[a, b]) =
            (self.body.func.dfg.insts[inst], self.placement.operands(inst))
        else {
            return;
        };
        let rank = |value| match self.role(value) {
            Role::Constant if !site.kept.contains(&value) => 1,
            _ if self.ends[value] != end || !self.is_local(site.block, value) => 0,
            Role::Load(_) => 2,
            // Overwriting a block's parameter lets a loop keep its accumulator in one register.
            _ if self.source(value).is_none() => 4,
            _ => 3,
        };
        if commutes(opcode) && self.target == Target::X86_64V2 && self.is_vector(a) && rank(b) > rank(a) {
            self.body.func.dfg.insts[inst] = InstructionData::Binary { opcode, args: [args[1], args[0]] };
        }
    }

    /// Appends `inst` after its own copies of what it absorbs, which are listed in `copies`.
    fn emit(&mut self, inst: Inst, site: &Site, copies: &mut SmallVec<[(Value, Value); 4]>) {
        let mut operands: SmallVec<[Value; 4]> = self.body.func.dfg.inst_values(inst).collect();
        let mut changed = false;
        for operand in &mut operands {
            if matches!(self.role(*operand), Role::Absorbed | Role::Constant) {
                let made = copies.iter().find(|copy| copy.0 == *operand).map(|copy| copy.1);
                let copy = made.unwrap_or_else(|| self.copy(*operand, site, copies));
                copies.push((std::mem::replace(operand, copy), copy));
                changed = true;
            }
        }
        if changed {
            self.body.func.dfg.overwrite_inst_values(inst, operands.into_iter());
        }
        self.body.func.layout.append_inst(inst, site.block);
    }

    fn copy(&mut self, value: Value, site: &Site, copies: &mut SmallVec<[(Value, Value); 4]>) -> Value {
        let holder = site.kept.contains(&value).then(|| site.preheader.unwrap_or(site.block));
        if let Some(&held) = holder.and_then(|holder| self.held.get(&(holder, value))) {
            return held;
        }
        let func = &mut self.body.func.stencil;
        let inst = func.dfg.clone_inst(func.dfg.value_def(value).unwrap_inst());
        let copy = func.dfg.first_result(inst);
        self.held.extend(holder.map(|holder| ((holder, value), copy)));
        match holder.and(site.preheader).and_then(|preheader| func.layout.last_inst(preheader)) {
            Some(jump) => func.layout.insert_inst(inst, jump),
            None => self.emit(inst, site, copies),
        }
        copy
    }
}

/// How many stores may wait for the loads before them, each holding a register.
const WAITING_STORES: usize = 8;

/// The registers to leave for the copies and the constants that one instruction may need.
const TEMPORARIES: usize = 2;

/// The block that is being laid out.
struct Site<'a> {
    block: Block,
    preheader: Option<Block>,
    /// The constants that stay in registers.
    kept: &'a [Value],
}

/// Loads that may not be ordered yet, and the stores after them that are not.
#[derive(Default)]
struct Waiting {
    loads: Vec<(Inst, Access)>,
    stores: Vec<(Inst, Access)>,
}

impl Waiting {
    /// Whether a load of these bytes must come before one of the stores.
    fn blocks(&self, read: &Access) -> bool {
        self.stores.iter().any(|(_, written)| written.may_overlap(read))
    }
}
