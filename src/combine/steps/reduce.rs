//! Reductions whose result does not depend on the order of their lanes.
//!
//! ```text
//! %h = shufflevector %v, <2, 3, poison, poison>
//! %s = add %v, %h
//! %t = shufflevector %s, <1, poison, poison, poison>
//! %u = add %s, %t
//! %r = extractelement %u, 0                   ; becomes vector.reduce.add %v
//! ```
//!
//! Both forms are poison if any lane is, and the reduction has no flags to add more.

use smallvec::smallvec;

use crate::combine::plan::{Input, Node, NodeData, Plan, Source, Tolls};
use crate::combine::trace::{Definition, Lanes, Piece, Pieces, Role, Trace, Tuple};
use crate::ir::{LaneOp, Op, Scalar};

/// The most lanes that a ladder is followed to.
const MAX_LEAVES: usize = 64;
/// The most scalars that are combined with the reduction of a vector.
const MAX_SCALARS: usize = 3;

/// A scalar, as the reduction of lanes of one value and of a few more scalars.
#[derive(Clone)]
pub struct Ladder {
    lanes: Tuple,
    scalars: Pieces,
}

/// Whether the order of the lanes in the last operand of `node` does not matter.
pub fn takes_any_order(plan: &Plan, node: Node) -> bool {
    match plan[node].op {
        Op::Reduce(op) => op.reduces_in_any_order(plan[node].flags),
        Op::Bitcast => plan[node].origin.is_some_and(|origin| plan.trace.is_unordered(origin)),
        _ => false,
    }
}

/// Feeds the reduction `node` from a value that has its lanes in some order, or else in sorted order.
pub fn reorder(plan: &mut Plan, node: Node, tolls: &Tolls) -> Option<()> {
    let last = plan[node].inputs().len() - 1;
    let input = plan[node].inputs()[last].clone();
    let (width, current) = (input.ty.lane()?.bits(), plan.tuple(&input.source).clone());
    let sorted = |lanes: &mut Lanes, tuple: &Tuple| {
        let mut pieces = lanes.read(tuple, width).to_vec();
        pieces.sort_unstable();
        pieces
    };
    let lanes = sorted(&mut plan.trace.lanes, &current);
    let first = current.variables().next()?;
    let others =
        plan.holders(first).filter(|&other| Source::Node(other) != input.source && tolls.of(other).is_some());
    let others: Vec<Tuple> = others
        .map(|other| plan[other].tuple.clone())
        .filter(|other| other.bits() == current.bits())
        .collect();
    let want = others.into_iter().find(|other| sorted(&mut plan.trace.lanes, other) == lanes);
    let want = want.unwrap_or_else(|| plan.trace.lanes.tuple(width, &lanes));
    let source = plan.gather(&want, plan.input_site(node, last), tolls)?;
    plan.set_input(node, last, source)
}

/// Each way to see the scalar `node` as a ladder.
pub fn ladders(plan: &mut Plan, node: Node) -> Vec<Ladder> {
    let Some((top, op)) = root(plan, node) else { return Vec::new() };
    let width = plan.trace.lanes[top].bits;
    let mut leaves: Pieces = vec![top];
    let mut found = Vec::new();
    // Later lanes have higher numbers, so the rungs open before the value that they combine.
    while leaves.len() < MAX_LEAVES
        && let Some(last) = leaves
            .iter()
            .rposition(|&leaf| is_rung(&plan.trace, leaf, op, width) || !is_scalar(&plan.trace, leaf, width))
        && is_rung(&plan.trace, leaves[last], op, width)
    {
        plan.work += 1;
        let rung = leaves.remove(last);
        leaves.extend_from_slice(plan.trace.lanes.operands(rung));
        leaves.sort_unstable();
        found.extend(as_ladder(&mut plan.trace, &leaves, width));
    }
    found
}

fn is_rung(trace: &Trace, piece: Piece, op: LaneOp, width: u32) -> bool {
    let lane = &trace.lanes[piece];
    lane.bits == width
        && matches!(lane.definition, Definition::Operation { kind, .. } if trace.kind(kind).lane_op() == Some(op))
}

/// The width of the value that `piece` is part of. A constant is part of none.
fn owner_bits(trace: &Trace, piece: Piece) -> Option<u32> {
    Some(trace.function[trace.lanes.owner(piece)?].ty.shape()?.bits())
}

fn is_scalar(trace: &Trace, piece: Piece, width: u32) -> bool {
    owner_bits(trace, piece).is_none_or(|bits| bits == width)
}

/// The ladder with these sorted `leaves`. With scalars it takes a whole value, or every stretch of
/// a chain would be one.
fn as_ladder(trace: &mut Trace, leaves: &[Piece], width: u32) -> Option<Ladder> {
    let (scalars, lanes): (Pieces, Pieces) = leaves.iter().partition(|&&leaf| is_scalar(trace, leaf, width));
    let [first, _, ..] = lanes[..] else { return None };
    let is_whole = owner_bits(trace, first) == Some(width * lanes.len() as u32);
    let owner = trace.lanes.owner(first);
    let fits = (scalars.is_empty()
        || is_whole && scalars.len() <= MAX_SCALARS && !trace.lanes.has_undef(&scalars))
        && lanes.windows(2).all(|pair| pair[0] != pair[1] && trace.lanes.owner(pair[1]) == owner);
    fits.then(|| Ladder { lanes: trace.lanes.tuple(width, &lanes), scalars })
}

/// The one lane of `node` and its operation, if that is a reduction's.
fn root(plan: &Plan, node: Node) -> Option<(Piece, LaneOp)> {
    let (tuple, lanes) = (&plan[node].tuple, &plan.trace.lanes);
    let [piece] = *tuple.pieces() else { return None };
    let Definition::Operation { kind, .. } = lanes[piece].definition else { return None };
    let op = plan.trace.kind(kind).lane_op().filter(|op| op.combines_in_any_order())?;
    (lanes[piece].bits == tuple.width() && !matches!(plan[node].op, Op::Reduce(_))).then_some((piece, op))
}

pub fn replace_ladder(plan: &mut Plan, node: Node, Ladder { lanes, scalars }: &Ladder) -> Option<()> {
    let (top, op) = root(plan, node)?;
    let (lane, tolls) = (Scalar::Int(plan.trace.lanes[top].bits as u8), plan.tolls(&[node]));
    // Only the last instruction yields a lane that the function has.
    let add = |plan: &mut Plan, op: Op, combined: usize| {
        let tuple = if combined == scalars.len() { plan[node].tuple.clone() } else { Tuple::default() };
        plan.add(NodeData::new(op, lane.into(), Role::Other, tuple, plan[node].place, plan[node].origin))
    };
    let gather = |plan: &mut Plan, user: Node, want: &Tuple| {
        Some(Input { source: plan.gather(want, plan.site(user), &tolls)?, ty: want.ty(lane) })
    };
    let mut total = add(plan, Op::Reduce(op), 0);
    let vector = gather(plan, total, lanes)?;
    plan.connect(total, smallvec![vector])?;
    for (combined, &scalar) in (1..).zip(scalars) {
        let (next, scalar) =
            (add(plan, Op::Lanewise(op), combined), plan.trace.lanes.tuple(lane.bits(), &[scalar]));
        let scalar = gather(plan, next, &scalar)?;
        plan.connect(next, smallvec![Input::new(total, lane.into()), scalar])?;
        total = next;
    }
    plan.replace(node, Source::Node(total))
}
