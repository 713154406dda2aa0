//! Puts a block's instructions into the function, with their constants and what they absorb.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Block, Function, Inst, InstructionData, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::place::{Kind, Placement};
use super::pressure::Pressure;
use super::spill::Spiller;
use crate::codegen::simplify::commutes;
use crate::target::Target;

/// The fewest registers that a block's own values get, however many it shares with others.
const LEAST_REGISTERS: usize = 6;

/// Writes one block after another, each after those that dominate it.
pub struct Writer<'a> {
    placement: &'a Placement,
    target: Target,
    registers: usize,
    spiller: Spiller,
    /// The copies of constants that stay in registers, by the block that makes them.
    held: FxHashMap<(Block, Value), Value>,
    /// The copies made for the current instruction. Cranelift's patterns ask for the very same value.
    copies: SmallVec<[(Value, Value); 8]>,
}

/// The block that is being written.
struct Site<'a> {
    block: Block,
    /// The block before its loop.
    preheader: Option<Block>,
    /// The constants for which it has registers to spare. The others are read anew by each user.
    kept: &'a [Value],
}

impl<'a> Writer<'a> {
    pub fn new(placement: &'a Placement, target: Target, registers: usize) -> Self {
        Self {
            placement,
            target,
            registers,
            spiller: Spiller::default(),
            held: FxHashMap::default(),
            copies: SmallVec::new(),
        }
    }

    pub fn write(
        &mut self,
        func: &mut Function,
        block: Block,
        preheader: Option<Block>,
        order: &[Inst],
        pressure: &Pressure,
    ) {
        let own = self.registers.saturating_sub(pressure.shared).max(LEAST_REGISTERS);
        if pressure.peak > own {
            self.spiller.begin(self.placement, block, order, own);
        }
        let spare = self.registers.saturating_sub(pressure.peak + pressure.shared);
        let site =
            Site { block, preheader, kept: &pressure.constants[..spare.min(pressure.constants.len())] };
        for &inst in order {
            let operands = self.placement.operands(inst);
            if self.target == Target::X86_64V2 {
                self.commute(func, inst, &site, pressure);
            }
            self.spiller.before(&mut FuncCursor::new(func).at_bottom(block), operands);
            self.copies.clear();
            self.append(func, inst, &site);
            self.spiller.after(operands, self.placement.results[inst]);
        }
    }

    /// Puts first the operand whose register is free after `inst`.
    fn commute(&self, func: &mut Function, inst: Inst, site: &Site, pressure: &Pressure) {
        let rank = |value| match self.placement.values[value] {
            facts if facts.kind == Kind::Constant => u8::from(!site.kept.contains(&value)),
            facts if !facts.is_local(site.block) || !pressure.is_last_use(value, inst) => 0,
            facts if facts.kind == Kind::Loaded => 2,
            // Overwriting a block's parameter lets a loop keep its accumulator in one register.
            facts => 3 + u8::from(facts.source.is_none()),
        };
        if let (InstructionData::Binary { opcode, args }, &[a, b]) =
            (&mut func.dfg.insts[inst], self.placement.operands(inst))
            && commutes(*opcode)
            && rank(b) > rank(a)
        {
            args.reverse();
        }
    }

    fn append(&mut self, func: &mut Function, inst: Inst, site: &Site) {
        let mut operands: SmallVec<[Value; 4]> = func.dfg.inst_values(inst).collect();
        let mut has_changed = false;
        for operand in &mut operands {
            let actual = match self.placement.values[*operand].kind {
                Kind::Absorbed | Kind::Constant => self.copy(func, *operand, site),
                Kind::Computed | Kind::Loaded => self.spiller.current(*operand),
            };
            has_changed |= std::mem::replace(operand, actual) != actual;
        }
        if has_changed {
            func.dfg.overwrite_inst_values(inst, operands.into_iter());
        }
        func.layout.append_inst(inst, site.block);
    }

    fn copy(&mut self, func: &mut Function, value: Value, site: &Site) -> Value {
        let holder = site.kept.contains(&value).then(|| site.preheader.unwrap_or(site.block));
        let held = holder.and_then(|holder| self.held.get(&(holder, value)));
        if let Some(&copy) =
            held.or_else(|| self.copies.iter().find(|pair| pair.0 == value).map(|pair| &pair.1))
        {
            return copy;
        }
        let inst = func.dfg.clone_inst(self.placement.values[value].source.expect("an instruction makes it"));
        let copy = func.dfg.first_result(inst);
        match holder.and(site.preheader).and_then(|preheader| func.layout.last_inst(preheader)) {
            Some(jump) => func.layout.insert_inst(inst, jump),
            None => self.append(func, inst, site),
        }
        self.held.extend(holder.map(|holder| ((holder, value), copy)));
        self.copies.push((value, copy));
        copy
    }
}
