//! Removes the instructions that a rewrite has left without a purpose.

use crate::ir::{Constant, Function, Lane, Op, Type, Value, ValueData};

/// Removes what no pinned instruction needs. A debug record of such a value describes poison.
pub(super) fn remove(function: &mut Function) {
    let (records, roots): (Vec<Value>, Vec<Value>) = function
        .insts()
        .filter(|&inst| function[inst].op.is_pinned())
        .partition(|&inst| matches!(function[inst].op, Op::Debug));
    let mut needed = function.needed_by(roots);
    for record in records {
        needed.insert(record);
        for position in 0..function[record].args.len() {
            let described = function[record].args[position];
            if function[described].op.is_instruction() && !needed.contains(described) {
                function[record].args[position] = poison(function, function[described].ty);
            }
        }
    }
    for block in function.blocks.values_mut() {
        block.insts.retain(|&inst| needed.contains(inst));
    }
    function.mark_edited();
}

/// Adds the poison of any type.
pub(super) fn poison(function: &mut Function, ty: Type) -> Value {
    let op = if ty.is_modelled() {
        Op::Const(Constant::filled(ty, Lane::Poison))
    } else {
        Op::OpaqueConst("poison".into())
    };
    function.values.push(ValueData::new(op, [], ty))
}
