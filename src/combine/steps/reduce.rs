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
use crate::combine::trace::{Definition, Lanes, Piece, Pieces, Role, Tuple};
use crate::ir::{LaneOp, Op, Scalar};

/// The most lanes that a ladder is followed to.
const MAX_LEAVES: usize = 64;

pub fn takes_any_order(op: &Op) -> bool {
    matches!(op, Op::Reduce(op) if op.combines_in_any_order())
}

/// Feeds the reduction `node` from a value that has its lanes in some order, or else in sorted order.
pub fn reorder(plan: &mut Plan, node: Node, tolls: &Tolls) -> Option<()> {
    let input = plan[node].inputs()[0].clone();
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

    let source = plan.gather(&want, plan.input_site(node, 0), tolls)?;

    plan.set_input(node, 0, source)
}

/// Each way to see the scalar `node` as the reduction of lanes of one value.
pub fn ladders(plan: &mut Plan, node: Node) -> Vec<Tuple> {
    let Some((top, op)) = root(plan, node) else { return Vec::new() };
    let width = plan.trace.lanes[top].bits;
    let mut leaves: Pieces = vec![top];
    let mut found = Vec::new();
    // Later lanes have higher numbers, so the rungs open before the value that they combine.
    while leaves.len() < MAX_LEAVES
        && let Some(last) = leaves.pop()
        && let Definition::Operation { kind, .. } = &plan.trace.lanes[last].definition
        && plan.trace.kind(*kind).lane_op() == Some(op)
        && plan.trace.lanes[last].bits == width
    {
        plan.work += 1;
        leaves.extend_from_slice(plan.trace.lanes.operands(last));
        leaves.sort_unstable();
        let lanes = &mut plan.trace.lanes;
        let owner = lanes.owner(leaves[0]);
        if owner.is_some()
            && leaves.windows(2).all(|pair| pair[0] != pair[1] && lanes.owner(pair[1]) == owner)
        {
            found.push(lanes.tuple(width, &leaves));
        }
    }
    found
}

/// The one lane of `node` and its operation, if that is a reduction's.
fn root(plan: &Plan, node: Node) -> Option<(Piece, LaneOp)> {
    let (tuple, lanes) = (&plan[node].tuple, &plan.trace.lanes);
    let [piece] = *tuple.pieces() else { return None };
    let Definition::Operation { kind, .. } = lanes[piece].definition else { return None };
    let op = plan.trace.kind(kind).lane_op().filter(|op| op.combines_in_any_order())?;
    (lanes[piece].bits == tuple.width() && !matches!(plan[node].op, Op::Reduce(_))).then_some((piece, op))
}

pub fn replace_ladder(plan: &mut Plan, node: Node, lanes: &Tuple) -> Option<()> {
    let (top, op) = root(plan, node)?;
    let lane = Scalar::Int(plan.trace.lanes[top].bits as u8);

    let reduction = plan.add(NodeData::new(
        Op::Reduce(op),
        lane.into(),
        Role::Other,
        plan[node].tuple.clone(),
        plan[node].place,
        plan[node].origin,
    ));
    let tolls = plan.tolls(&[node]);
    let source = plan.gather(lanes, plan.site(reduction), &tolls)?;

    plan.connect(reduction, smallvec![Input { source, ty: lane.by(lanes.bits() / lane.bits()) }])?;
    plan.replace(node, Source::Node(reduction))
}
