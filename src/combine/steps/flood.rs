//! Spreads a layout from a few tuples to the operations around them.
//!
//! Going down, from a tuple to the tuples of its operands, is the worklist of
//! `foldShuffleToIdentity`. It ends at a constant, a splat, a value that exists, or lanes of
//! different kinds, which are then gathered. Each lane is claimed once, so shared values are no
//! obstacle and no scan limit is needed. Going up lays out an operand's users as the operand is.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Memory;
use super::cut::cut;
use super::item::{Claims, Item};
use crate::combine::plan::{Node, Plan};
use crate::combine::trace::{Piece, Pieces, Role, Tuple};

/// The most users of one value that a layout is pushed up into, or searched for a sibling.
const MAX_FANOUT: usize = 32;
/// How many items most layouts stay within.
const TYPICAL_ITEMS: usize = 16;

/// How a layout spreads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Down through operations and the moves between them.
    Down,
    /// Down and up, as far as no move lies in between.
    Region,
}

/// A layout that is spreading.
pub struct Flood<'a> {
    /// Its instructions, the nearest to the seeds first.
    pub items: Vec<Item>,
    /// How many of them it has spread from.
    spread: usize,
    claims: &'a mut Claims,
    memory: Option<&'a Memory>,
}

impl<'a> Flood<'a> {
    /// A flood that merges and narrows loads if it is given `memory`.
    pub fn new(claims: &'a mut Claims, memory: Option<&'a Memory>) -> Self {
        claims.clear();
        Self { items: Vec::with_capacity(TYPICAL_ITEMS), spread: 0, claims, memory }
    }

    /// The part of the layout that is likely to be best.
    pub fn cut(self, plan: &mut Plan) -> Vec<Item> {
        cut(plan, self.claims, self.items)
    }

    /// Whether the layout does the work of `node`.
    pub fn retires(&self, plan: &Plan, node: Node) -> bool {
        self.claims.retires(plan, node)
    }

    /// Adds `tuple`, unless it is a leaf.
    pub fn offer(&mut self, plan: &mut Plan, tuple: &Tuple) {
        if tuple.variables().next().is_none_or(|first| self.claims.has_some_of(first, tuple.width())) {
            return;
        }
        let tuple = plan.trace.without_unread(tuple);
        let Some(first) = tuple.variables().next() else { return };
        if !tuple.is_splat() && !plan.makers(first).any(|maker| plan.covers(maker, &tuple)) {
            self.insist(plan, &tuple);
        }
    }

    /// Adds `tuple` if one instruction gives it, even if another does so already.
    pub fn insist(&mut self, plan: &mut Plan, tuple: &Tuple) {
        plan.work += 1;
        if tuple.variables().any(|piece| self.claims.has_some_of(piece, tuple.width())) {
            return;
        }
        let operation = plan.trace.operation(tuple).map(Rc::new).map(Item::Operation);
        if let Some(item) = operation.or_else(|| self.memory?.load(plan, tuple).map(Item::Load)) {
            self.claims.add(&item, &plan.trace);
            self.items.push(item);
        }
    }

    /// Spreads from the items added since the last call, until there are `limit` items.
    pub fn spread(&mut self, plan: &mut Plan, reach: Reach, limit: usize) {
        while let Some(item) = self.items.get(self.spread).filter(|_| self.items.len() < limit) {
            self.spread += 1;
            let Item::Operation(operation) = item else { continue };
            let operation = Rc::clone(operation);
            let displaced =
                if reach == Reach::Region { plan.makers_of(&operation.tuple) } else { SmallVec::new() };
            for (operand, _) in &operation.operands {
                if reach == Reach::Down || is_read_directly(plan, operand, &displaced) {
                    self.offer(plan, operand);
                }
            }
            for old in displaced {
                for user in plan.users(old).take(MAX_FANOUT).collect::<SmallVec<[Node; 4]>>() {
                    self.lift(plan, &operation.tuple, old, user);
                }
            }
        }
    }

    /// Adds `user`, which reads `operand`, laid out so that it would read `layout` instead. Lanes
    /// of `layout` that it does not read go to its siblings.
    pub fn lift(&mut self, plan: &mut Plan, layout: &Tuple, operand: Node, user: Node) -> Option<()> {
        if plan[user].role != Role::Lanewise || self.retires(plan, user) {
            return None;
        }
        let position = *plan.positions(user, operand).first()?;
        let (read, result) = (plan[user].inputs()[position].ty.shape()?, plan[user].ty.shape()?);
        if read.count != result.count || !layout.bits().is_multiple_of(read.lane.bits()) {
            return None;
        }
        // Each lane of an operand, with the lane that is computed from it.
        let pairs = |plan: &mut Plan, node: Node| -> SmallVec<[(Piece, Piece); 16]> {
            let input = plan.tuple(&plan[node].inputs()[position].source).clone();
            let operands = plan.trace.lanes.read(&input, read.lane.bits());
            operands.iter().copied().zip(plan[node].tuple.split(result.lane.bits()).iter().copied()).collect()
        };
        let mut known = pairs(plan, user);
        let outline = plan.trace.lanes[plan[user].tuple.variables().next()?].outline;
        let mut lifted = Pieces::with_capacity(known.len());
        for &piece in plan.trace.lanes.read(layout, read.lane.bits()).iter() {
            if !piece.is_constant() && known.iter().all(|pair| pair.0 != piece) {
                let is_sibling = |&other: &Node| {
                    let (a, b) = (&plan[user], &plan[other]);
                    let reads = b
                        .inputs()
                        .get(position)
                        .is_some_and(|input| plan.tuple(&input.source).pieces().contains(&piece));
                    (&a.op, a.ty, a.place.block) == (&b.op, b.ty, b.place.block)
                        && reads
                        && a.inputs()[position].ty == b.inputs()[position].ty
                };
                let others = plan
                    .holders(piece)
                    .flat_map(|holder| plan.users(holder).take(MAX_FANOUT))
                    .filter(is_sibling);
                let unlike = |&other: &Node| {
                    plan[other].tuple.pieces().iter().all(|&lane| plan.trace.lanes[lane].outline != outline)
                };
                if let Some(sibling) = others.min_by_key(unlike) {
                    known.extend(pairs(plan, sibling));
                }
            }
            let is_free =
                |lane: Piece| !lifted.contains(&lane) && !self.claims.has_some_of(lane, result.lane.bits());
            let pair = known.iter().find(|pair| pair.0 == piece && piece != Piece::HOLE && is_free(pair.1));
            lifted.push(pair.map_or(Piece::HOLE, |pair| pair.1));
        }
        let lifted = plan.trace.lanes.tuple(result.lane.bits(), &lifted);
        self.offer(plan, &lifted);
        Some(())
    }
}

/// Whether one of `users` takes a lane of `operand` straight from where it is made.
fn is_read_directly(plan: &Plan, operand: &Tuple, users: &[Node]) -> bool {
    let mut makers = operand.variables().take(1).flat_map(|first| plan.makers(first));
    makers.any(|maker| users.iter().any(|&user| plan[user].input_nodes().any(|input| input == maker)))
}
