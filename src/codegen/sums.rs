//! Regroups integer sums before they are lowered.
//!
//! A tree of `add` and `sub`, or one of `xor`, is a list of terms with factors. It is built anew from
//! that list if terms cancel, or if adding the late ones last shortens the chain, as it does for a
//! loop's accumulator. The new tree has no flags and no new operands, so it refines the old.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::uses::Uses;
use crate::ir::{Block, Builder, Function, LaneOp, Op, Value, ValueData};

/// The most terms in a list. It keeps the work linear in the function's size.
const MAX_TERMS: usize = 10;

/// How many shared operands are opened in a row in the hope that something cancels.
const LOOKAHEAD: usize = 3;

/// How late a `phi` counts as, which puts whatever a loop carries at the end of each sum.
const PHI_DEPTH: u32 = 64;

type Terms = SmallVec<[(Value, i32); MAX_TERMS]>;

/// The terms of one value.
struct Sum {
    /// `Add` or `Xor`.
    op: LaneOp,
    block: Block,
    terms: Terms,
    /// The instructions that compute only this sum.
    size: u32,
}

/// `function` with its sums regrouped, if that improves any.
pub(super) fn regroup(function: &Function, uses: &Uses) -> Option<Function> {
    let mut sums = Sums {
        function,
        uses,
        sums: SecondaryMap::new(),
        depths: SecondaryMap::new(),
        inner: SecondaryMap::new(),
    };
    sums.sums.resize(function.values.len());
    sums.depths.resize(function.values.len());
    for (block, data) in &function.blocks {
        data.insts.iter().filter(|&&inst| uses.is_live(inst)).for_each(|&inst| sums.visit(block, inst));
    }
    let mut regrouped: Option<Function> = None;
    for (block, data) in &function.blocks {
        let better: Vec<(Value, Sum)> =
            data.insts.iter().filter_map(|&inst| Some((inst, sums.better(inst)?))).collect();
        if !better.is_empty() {
            let mut better = better.into_iter().peekable();
            let function = regrouped.get_or_insert_with(|| function.clone());
            function.blocks[block].insts.clear();
            for &inst in &data.insts {
                if let Some((_, sum)) = better.next_if(|better| better.0 == inst) {
                    function[inst] = build(&mut Builder { function, block }, inst, &sum);
                }
                function.blocks[block].insts.push(inst);
            }
        }
    }
    regrouped
}

struct Sums<'a> {
    function: &'a Function,
    uses: &'a Uses,
    sums: SecondaryMap<Value, Option<Box<Sum>>>,
    /// The length of the longest chain of instructions before each value.
    depths: SecondaryMap<Value, u32>,
    /// Whether a sum is only a part of another.
    inner: SecondaryMap<Value, bool>,
}

