//! Shrinks a function for as long as it shows a fault.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::edit::{add_param, prune};
use crate::ir::{
    self, Block, Cfg, Constant, Function, Lane, LaneOp, Op, Signature, Slot, Type, Value, ValueData,
};

/// Each candidate is a whole copy, so a round edits only this many instructions, evenly spread.
const EDITED_AT_ONCE: usize = 32;

/// The simplest function that `function` can be cut down to, one step at a time.
///
/// `first_failing` is given valid candidates, the simplest first, and returns the position of one
/// that still shows the fault. It gets them together so that a slow judge can take them in batches.
pub fn reduce(
    mut function: Function,
    mut first_failing: impl FnMut(&[Function]) -> Option<usize>,
) -> Function {
    let (mut round, mut misses) = (0, 0);
    loop {
        let insts: Vec<Value> = function.insts().collect();
        let stride = insts.len().div_ceil(EDITED_AT_ONCE).max(1);
        if misses >= stride {
            return function;
        }
        let bound = complexity(&function);
        let mut candidates = candidates(&function, insts.into_iter().skip(round % stride).step_by(stride));
        candidates.iter_mut().for_each(prune);
        candidates.retain(|candidate| complexity(candidate) < bound && ir::verify(candidate).is_ok());
        // A loop without its exit would be a dead end, since nothing in it can be returned.
        candidates.retain(|candidate| returns(candidate) == returns(&function));
        candidates.sort_by_cached_key(complexity);
        match first_failing(&candidates) {
            Some(at) => (function, misses) = (candidates.swap_remove(at), 0),
            None => misses += 1,
        }
        round += 1;
    }
}

/// What every step lowers: first the size, then the number of things that catch a reader's eye.
fn complexity(function: &Function) -> (usize, usize) {
    let constant = |lanes: &Constant| {
        let count = |odd: Lane| lanes.iter().filter(|&&lane| lane == odd).count();
        let undefined = count(Lane::Poison) + 2 * count(Lane::Undef);
        1 + undefined + usize::from(lanes.splat().is_none_or(|bits| bits > 1))
    };
    let oddities = |inst: Value| {
        let data = &function[inst];
        let of_op = match &data.op {
            Op::Shuffle(mask) => mask.iter().filter(|lane| lane.is_none()).count(),
            &Op::Lanewise(op) | &Op::Reduce(op) => usize::from(plainest(op) != op),
            _ => 0,
        };
        // A shuffle of one vector is the plainest kind.
        let operands = data.args.iter().take(if is_swizzle(function, data) { 1 } else { usize::MAX });
        let constants: usize = operands.filter_map(|&arg| function.constant(arg)).map(constant).sum();
        of_op + data.flags.iter().count() + constants
    };
    let size = function.insts().count() + function.blocks.len();
    (size, function.insts().map(oddities).sum::<usize>() + function.attributes.len())
}

fn returns(function: &Function) -> bool {
    function.insts().any(|inst| function[inst].op == Op::Return)
}

fn is_swizzle(function: &Function, data: &ValueData) -> bool {
    matches!(data.op, Op::Shuffle(_))
        && function.constant(data.args[1]).is_some_and(|lanes| lanes.iter().all(|&lane| lane == Lane::Poison))
}

/// The most ordinary operation with the types of `op`.
fn plainest(op: LaneOp) -> LaneOp {
    match (op.signature(), op.arity()) {
        (Signature::Int, 2) => LaneOp::Add,
        (Signature::Float, 2) => LaneOp::FAdd,
        _ => op,
    }
}

/// Every function that is one edit of one of `insts` away. Some are invalid, and some no simpler.
fn candidates(function: &Function, insts: impl Iterator<Item = Value>) -> Vec<Function> {
    let mut all = Vec::new();
    let mut attempt = |edit: &dyn Fn(&mut Function)| {
        let mut candidate = function.clone();
        edit(&mut candidate);
        all.push(candidate);
    };
    let stores: Vec<Value> =
        function.insts().filter(|&inst| matches!(function[inst].op, Op::Store(_))).collect();
    for slot in function.attributes.keys() {
        attempt(&|function| drop(function.attributes.remove(slot)));
    }
    for inst in insts {
        let data = &function[inst];
        if let [_, _, ..] = data.op.successors() {
            data.op.successors().iter().for_each(|&to| attempt(&|function| go_straight(function, inst, to)));
        } else if data.op.is_pinned() && data.op != Op::Return {
            attempt(&|function| remove(function, inst));
        } else if data.ty != Type::Void {
            attempt(&|function| return_instead(function, inst));
            if !stores.is_empty() {
                attempt(&|function| {
                    stores.iter().for_each(|&store| remove(function, store));
                    return_instead(function, inst);
                });
            }
            attempt(&|function| {
                let param = add_param(function, data.ty);
                replace(function, inst, param);
            });
            for bits in [0, 1] {
                attempt(&|function| {
                    let constant =
                        function.add_constant(data.ty, Constant::filled(data.ty, Lane::Bits(bits)));
                    replace(function, inst, constant);
                });
            }
            let nearby = data.args.iter().flat_map(|arg| [arg].into_iter().chain(&function[*arg].args));
            for &other in nearby.filter(|&&other| function[other].ty == data.ty) {
                attempt(&|function| replace(function, inst, other));
            }
        }
        plainer_forms(function, inst, &mut attempt);
    }
    all
}

