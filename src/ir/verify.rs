//! The verifier. Everything else may assume of a function what is checked here:
//!
//! - It has a block, and nothing branches to the first.
//! - Each block is `phi`s, then other instructions, then one terminator. No instruction is listed twice.
//! - A `phi` has one value for each edge into its block, and one value for all edges from one block.
//! - Each operand is a parameter, a constant, or an instruction that dominates the use. Debug records
//!   and unreachable code need only name instructions that are listed.
//! - Each type exists: no integer is of 0 or over 128 bits, and no vector is empty.
//! - Each modelled instruction has the operands, types and flags that its operation takes.
//!
//! Of an opaque instruction's types and of the rules for exception pads it knows nothing.

mod typing;

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg, Effects, Function, Op, Value};

/// Why a function is not valid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", value.map_or_else(String::new, |value| format!("{value}: ")))]
pub struct VerifyError {
    /// The value at fault, unless it is the function as a whole.
    pub value: Option<Value>,
    /// What is wrong.
    pub message: String,
}

type Result<T = ()> = std::result::Result<T, VerifyError>;

fn fault<T>(value: impl Into<Option<Value>>, message: impl Into<String>) -> Result<T> {
    Err(VerifyError { value: value.into(), message: message.into() })
}

/// Where each listed instruction stands: its block, and its position there.
type Places = SecondaryMap<Value, Option<(Block, u32)>>;

/// Checks that `function` is well formed.
pub fn verify(function: &Function) -> Result {
    let places = check_blocks(function)?;
    for (position, &param) in (0..).zip(&function.params) {
        if function.values.get(param).is_none_or(|data| data.op != Op::Param(position)) {
            return fault(None, format!("{param} is not parameter {position}"));
        }
    }
    if let Some((value, data)) = function.values.iter().find(|(_, data)| !typing::is_possible(data)) {
        return fault(value, format!("this value cannot have the type `{}`", data.ty));
    }
    let cfg = Cfg::new(function);
    let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
    for block in function.blocks.keys() {
        function.successors(block).iter().for_each(|&successor| predecessors[successor].push(block));
    }
    for (block, data) in &function.blocks {
        for (position, &inst) in (0..).zip(&data.insts) {
            if let Op::Phi(from) = &function[inst].op {
                check_incoming(function, inst, from, &predecessors[block])?;
            }
            check_operands(function, &cfg, &places, inst, (block, position))?;
            typing::check(function, inst).or_else(|message| fault(inst, message))?;
        }
    }
    Ok(())
}

fn check_blocks(function: &Function) -> Result<Places> {
    if function.blocks.is_empty() {
        return fault(None, "a function needs a block");
    }
    let mut places = Places::new();
    places.resize(function.values.len());
    for (block, data) in &function.blocks {
        if data.insts.is_empty() {
            return fault(None, format!("{block} is empty"));
        }
        let mut only_phis = true;
        for (position, &inst) in (0..).zip(&data.insts) {
            let Some(op) = function.values.get(inst).map(|data| &data.op).filter(|op| op.is_instruction())
            else {
                return fault(None, format!("{block} lists {inst}, which is no instruction"));
            };
            let (effects, is_last) = (op.effects(), position as usize + 1 == data.insts.len());
            let is_target = |&to: &Block| to != function.entry() && function.blocks.is_valid(to);
            if places[inst].replace((block, position)).is_some() {
                return fault(inst, "this instruction is listed twice");
            } else if effects.contains(Effects::TERMINATES) != is_last {
                return fault(inst, "a block must end with its only terminator");
            } else if effects.contains(Effects::LEADS) && !only_phis {
                return fault(inst, "only `phi`s may stand before this in its block");
            } else if !op.successors().iter().all(is_target) {
                return fault(inst, "a branch must go to a block other than the entry");
            } else if matches!(op, Op::Alloca(..)) && block != function.entry() {
                return fault(inst, "a fixed `alloca` must stand in the entry block");
            }
            only_phis &= matches!(op, Op::Phi(_));
        }
    }
    Ok(places)
}

/// `predecessors` is sorted, and has a block once for each of its edges.
fn check_incoming(function: &Function, phi: Value, from: &[Block], predecessors: &[Block]) -> Result {
    let args = &function[phi].args;
    let mut incoming: smallvec::SmallVec<[_; 8]> = from.iter().copied().zip(args.iter().copied()).collect();
    incoming.sort_unstable();
    if args.len() != from.len() || !incoming.iter().map(|(block, _)| block).eq(predecessors) {
        return fault(phi, "a `phi` needs one value for each branch to its block, and no other");
    }
    let op = |value| function.values.get(value).map(|data| &data.op);
    let agree = |a, b| a == b || op(a) == op(b) && op(a).is_some_and(|op| !op.is_instruction());
    if incoming.windows(2).any(|pair| pair[0].0 == pair[1].0 && !agree(pair[0].1, pair[1].1)) {
        return fault(phi, "this `phi` has different values for one block");
    }
    Ok(())
}

fn check_operands(
    function: &Function,
    cfg: &Cfg,
    places: &Places,
    inst: Value,
    place: (Block, u32),
) -> Result {
    let data = &function[inst];
    for (position, &arg) in data.args.iter().enumerate() {
        let Some(operand) = function.values.get(arg) else {
            return fault(inst, format!("{arg} does not exist"));
        };
        let complain = |complaint| match &operand.name {
            Some(name) => fault(inst, format!("`%{name}` {complaint}")),
            None => fault(inst, format!("operand {} {complaint}", position + 1)),
        };
        match (&operand.op, places[arg]) {
            (Op::Const(lanes), _) if data.op != Op::Debug && !typing::fills(lanes, operand.ty) => {
                return complain("is a constant whose lanes do not suit its type");
            }
            (&Op::Param(index), _) if function.params.get(index as usize) != Some(&arg) => {
                return complain("is not a parameter of this function");
            }
            (op, None) if op.is_instruction() => return complain("stands in no block"),
            (_, Some((home, defined))) if data.op != Op::Debug => {
                let (block, used) =
                    if let Op::Phi(from) = &data.op { (from[position], u32::MAX) } else { place };
                let dominates = if home == block { defined < used } else { cfg.dominates(home, block) };
                if !dominates && cfg.rank(block).is_some() {
                    return complain(
                        "is used where its definition may not have run: it does not dominate this use",
                    );
                }
            }
            _ => {}
        }
    }
    Ok(())
}
