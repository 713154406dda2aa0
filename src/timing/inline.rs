//! Copies one function's body into another.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Block, Builder, Function, Op, Value, ValueData};

/// Appends a copy of `body`, without the promises of its attributes, and returns its result.
pub(super) fn inline(b: &mut Builder, body: &Function, arguments: &[Value]) -> Option<Value> {
    let mut blocks = SecondaryMap::with_default(b.block);
    body.blocks.keys().skip(1).for_each(|block| blocks[block] = b.new_block());
    // Every value is copied, in order, so a copy is known by its number before it is made.
    let first = b.function.values.len();
    let copy = |value: Value| match body[value].op {
        Op::Param(index) => arguments[index as usize],
        _ => Value::new(first + value.index()),
    };
    for data in body.values.values() {
        let (op, args) = (retarget(&data.op, &blocks), data.args.iter().copied().map(copy));
        b.function.values.push(ValueData { flags: data.flags, ..ValueData::new(op, args, data.ty) });
    }

    let mut returns = Vec::new();
    for (block, data) in &body.blocks {
        for &inst in &data.insts {
            match body[inst].op {
                Op::Debug | Op::Hint | Op::Assume => {}
                Op::Return => returns.push((blocks[block], body[inst].args.first().copied().map(copy))),
                // It must stand in the entry block, and all runs may share it.
                Op::Alloca(..) => b.function.blocks[body.entry()].insts.insert(0, copy(inst)),
                _ => b.function.blocks[blocks[block]].insts.push(copy(inst)),
            }
        }
    }
    join(b, &returns)
}

/// Goes on after whichever of these unfinished blocks is reached, with the value that it has.
fn join(b: &mut Builder, returns: &[(Block, Option<Value>)]) -> Option<Value> {
    if let &[(block, value)] = returns {
        b.switch_to(block);
        return value;
    }
    let after = b.new_block();
    for &(block, _) in returns {
        b.switch_to(block);
        b.jump(after);
    }
    b.switch_to(after);
    let values: Vec<Value> = returns.iter().filter_map(|&(_, value)| value).collect();
    let ty = b.ty(*values.first()?);
    Some(b.push(Op::Phi(returns.iter().map(|&(block, _)| block).collect()), &values, ty))
}

fn retarget(op: &Op, blocks: &SecondaryMap<Block, Block>) -> Op {
    let all = |targets: &[Block]| targets.iter().map(|&block| blocks[block]).collect();
    match op {
        Op::Phi(from) => Op::Phi(all(from)),
        Op::Switch(to) => Op::Switch(all(to)),
        Op::Branch(to) => Op::Branch(to.map(|block| blocks[block])),
        Op::Jump(to) => Op::Jump(blocks[*to]),
        _ => op.clone(),
    }
}
