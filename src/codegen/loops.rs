//! Skips the rounds of a loop that leave no trace.
//!
//! A loop that writes nothing and carries only its counter from one round to the next shows only its
//! last round. If that round's counter is a constant, the loop can start there.

use super::uses::Uses;
use crate::ir::{Block, Constant, Effects, Function, IntPredicate, Lane, LaneOp, Op, Value};

/// `function` with each such loop starting at its last round, if it has any.
pub(super) fn shorten(function: &Function, uses: &Uses) -> Option<Function> {
    let mut shortened: Option<Function> = None;
    for (counter, entering, last) in
        function.blocks.keys().filter_map(|block| last_round(function, uses, block))
    {
        let function = shortened.get_or_insert_with(|| function.clone());
        let ty = function[counter].ty;
        function[counter].args[entering] = function.add_constant(ty, Constant::filled(ty, Lane::Bits(last)));
    }
    shortened
}

/// The counter of the loop that `block` is, the position of its first value, and its last value.
fn last_round(function: &Function, uses: &Uses, block: Block) -> Option<(Value, usize, u128)> {
    let insts = &function.blocks[block].insts;
    let branch = &function[*insts.last()?];
    let goes_on = match branch.op {
        Op::Branch([then, exit]) if then == block && exit != block => IntPredicate::Ne,
        Op::Branch([exit, otherwise]) if otherwise == block && exit != block => IntPredicate::Eq,
        _ => return None,
    };
    let operands = |value: Value, op| (function[value].op == Op::Lanewise(op)).then(|| &function[value].args);
    let test = operands(branch.args[0], LaneOp::ICmp(goes_on))?;
    let (next, limit) = (test[0], function.splat(test[1])?);
    let (counter, step) =
        operands(next, LaneOp::Add).and_then(|args| Some((args[0], function.splat(args[1])?)))?;
    let Op::Phi(predecessors) = &function[counter].op else { return None };
    let entering = usize::from(predecessors[0] == block);
    let start = function.splat(*function[counter].args.get(entering)?)?;
    let is_counter = predecessors.len() == 2
        && predecessors[1 - entering] == block
        && function[counter].args[1 - entering] == next;
    let leaves_trace = |&inst: &Value| {
        uses.is_live(inst) && function[inst].op.effects().intersects(Effects::WRITES | Effects::LEADS)
    };
    // A counter that wraps reaches every value that differs from its start by a multiple of the step's lowest bit.
    let ends = step != 0 && limit.wrapping_sub(start).trailing_zeros() >= step.trailing_zeros();
    let last = limit.wrapping_sub(step) & function[counter].ty.lane()?.ones();
    (is_counter && ends && insts.iter().copied().filter(leaves_trace).eq([counter]))
        .then_some((counter, entering, last))
}
