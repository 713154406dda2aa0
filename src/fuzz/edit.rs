//! Edits to a function that the generator and the reducer share.

use crate::ir::{Function, Linkage, Op, Origin, Slot, Type, Value, ValueData};

/// Adds a last parameter.
pub fn add_param(function: &mut Function, ty: Type) -> Value {
    let param = function.values.push(ValueData::new(Op::Param(function.params.len() as u32), [], ty));
    function.params.push(param);
    param
}

/// Removes the instructions and parameters that nothing needs.
pub fn prune(function: &mut Function) {
    let live = function.needed_by(function.insts().filter(|&inst| function[inst].op.is_pinned()).collect());
    for block in function.blocks.values_mut() {
        block.insts.retain(|&inst| live.contains(inst));
    }
    function.params.retain(|&param| live.contains(param));
    for (position, &param) in (0..).zip(&function.params) {
        function.values[param].op = Op::Param(position);
    }
    function.attributes.retain(|slot, _| match *slot {
        Slot::Return => true,
        Slot::Value(value) | Slot::Argument(value, _) => live.contains(value),
    });
}

/// `function` without its ties to the text that it was read from, if all of it is modelled.
pub fn detached(function: &Function) -> Option<Function> {
    let mut function =
        Function { source: None, optnone: false, linkage: Linkage::External, ..function.clone() };
    function.promises.clear();
    for block in function.blocks.values_mut() {
        block.insts.retain(|&inst| !matches!(function.values[inst].op, Op::Debug | Op::Hint));
    }
    function.values.values_mut().for_each(|data| data.origin = Origin::Built);
    let mut used = function.insts().flat_map(|inst| function[inst].args.iter().copied().chain([inst]));
    let is_modelled = used.all(|value| function[value].ty.is_modelled() && !is_opaque(&function[value].op));
    drop(used);
    is_modelled.then_some(function)
}

pub fn is_opaque(op: &Op) -> bool {
    matches!(op, Op::Opaque(_) | Op::OpaqueConst(_))
}
