//! Keeps a block within its vector registers, by sending to the stack whichever value is needed last.
//!
//! Cranelift's allocator weighs values by how densely they are used, and stores one again each time
//! that it is evicted. In a long block that takes about twice the memory accesses.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{
    Block, Inst, InstBuilder, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, Value, types,
};
use rustc_hash::FxHashMap;

use super::place::{Kind, Placement};

/// The whereabouts of a block's own vectors.
#[derive(Default)]
pub struct Spiller {
    registers: usize,
    values: FxHashMap<Value, Whereabouts>,
    resident: Vec<Value>,
    free_slots: Vec<StackSlot>,
}

struct Whereabouts {
    /// The positions of the instructions that have yet to read it, the next one last.
    uses: Vec<usize>,
    /// The value itself or a copy that was loaded, while it is in a register.
    register: Option<Value>,
    slot: Option<StackSlot>,
}

impl Spiller {
    /// Begins a block that must make do with `registers`.
    pub fn begin(&mut self, placement: &Placement, block: Block, order: &[Inst], registers: usize) {
        self.registers = registers;
        for (position, &inst) in order.iter().enumerate().rev() {
            for &value in placement.operands(inst) {
                let facts = &placement.values[value];
                if facts.is_vector && facts.kind != Kind::Constant && facts.is_local(block) {
                    let fresh = Whereabouts { uses: Vec::new(), register: Some(value), slot: None };
                    let uses = &mut self.values.entry(value).or_insert(fresh).uses;
                    self.resident.extend((uses.is_empty() && facts.source.is_none()).then_some(value));
                    uses.push(position);
                }
            }
        }
    }

    /// What now stands for `value`.
    pub fn current(&self, value: Value) -> Value {
        self.values.get(&value).and_then(|whereabouts| whereabouts.register).unwrap_or(value)
    }

    /// Brings the `operands` of the next instruction into registers.
    pub fn before(&mut self, cursor: &mut FuncCursor, operands: &[Value]) {
        if self.values.is_empty() {
            return;
        }
        let is_missing =
            |value: &&Value| self.values.get(value).is_some_and(|whereabouts| whereabouts.register.is_none());
        let missing: Vec<Value> = operands.iter().filter(is_missing).copied().collect();
        while self.resident.len() + missing.len() > self.registers && self.evict(cursor, operands).is_some() {
        }
        missing.into_iter().for_each(|value| self.reload(cursor, value));
    }

    fn evict(&mut self, cursor: &mut FuncCursor, spared: &[Value]) -> Option<()> {
        let candidates = (0..self.resident.len()).filter(|&at| !spared.contains(&self.resident[at]));
        let value = self
            .resident
            .swap_remove(candidates.max_by_key(|&at| self.values[&self.resident[at]].uses.last())?);
        let whereabouts = self.values.get_mut(&value)?;
        let register = whereabouts.register.take()?;
        whereabouts.slot.get_or_insert_with(|| {
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 16, 4);
            let slot = self.free_slots.pop().unwrap_or_else(|| cursor.func.create_sized_stack_slot(data));
            let address = cursor.ins().stack_addr(types::I64, slot, 0);
            cursor.ins().store(MemFlagsData::trusted(), register, address, 0);
            slot
        });
        Some(())
    }

    fn reload(&mut self, cursor: &mut FuncCursor, value: Value) {
        if let Some(Whereabouts { register: register @ None, slot: Some(slot), .. }) =
            self.values.get_mut(&value)
        {
            let (ty, address) =
                (cursor.func.dfg.value_type(value), cursor.ins().stack_addr(types::I64, *slot, 0));
            *register = Some(cursor.ins().load(ty, MemFlagsData::trusted(), address, 0));
            self.resident.push(value);
        }
    }

    /// Notes that an instruction has read `operands` and made `result`.
    pub fn after(&mut self, operands: &[Value], result: Option<Value>) {
        for value in operands {
            if let Some(whereabouts) = self.values.get_mut(value) {
                whereabouts.uses.pop();
                if whereabouts.uses.is_empty() {
                    self.free_slots.extend(whereabouts.slot);
                    self.values.remove(value);
                    self.resident.retain(|resident| resident != value);
                }
            }
        }
        self.resident.extend(result.filter(|result| self.values.contains_key(result)));
    }
}
