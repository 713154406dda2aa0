//! Says which lane moves went, and why each of the others stays.

use std::fmt;

use cranelift_entity::EntitySet;

use super::plan::{Node, Plan};
use super::search::Search;
use super::steps::Memory;
use super::trace::Role;
use super::{Options, Passes};
use crate::ir::{Cfg, Function, Op, Span, Symbol, Value};
use crate::target::Cost;

/// What became of one lane move.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The move: a value of the original if it was removed, and else of the folded function. A
    /// move that stays is the same value in both.
    pub value: Value,
    /// Its text, or that of the instruction that it was made for.
    pub span: Option<Span>,
    /// What happened.
    pub fate: Fate,
}

/// What happened to a lane move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The fold removed it.
    Removed,
    /// It is still there.
    Stays(Reason),
    /// The fold made it, in place of others.
    Added(Reason),
}

/// Why a lane move is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The best other layout that was tried adds this much to the cost.
    Cheapest(Cost),
    /// The named instruction needs the lanes in this order, and their source has another.
    Order(Symbol),
    /// The named operation combines lanes that are in different places.
    Combines(Symbol),
    /// It spreads one lane or scalar over a vector.
    Broadcast,
    /// It takes a scalar into a vector or out of one.
    Scalar,
    /// It is one step of a move with more sources than one instruction takes.
    Step,
    /// Its lanes cannot be followed: an index is not a constant, or the vector is too long.
    Untraced,
    /// Only an `assume` or a block that never runs has a use for it.
    Unused,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.fate {
            Fate::Removed => f.write_str("removed"),
            Fate::Stays(reason) => write!(f, "stays: {reason}"),
            Fate::Added(reason) => write!(f, "added: {reason}"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cheapest(Cost(0)) => f.write_str("moving it would save nothing"),
            Self::Cheapest(cost) => write!(f, "moving it would cost {cost} more"),
            Self::Order(user) => write!(f, "the {user} needs this order"),
            Self::Combines(user) => write!(f, "the {user} combines lanes from different places"),
            Self::Broadcast => f.write_str("it is a broadcast"),
            Self::Scalar => f.write_str("a scalar has to enter or leave a vector"),
            Self::Step => f.write_str("it is a step of a move with more sources than one instruction takes"),
            Self::Untraced => f.write_str("its index is not a constant, or its vector is too long to trace"),
            Self::Unused => f.write_str("no code that runs needs it"),
        }
    }
}

/// A remark for each move of `original` and of `folded`, in the order of the text.
pub(super) fn explain(original: &Function, folded: &Function, cfg: &Cfg, options: &Options) -> Vec<Remark> {
    let moves = |function: &Function| -> Vec<Value> {
        function.insts().filter(|&inst| function[inst].op.is_lane_move()).collect()
    };
    let (before, after) = (moves(original), moves(folded));
    let mut remaining = EntitySet::new();
    remaining.extend(after.iter().copied());
    let removed = before.into_iter().filter(|&value| !remaining.contains(value));
    let mut remarks: Vec<Remark> = removed
        .map(|value| Remark { value, span: original[value].origin.span(), fate: Fate::Removed })
        .collect();

    let mut plan = Plan::new(folded, cfg, options.target);
    let memory = Memory::new(folded, &plan.schedule);
    let mut search = Search::new(&mut plan, Passes::LAYOUT, Some(&memory));
    for value in after {
        let plan = &*search.plan;
        let reason = match plan.current(value).and_then(|source| source.node()) {
            None => Reason::Unused,
            Some(node) if !plan[node].is_move() && plan[node].origin == Some(value) => Reason::Untraced,
            Some(node) => match search.cheapest_step(node) {
                Some(change) if change >= 0 => Reason::Cheapest(Cost(change as u32)),
                _ => need(search.plan, node),
            },
        };
        let fate = if original.values.is_valid(value) { Fate::Stays(reason) } else { Fate::Added(reason) };
        remarks.push(Remark { value, span: folded[value].origin.span(), fate });
    }
    remarks.sort_by_key(|remark| remark.span);
    remarks
}

/// What the users of `node` want of it.
fn need(plan: &Plan, node: Node) -> Reason {
    if plan[node].tuple.is_splat() {
        return Reason::Broadcast;
    } else if matches!(plan[node].op, Op::InsertElement | Op::ExtractElement) {
        return Reason::Scalar;
    }
    let Some(user) = plan.users(node).find(|&user| !plan[user].is_move()) else { return Reason::Step };
    let name = match &plan[user].op {
        Op::Lanewise(op) => op.name().into(),
        Op::Intrinsic(intrinsic) => intrinsic.name,
        Op::Opaque(opaque) => opaque.name,
        Op::Store(_) => "store".into(),
        Op::Return | Op::InsertValue(_) => "result".into(),
        Op::Reduce(_) => "reduction".into(),
        Op::Phi(_) => "phi".into(),
        _ => "instruction that reads it".into(),
    };
    if plan[user].role == Role::Lanewise { Reason::Combines(name) } else { Reason::Order(name) }
}
