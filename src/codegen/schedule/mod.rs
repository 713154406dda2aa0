//! Lays out a function whose pure instructions still float, and drops those that nothing uses.
//!
//! Cranelift emits instructions in the order given. Its register allocator neither reloads a constant
//! in place of spilling it, nor exchanges the operands of an SSE instruction, which overwrites the
//! first. So the block, the order and what stays in registers are all decided here.

mod order;
mod place;
mod pressure;
mod spill;
mod write;

use cranelift_codegen::ir::Inst;

use self::order::{Sequencer, Strategy};
use self::place::{Flow, Placement};
use self::pressure::Pressure;
use self::write::Writer;
use super::graph::Body;
use crate::target::Target;

/// The vector registers left for the copies and the constants that one instruction may need.
const TEMPORARIES: usize = 2;

pub(super) fn run(body: &mut Body, target: Target) {
    let flow = Flow::new(&body.func);
    let placement = Placement::new(body, &flow);
    let registers = if target.is_x86() { 16 } else { 32 } - TEMPORARIES;
    let mut sequencer = Sequencer::new(&placement, &body.roles);
    let mut writer = Writer::new(&placement, target, registers);
    let mut pressure = Pressure::new(&placement);
    for block in flow.blocks() {
        let pinned: Vec<Inst> = body.func.layout.block_insts(block).collect();
        pinned.iter().for_each(|&inst| body.func.layout.remove_inst(inst));
        let mut order = sequencer.sequence(block, &pinned, Strategy::DepthFirst);
        let needed = pressure.measure(block, &order);
        if needed > registers {
            let other = sequencer.sequence(block, &pinned, Strategy::AsWritten);
            if pressure.measure(block, &other) < needed {
                order = other;
            }
            pressure.measure(block, &order);
        }
        writer.write(&mut body.func, block, flow.preheader(block), &order, &pressure);
    }
}
