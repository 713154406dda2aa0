//! Finds the masks whose order of bits does not matter.
//!
//! ```text
//! %m = bitcast <4 x i1> %c to i4      ; any order of %c will do
//! %r = icmp ne i4 %m, 0
//! ```
//!
//! This is how LLVM spells "any lane", "all lanes" and, with `ctpop`, "how many lanes".

use cranelift_entity::EntitySet;

use crate::ir::{Cfg, Function, IntPredicate, LaneOp, Op, Scalar, Slot, Type, Value};

/// The bitcasts of `i1` lanes to an integer of which only the number of set bits is used.
pub(super) fn unordered_masks(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut masks = EntitySet::new();
    masks.extend(cfg.insts(function).filter_map(|inst| packed(function, inst)));
    if masks.is_empty() {
        return masks;
    }
    for inst in cfg.insts(function) {
        for &arg in &function[inst].args {
            if let Some(mask) = packed(function, arg).filter(|&mask| needs_order(function, inst, mask)) {
                masks.remove(mask);
            }
        }
    }
    masks
}

/// The bitcast of `i1` lanes that `value` is, or extends with zeros.
pub(super) fn packed(function: &Function, value: Value) -> Option<Value> {
    let data = &function[value];
    let mask = if matches!(data.op, Op::Lanewise(LaneOp::ZExt)) { data.args[0] } else { value };
    let packs =
        matches!((&function[mask].op, function[mask].ty), (Op::Bitcast, Type::Scalar(Scalar::Int(_))))
            && matches!(function[function[mask].args[0]].ty, Type::Vector(Scalar::BOOL, _));
    packs.then_some(mask)
}

/// Whether `user` can tell the order of the bits of `mask`. A flag or an attribute may look at one bit.
fn needs_order(function: &Function, user: Value, mask: Value) -> bool {
    let (data, all) = (&function[user], function[mask].ty.lane().map(Scalar::ones));
    match data.op {
        Op::Debug => false,
        _ if !data.flags.is_empty() => true,
        Op::Lanewise(LaneOp::CtPop) => function.attributes.contains_key(&Slot::Argument(user, 0)),
        Op::Lanewise(LaneOp::ZExt) => data.args[0] != mask,
        Op::Lanewise(LaneOp::ICmp(IntPredicate::Eq | IntPredicate::Ne)) => {
            function.splat(data.args[1]).is_none_or(|bits| bits != 0 && Some(bits) != all)
        }
        _ => true,
    }
}
