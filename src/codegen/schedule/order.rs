//! Orders the instructions of one block so that few values are live at once.

use std::cmp::Reverse;

use cranelift_codegen::ir::{Block, Inst};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::place::Placement;
use crate::codegen::access::Access;
use crate::codegen::graph::Role;

/// How many loads may wait for their first use. It bounds the work for each store.
const WAITING_LOADS: usize = 64;

/// How many stores may wait for the loads before them, each holding a register.
const WAITING_STORES: usize = 8;

/// When a floating instruction is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// When a store or the terminator needs it. This finishes one register of a wide vector before it
    /// begins the next.
    DepthFirst,
    /// Where it was asked for. This suits a network in which each result needs all inputs.
    AsWritten,
}

/// Orders one block at a time. A load waits for its first use, and a store for the loads that it
/// could change.
pub struct Sequencer<'a> {
    placement: &'a Placement,
    roles: &'a SecondaryMap<Inst, Role>,
    order: Vec<Inst>,
    /// Whether an instruction is one of the current block's, and not yet in `order`.
    pending: SecondaryMap<Inst, bool>,
    /// Sethi and Ullman's number: the registers that an instruction takes, were its operands a tree.
    needs: SecondaryMap<Inst, u32>,
    loads: Vec<(Inst, Access)>,
    stores: Vec<(Inst, Access)>,
    stack: Vec<(Inst, bool)>,
}

impl<'a> Sequencer<'a> {
    pub fn new(placement: &'a Placement, roles: &'a SecondaryMap<Inst, Role>) -> Self {
        let (mut pending, mut needs) = (SecondaryMap::new(), SecondaryMap::new());
        pending.resize(placement.homes.capacity());
        needs.resize(placement.homes.capacity());
        Self {
            placement,
            roles,
            order: Vec::new(),
            pending,
            needs,
            loads: Vec::new(),
            stores: Vec::new(),
            stack: Vec::new(),
        }
    }

    /// The members of `block`, around its `pinned` instructions.
    pub fn sequence(&mut self, block: Block, pinned: &[Inst], strategy: Strategy) -> Vec<Inst> {
        let Placement { members, homes, results, values, .. } = self.placement;
        let (&terminator, pinned) = pinned.split_last().expect("a block has a terminator");
        self.order.reserve(members[block].len());
        self.loads.clear();
        members[block].iter().for_each(|&inst| self.admit(inst));
        let is_eager = |&inst: &Inst| strategy == Strategy::AsWritten && self.roles[inst] == Role::Floating;
        let mut eager =
            members[block].iter().copied().filter(is_eager).collect::<Vec<_>>().into_iter().peekable();
        for &inst in pinned.iter().filter(|&&inst| homes[inst].is_some()) {
            // A load that was hoisted here has a later number than the block's own.
            while !matches!(self.roles[inst], Role::Load(_))
                && let Some(earlier) = eager.next_if(|&earlier| earlier < inst)
            {
                self.demand(earlier);
            }
            self.pin(inst);
        }
        self.flush_stores();
        eager.for_each(|inst| self.demand(inst));
        let escaping =
            members[block].iter().filter(|&&inst| results[inst].is_some_and(|result| values[result].escapes));
        escaping.chain([&terminator]).for_each(|&inst| self.demand(inst));
        std::mem::take(&mut self.order)
    }

    fn admit(&mut self, inst: Inst) {
        self.pending[inst] = true;
        // A load needs nothing, so that it comes last and can become its user's operand.
        if !matches!(self.roles[inst], Role::Load(_)) {
            let needs = (0..).zip(self.inputs(inst)).map(|(held, input)| held + self.needs[input]);
            self.needs[inst] = needs.max().unwrap_or(0).max(1);
        }
    }

    /// The instructions that `inst` waits for, the most demanding first.
    fn inputs(&self, inst: Inst) -> SmallVec<[Inst; 4]> {
        let mut inputs = SmallVec::new();
        for &value in self.placement.operands(inst) {
            if let Some(input) = self.placement.values[value].source.filter(|&input| self.pending[input]) {
                inputs.push(input);
            }
        }
        inputs.sort_by_key(|&input| Reverse(self.needs[input]));
        inputs
    }

    fn pin(&mut self, inst: Inst) {
        match self.roles[inst] {
            Role::Store(access) => {
                self.inputs(inst).into_iter().for_each(|input| self.demand(input));
                self.stores.push((inst, access));
                self.loads.retain(|&(load, _)| self.pending[load]);
                if self.stores.len() == WAITING_STORES
                    || !self.loads.iter().any(|(_, read)| self.blocks(read))
                {
                    self.flush_stores();
                }
            }
            role => {
                self.flush_stores();
                match role {
                    Role::Load(access) => self.loads.push((inst, access)),
                    _ => self.demand(inst),
                }
            }
        }
    }

    /// Whether a load of these bytes must come before one of the waiting stores.
    fn blocks(&self, read: &Access) -> bool {
        self.stores.iter().any(|(_, written)| written.may_overlap(read))
    }

    fn flush_stores(&mut self) {
        if self.stores.is_empty() {
            return;
        }
        let excess = self.loads.len().saturating_sub(WAITING_LOADS);
        for index in 0..self.loads.len() {
            if index < excess || self.blocks(&self.loads[index].1) {
                self.demand(self.loads[index].0);
            }
        }
        for (store, _) in self.stores.drain(..) {
            self.pending[store] = false;
            self.order.push(store);
        }
    }

    /// Orders `root` after what it waits for, depth first.
    fn demand(&mut self, root: Inst) {
        self.stack.push((root, false));
        while let Some((inst, is_ready)) = self.stack.pop() {
            if is_ready {
                self.pending[inst] = false;
                self.order.push(inst);
            } else if self.pending[inst] {
                self.stack.push((inst, true));
                self.inputs(inst).iter().rev().for_each(|&input| self.stack.push((input, false)));
            }
        }
    }
}