impl Sums<'_> {
    fn visit(&mut self, block: Block, inst: Value) {
        let data = &self.function[inst];
        let (op, sign) = match data.op {
            Op::Phi(_) => return self.depths[inst] = PHI_DEPTH * u32::from(data.ty.is_vector()),
            Op::Lanewise(LaneOp::Sub) => (Some(LaneOp::Add), -1),
            Op::Lanewise(op @ (LaneOp::Add | LaneOp::Xor)) => (Some(op), 1),
            _ => (None, 0),
        };
        self.depths[inst] = 1 + data.args.iter().map(|&arg| self.depths[arg]).max().unwrap_or(0);
        let Some(op) = op.filter(|_| data.ty.lane().is_some_and(|lane| lane.bits() >= 8)) else { return };
        let mut sum = Sum { op, block, terms: smallvec![(data.args[0], 1)], size: 1 };
        sum.add(data.args[1], sign);
        for &arg in data.args.iter().filter(|&&arg| self.uses.is_used_once(arg)) {
            if let Some(opened) = self.open(&sum, arg) {
                sum = opened;
                self.inner[arg] = true;
            }
        }
        self.sums[inst] = Some(Box::new(sum));
    }

    /// `sum` with `term` replaced by its own terms, if it has any and they fit.
    fn open(&self, sum: &Sum, term: Value) -> Option<Sum> {
        let part = self.sums[term].as_ref().filter(|part| (part.op, part.block) == (sum.op, sum.block))?;
        let mut opened = Sum { size: sum.size + part.size, ..sum.clone() };
        let (_, factor) = opened.terms.remove(sum.terms.iter().position(|&(value, _)| value == term)?);
        part.terms.iter().for_each(|&(value, inner)| opened.add(value, factor * inner));
        let is_small = opened.terms.len() <= MAX_TERMS && opened.terms.iter().all(|term| term.1.abs() < 128);
        is_small.then_some(opened)
    }

    /// The terms of `inst` in the order to add them, if that beats its present form.
    fn better(&self, inst: Value) -> Option<Sum> {
        let given = self.sums[inst].as_deref().filter(|_| !self.inner[inst])?;
        // One instruction on two values that are no sums is as good as it gets.
        if given.size == 1
            && given.terms.len() == 2
            && given.terms.iter().all(|term| self.sums[term.0].is_none())
        {
            return None;
        }
        let mut sum = std::iter::successors(Some(given.clone()), |sum| self.cancelled(sum)).last()?;
        sum.terms.sort_by_key(|&(value, _)| self.depths[value]);
        // A chain that begins with a positive term needs no negation.
        let first = sum.terms.iter().position(|&(value, factor)| factor > 0 && !self.is_constant(value));
        let first = first.filter(|&first| {
            self.depths[sum.terms[first].0] < PHI_DEPTH || !self.is_constant(sum.terms[0].0)
        });
        sum.terms[..first.map_or(0, |first| first + 1)].reverse();
        let depth =
            sum.terms.iter().map(|term| self.depths[term.0]).reduce(|chain, term| chain.max(term) + 1);
        ((self.cost(&sum), depth.unwrap_or(0)) < (given.size, self.depths[inst])).then_some(sum)
    }

    /// A cheaper form of `sum`, found by opening terms that other instructions use too.
    fn cancelled(&self, sum: &Sum) -> Option<Sum> {
        let open_latest = |sum: &Sum| {
            let sums = sum.terms.iter().map(|term| term.0).filter(|&term| self.sums[term].is_some());
            self.open(sum, sums.max_by_key(|&term| self.depths[term])?)
        };
        let openings = |&(term, _): &(Value, i32)| {
            std::iter::successors(self.open(sum, term), open_latest).take(LOOKAHEAD)
        };
        let cost = self.cost(sum);
        sum.terms
            .iter()
            .filter(|term| self.sums[term.0].is_some())
            .flat_map(openings)
            .find(|opened| self.cost(opened) < cost)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.function.constant(value).is_some()
    }

    /// The number of instructions that `sum` takes once its constants are folded.
    fn cost(&self, sum: &Sum) -> u32 {
        let factors = || sum.terms.iter().filter(|term| !self.is_constant(term.0)).map(|term| term.1);
        let shifts_and_adds = factors()
            .map(|factor| factor.unsigned_abs().count_ones() + (factor.unsigned_abs() >> 1).count_ones());
        let has_constant = factors().count() < sum.terms.len() || factors().all(|factor| factor < 0);
        shifts_and_adds.sum::<u32>() + u32::from(has_constant) - 1
    }
}

/// The derived form copies the terms one by one.
impl Clone for Sum {
    fn clone(&self) -> Self {
        Self { terms: Terms::from_slice(&self.terms), ..*self }
    }
}

impl Sum {
    fn add(&mut self, value: Value, factor: i32) {
        match self.terms.iter().position(|term| term.0 == value) {
            Some(at) if self.op == LaneOp::Xor || self.terms[at].1 == -factor => drop(self.terms.remove(at)),
            Some(at) => self.terms[at].1 += factor,
            None => self.terms.push((value, factor)),
        }
    }
}

/// Appends a chain that starts from zero, which the lowering drops. Its last link is to replace `inst`.
fn build(builder: &mut Builder, inst: Value, sum: &Sum) -> ValueData {
    let ty = builder.ty(inst);
    let zero = builder.splat(ty, 0);
    let mut total = zero;
    for &(value, factor) in &sum.terms {
        for bit in (0..8).filter(|bit| factor.abs() >> bit & 1 == 1) {
            let shifted = match bit {
                0 => value,
                1 => builder.lanewise(LaneOp::Add, &[value, value]),
                _ => {
                    let amount = builder.splat(ty, bit);
                    builder.lanewise(LaneOp::Shl, &[value, amount])
                }
            };
            total = builder.lanewise(if factor < 0 { LaneOp::Sub } else { sum.op }, &[total, shifted]);
        }
    }
    ValueData::new(Op::Lanewise(sum.op), [total, zero], ty)
}
