//! How many vector registers a block takes in a given order.

use cranelift_codegen::ir::{Block, Inst, Value};
use cranelift_entity::SecondaryMap;

use super::place::{Kind, Placement};

/// The demands of the block that was last measured.
pub struct Pressure<'a> {
    placement: &'a Placement,
    /// The most values of its own that are live at once.
    pub peak: usize,
    /// The values from or for other blocks, which hold a register throughout.
    pub shared: usize,
    /// Its constants.
    pub constants: Vec<Value>,
    usage: SecondaryMap<Value, Usage>,
    used: Vec<Value>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    count: u32,
    last: Option<Inst>,
}

impl<'a> Pressure<'a> {
    pub fn new(placement: &'a Placement) -> Self {
        let mut usage = SecondaryMap::new();
        usage.resize(placement.values.capacity());
        Self { placement, peak: 0, shared: 0, constants: Vec::new(), usage, used: Vec::new() }
    }

    /// Measures `block` in this `order`, and gives the registers that it takes without its constants.
    pub fn measure(&mut self, block: Block, order: &[Inst]) -> usize {
        self.used.drain(..).for_each(|value| self.usage[value] = Usage::default());
        self.constants.clear();
        (self.peak, self.shared) = (0, 0);
        let mut live = 0;
        for &inst in order.iter().rev() {
            let ends =
                |result: Value| self.usage[result].count > 0 && self.placement.values[result].is_local(block);
            live -= usize::from(self.placement.results[inst].is_some_and(ends));
            for &value in self.placement.operands(inst) {
                let (facts, usage) = (&self.placement.values[value], &mut self.usage[value]);
                usage.count += u32::from(facts.is_vector);
                if usage.count == 1 {
                    usage.last = Some(inst);
                    self.used.push(value);
                    match facts.kind {
                        Kind::Constant => self.constants.push(value),
                        _ if facts.is_local(block) => live += 1,
                        _ => self.shared += 1,
                    }
                }
            }
            self.peak = self.peak.max(live);
        }
        self.constants.sort_by_key(|&constant| std::cmp::Reverse(self.usage[constant].count));
        self.peak + self.shared
    }

    /// Whether `inst` is the last in the block to read the vector `value`.
    pub fn is_last_use(&self, value: Value, inst: Inst) -> bool {
        self.usage[value].last == Some(inst)
    }
}