/// Attempts each edit that keeps `inst` but makes it or one of its constants more ordinary.
fn plainer_forms(function: &Function, inst: Value, attempt: &mut impl FnMut(&dyn Fn(&mut Function))) {
    let data = &function[inst];
    for flags in data.flags.iter().chain([data.flags]).filter(|flags| !flags.is_empty()) {
        attempt(&|function| function[inst].flags -= flags);
    }
    match &data.op {
        &Op::Lanewise(op) if plainest(op) != op => attempt(&|function| {
            (function[inst].op, function[inst].flags) =
                (Op::Lanewise(plainest(op)), data.flags & plainest(op).allowed_flags());
        }),
        &Op::Reduce(op) if plainest(op) != op => {
            attempt(&|function| function[inst].op = Op::Reduce(plainest(op)))
        }
        Op::Shuffle(mask) if mask.contains(&None) => attempt(&|function| {
            function[inst].op = Op::Shuffle(mask.iter().map(|lane| lane.or(Some(0))).collect());
        }),
        _ => {}
    }
    for (at, &arg) in data.args.iter().enumerate() {
        let (Some(lanes), ty) = (function.constant(arg), function[arg].ty) else { continue };
        // A variable index is no plainer than a constant one.
        if !matches!((&data.op, at), (Op::Gep(_), _) | (Op::InsertElement, 2) | (Op::ExtractElement, 1)) {
            attempt(&|function| function[inst].args[at] = add_param(function, ty));
        }
        let edits: [fn(Lane) -> Lane; 4] = [
            |_| Lane::Bits(0),
            |_| Lane::Bits(1),
            |lane| Lane::Bits(lane.bits().unwrap_or(0)),
            |lane| lane.bits().map_or(Lane::Poison, Lane::Bits),
        ];
        for edit in edits {
            attempt(&|function| {
                function[inst].args[at] = function.add_constant(ty, lanes.iter().copied().map(edit).collect())
            });
        }
    }
}

fn remove(function: &mut Function, inst: Value) {
    function.blocks.values_mut().for_each(|block| block.insts.retain(|&other| other != inst));
}

fn replace(function: &mut Function, old: Value, new: Value) {
    let mut replacements = SecondaryMap::new();
    replacements[old] = Some(new);
    function.replace_operands(&replacements);
}

fn return_instead(function: &mut Function, value: Value) {
    function.result = function[value].ty;
    function.attributes.remove(&Slot::Return);
    for data in function.values.values_mut().filter(|data| data.op == Op::Return) {
        data.args = [value].into_iter().collect();
    }
}

/// Makes `branch` a jump, drops what is then unreachable, and merges blocks that follow each other.
fn go_straight(function: &mut Function, branch: Value, to: Block) {
    function[branch] = ValueData::new(Op::Jump(to), [], Type::Void);
    let cfg = Cfg::new(function);
    let mut blocks = PrimaryMap::<Block, ir::BlockData>::new();
    let mut renamed = SecondaryMap::<Block, Option<Block>>::new();
    for &block in cfg.order() {
        let mut insts = function.blocks[block].insts.clone();
        insts.retain(|&inst| keeps_edges(function, inst, cfg.predecessors(block)));
        renamed[block] = match cfg.predecessors(block) {
            &[only] if function.successors(only).len() == 1 => renamed[only].inspect(|&into| {
                blocks[into].insts.pop();
                blocks[into].insts.append(&mut insts);
            }),
            _ => Some(blocks.push(ir::BlockData { name: None, insts })),
        };
    }
    for &inst in blocks.values().flat_map(|block| &block.insts) {
        let labels = match &mut function[inst].op {
            Op::Phi(labels) | Op::Switch(labels) => &mut labels[..],
            Op::Branch(labels) => labels,
            Op::Jump(label) => std::slice::from_mut(label),
            _ => &mut [],
        };
        labels.iter_mut().for_each(|label| *label = renamed[*label].unwrap_or(*label));
    }
    function.blocks = blocks;
}

/// Leaves a `phi` only its edges from `predecessors`. If that is one, its value takes its place.
fn keeps_edges(function: &mut Function, inst: Value, predecessors: &[Block]) -> bool {
    let Op::Phi(blocks) = &function[inst].op else { return true };
    let edges = blocks.iter().zip(&function[inst].args).filter(|edge| predecessors.contains(edge.0));
    let (blocks, args): (Vec<Block>, Vec<Value>) = edges.unzip();
    if let [only] = args[..] {
        replace(function, inst, only);
        return false;
    }
    (function[inst].op, function[inst].args) = (Op::Phi(blocks.into()), args.into());
    true
}
