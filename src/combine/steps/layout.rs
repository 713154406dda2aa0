//! Computes tuples in a new layout, and moves the readers of the old one over.
//!
//! ```text
//! %x = shufflevector %a, <3, 2, 1, 0>
//! %s = add %x, <1, 2, 3, 4>                   ; retired
//! %r = shufflevector %s, <3, 2, 1, 0>         ; becomes add %a, <4, 3, 2, 1>
//! ```

use std::cmp::Reverse;

use smallvec::smallvec;

use super::item::{Claims, Item, is_freeze};
use super::reduce;
use crate::combine::plan::{Input, Inputs, Mark, Node, NodeData, Place, Plan, Site, Source, Tolls};
use crate::combine::trace::{Operation, Role, Tuple};
use crate::ir::{self, Op, Scalar, Type};

pub fn apply(plan: &mut Plan, claims: &mut Claims, items: &[Item]) -> Option<()> {
    let affected = Affected::find(plan, claims, items);
    if affected.remaining.iter().any(|&node| chooses(plan, node)) {
        return None;
    }
    let (mark, mut tolls) = (plan.mark(), plan.tolls(&affected.retired));
    add_items(plan, items, &tolls, plan.cost_of_moves() + affected.most_freed(plan, &tolls))?;
    for &reader in &affected.readers {
        if let Some(maker) = new_maker(plan, reader, mark) {
            plan.replace(reader, Source::Node(maker))?;
        }
    }
    move_users(plan, &affected.retired, &mut tolls)?;
    // Reference counts do not free the cycle of a loop.
    affected.retired.iter().for_each(|&old| plan.kill(old));
    plan.settle(mark);
    affected.shorten_readers(plan, mark);
    Some(())
}

/// Replaces `node` by `operation`, which has its tuple.
///
/// ```text
/// %s = add %x, <1, 2, 3, 4>
/// %r = shufflevector %x, %s, <0, 5, 2, 7>     ; becomes add %x, <0, 2, 0, 4>
/// ```
pub fn restate(plan: &mut Plan, node: Node, operation: &Operation) -> Option<()> {
    if plan.makers_of(&operation.tuple).into_iter().any(|maker| maker != node && chooses(plan, maker)) {
        return None;
    }
    let (tolls, new) = (plan.tolls(&[node]), add_operation(plan, operation)?);
    connect_operation(plan, operation, new, &tolls)?;
    plan.replace(node, Source::Node(new))
}

/// Whether `node` chooses a value, by a `freeze`, a fast-math flag or an undef operand, so that a
/// second instruction for the same lane could choose another.
fn chooses(plan: &Plan, node: Node) -> bool {
    let (data, lanes) = (&plan[node], &plan.trace.lanes);
    is_freeze(&data.op)
        || data.flags.intersects(ir::Operation::LICENCES)
        || data.tuple.variables().any(|piece| lanes.has_undef(lanes.operands(piece)))
}

/// The nodes that hold lanes of a layout, the latest first: what a node reads is often dead by its turn.
struct Affected {
    /// The makers whose work the layout takes over.
    retired: Vec<Node>,
    /// The makers of which it repeats only some lanes.
    remaining: Vec<Node>,
    /// The moves.
    readers: Vec<Node>,
}

impl Affected {
    fn find(plan: &Plan, claims: &mut Claims, items: &[Item]) -> Self {
        // Neighbouring lanes mostly have the same holders.
        let note = |nodes: &mut Vec<Node>, node: Node| {
            if !nodes.iter().rev().take(4).any(|&noted| noted == node) {
                nodes.push(node);
            }
        };
        let (mut makers, mut readers) =
            (Vec::with_capacity(2 * items.len()), Vec::with_capacity(items.len()));
        claims.clear();
        for item in items {
            claims.add(item, &plan.trace);
            for piece in item.products(&plan.trace) {
                plan.makers(piece).for_each(|maker| note(&mut makers, maker));
                plan.movers(piece).for_each(|mover| note(&mut readers, mover));
            }
        }
        for nodes in [&mut makers, &mut readers] {
            nodes.sort_unstable_by_key(|&node| (Reverse(plan[node].place.time), node));
            nodes.dedup();
        }
        let remaining = makers.extract_if(.., |node| !claims.retires(plan, *node)).collect();
        Self { retired: makers, remaining, readers }
    }

    /// The cost of all the moves that the layout could free.
    fn most_freed(&self, plan: &Plan, tolls: &Tolls) -> i64 {
        let feeders = self.remaining.iter().flat_map(|&node| plan[node].input_nodes());
        let moves = feeders.filter(|&node| plan[node].is_move()).chain(self.readers.iter().copied());
        tolls.total(plan) + moves.map(|node| plan[node].cost()).sum::<i64>()
    }

    /// Gives each move next to the change a shorter way to its lanes, if it now has one.
    fn shorten_readers(&self, plan: &mut Plan, mark: Mark) {
        for &reader in &self.readers {
            let has_changed = |input: Node| plan.is_new(input, mark) || self.remaining.contains(&input);
            if plan[reader].is_live() && plan[reader].input_nodes().any(has_changed) {
                plan.improve(|plan| {
                    let tolls = plan.tolls(&[reader]);
                    plan.regather(reader, &tolls)
                });
            }
        }
    }
}

/// Adds `items` with their operands, unless the moves come to cost more than `limit`, as they soon
/// do for most layouts. All exist before any is connected, so that they can read each other.
fn add_items(plan: &mut Plan, items: &[Item], tolls: &Tolls, limit: i64) -> Option<()> {
    let mut operations = Vec::with_capacity(items.len());
    for item in items {
        match item {
            Item::Operation(operation) => operations.push((operation, add_operation(plan, operation)?)),
            Item::Load(load) => load.add(plan)?,
        }
    }
    for (operation, node) in operations {
        connect_operation(plan, operation, node, tolls).filter(|()| plan.cost_of_moves() <= limit)?;
    }
    Some(())
}

/// The instruction made since `mark` that yields just what the live move `reader` does.
fn new_maker(plan: &mut Plan, reader: Node, mark: Mark) -> Option<Node> {
    if !plan[reader].is_live() {
        return None;
    }
    let tuple = plan.trace.without_unread(&plan[reader].tuple.clone());
    plan.makers(tuple.variables().next()?)
        .find(|&maker| plan.is_new(maker, mark) && plan.covers(maker, &tuple))
}

/// Adds the node that takes the operands of `operation`. It runs when the last of its lanes did.
fn add_operation(plan: &mut Plan, operation: &Operation) -> Option<Node> {
    let Operation { kind, members, .. } = operation;
    let places = || {
        members
            .iter()
            .map(|&member| (member, plan.schedule.place(member)))
            .filter(|(_, place)| place.block == kind.block)
    };
    let (origin, mut place) = places().max_by_key(|(_, place)| place.home)?;
    if !place.is_anchored {
        let makers = operation.tuple.variables().flat_map(|piece| plan.makers(piece).next());
        let time = makers.map(|maker| plan[maker].place.time).fold(place.earliest, Ord::max);
        place = Place { time: plan.schedule.floating(place.block, time)?.time, ..place };
    }
    let mut add = |op: Op, ty: Type, role: Role, tuple: Tuple, place: Place| {
        let mut data = NodeData::new(op, ty, role, tuple, place, Some(origin));
        data.flags = operation.flags;
        plan.add(data)
    };
    let Some(field) = kind.field else {
        return Some(add(kind.op.clone(), operation.ty, Role::Lanewise, operation.tuple.clone(), place));
    };
    let value = operation.operands[0].1;
    let pair = Type::structure([value, value.with_lane(Scalar::BOOL)]);
    let call = add(kind.op.clone(), pair, Role::Other, Tuple::default(), place);
    let node =
        add(Op::ExtractValue(smallvec![field]), operation.ty, Role::Lanewise, operation.tuple.clone(), place);
    plan.connect(node, smallvec![Input::new(call, pair)]).map(|()| call)
}

fn connect_operation(plan: &mut Plan, operation: &Operation, node: Node, tolls: &Tolls) -> Option<()> {
    let mut inputs = Inputs::new();
    for (position, (tuple, ty)) in operation.operands.iter().enumerate() {
        let source =
            plan.gather(tuple, Site { lane: ty.lane(), ..plan.input_site(node, position) }, tolls)?;

        inputs.push(Input { source, ty: *ty });
    }
    plan.connect(node, inputs)
}

/// Gives the users of `retired` that outlive this step other sources, the latest first.
fn move_users(plan: &mut Plan, retired: &[Node], tolls: &mut Tolls) -> Option<()> {
    let reads = retired.iter().flat_map(|&old| plan.users(old).map(move |user| (user, old)));
    let mut reads: Vec<(Node, Node)> = reads.filter(|&(user, _)| tolls.of(user).is_some()).collect();
    reads.sort_by_key(|&(user, _)| Reverse(plan[user].place.time));
    for (user, old) in reads {
        let positions = plan.positions(user, old);
        if !plan[user].is_live() || positions.is_empty() {
            continue;
        }
        if plan[user].is_move() {
            // The rest of a chain of inserts would be built anew next, one lane at a time.
            if plan[user].op == Op::InsertElement {
                tolls.forbid_all_of(&plan.tolls(&[user]));
            }
            tolls.forbid(user);
            plan.regather(user, tolls)?;
        } else if reduce::takes_any_order(plan, user) && positions[0] + 1 == plan[user].inputs().len() {
            reduce::reorder(plan, user, tolls)?;
        } else {
            for position in positions {
                let source = plan.gather(&plan[old].tuple.clone(), plan.input_site(user, position), tolls)?;
                plan.set_input(user, position, source)?;
            }
        }
    }
    Some(())
}
