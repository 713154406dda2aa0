//! Computes tuples in a new layout, and moves the readers of the old one over.
//!
//! ```text
//! %x = shufflevector %a, <3, 2, 1, 0>
//! %s = add %x, <1, 2, 3, 4>                   ; retired
//! %r = shufflevector %s, <3, 2, 1, 0>         ; becomes add %a, <4, 3, 2, 1>
//! ```

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::memory::MergedLoad;
use super::reduce;
use crate::combine::plan::{Input, Inputs, Node, NodeData, Place, Plan, Site, Source, Tolls};
use crate::combine::trace::{Definition, LaneId, Operation, Piece, Role, Trace, Tuple, sized};
use crate::ir::{LaneOp, Op, Scalar, Type};

/// One instruction of a layout.
#[derive(Clone)]
pub enum Item {
    Operation(Operation),
    Load(MergedLoad),
}

impl Item {
    pub fn tuple(&self) -> &Tuple {
        match self {
            Self::Operation(operation) => &operation.tuple,
            Self::Load(load) => &load.tuple,
        }
    }

    pub fn cost(&self, plan: &Plan) -> i64 {
        match self {
            Self::Operation(operation) => plan.work_cost(
                &operation.kind.op,
                operation.ty,
                operation.operands.iter().map(|operand| operand.1),
                operation.kind.block,
            ),
            Self::Load(load) => load.cost(plan),
        }
    }

    /// The pieces that it makes, as opposed to those that a `freeze` passes on.
    pub fn products(&self, trace: &Trace) -> impl Iterator<Item = Piece> {
        let freezes = matches!(self, Self::Operation(operation) if operation.kind.op == FREEZE);
        self.tuple().variables().filter(move |&piece| !freezes || is_computed(trace, piece))
    }
}

const FREEZE: Op = Op::Lanewise(LaneOp::Freeze);

fn is_computed(trace: &Trace, piece: Piece) -> bool {
    matches!(trace.lanes[piece].definition, Definition::Operation { .. })
}

/// For each lane, the bytes of it that the layout at hand computes. One table serves every layout
/// in turn, since making one takes time in proportion to the function.
pub struct Claims {
    bytes: SecondaryMap<LaneId, u16>,
    /// The position of the last item that computes some of each lane.
    items: SecondaryMap<LaneId, u32>,
    count: u32,
    claimed: Vec<LaneId>,
}

impl Claims {
    pub fn new(trace: &Trace) -> Self {
        Self {
            bytes: sized(trace.lanes.len()),
            items: sized(trace.lanes.len()),
            count: 0,
            claimed: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.claimed.drain(..).for_each(|lane| self.bytes[lane] = 0);
    }

    pub fn add(&mut self, item: &Item, trace: &Trace) {
        let width = item.tuple().width();
        for piece in item.products(trace) {
            self.bytes[piece.lane()] |= bytes(piece, width);
            self.items[piece.lane()] = self.count;
            self.claimed.push(piece.lane());
        }
        self.count += 1;
    }

    /// The position of an item that computes some of the lane of `piece`.
    pub fn item(&self, piece: Piece) -> Option<usize> {
        (self.bytes[piece.lane()] != 0).then(|| self.items[piece.lane()] as usize)
    }

    fn claimed(&self, piece: Piece, width: u32) -> u16 {
        self.bytes[piece.lane()] & bytes(piece, width)
    }

    pub fn has_some_of(&self, piece: Piece, width: u32) -> bool {
        self.claimed(piece, width) != 0
    }

    /// Whether the layout computes all that is needed of what `node` does.
    pub fn retires(&self, plan: &Plan, node: Node) -> bool {
        let (data, width) = (&plan[node], plan[node].tuple.width());
        let is_needed = |&piece: &Piece| {
            plan.trace.is_read(piece) && (data.op != FREEZE || is_computed(&plan.trace, piece))
        };
        let mut needed = data.tuple.variables().filter(is_needed);
        (data.role == Role::Lanewise || matches!(data.op, Op::Load(_)))
            && needed.all(|piece| self.claimed(piece, width) == bytes(piece, width))
    }
}

fn bytes(piece: Piece, width: u32) -> u16 {
    u16::MAX >> (16 - width.div_ceil(8)) << (piece.offset() / 8)
}

pub fn apply(plan: &mut Plan, claims: &mut Claims, items: &[Item]) -> Option<()> {
    claims.clear();
    let (mut displaced, mut readers) = (Vec::new(), Vec::new());
    for item in items {
        claims.add(item, &plan.trace);
        for piece in item.products(&plan.trace) {
            // Neighbouring lanes mostly have the same holders.
            let note = |nodes: &mut Vec<Node>, node: Node| {
                if !nodes[nodes.len().saturating_sub(4)..].contains(&node) {
                    nodes.push(node);
                }
            };
            plan.makers(piece).for_each(|maker| note(&mut displaced, maker));
            plan.movers(piece).for_each(|mover| note(&mut readers, mover));
        }
    }
    for nodes in [&mut displaced, &mut readers] {
        nodes.sort_unstable();
        nodes.dedup();
        // Users go before what they read, which is often dead by its turn.
        nodes.sort_by_key(|&node| Reverse(plan[node].place.time));
    }
    let (retired, remaining): (Vec<Node>, Vec<Node>) =
        displaced.into_iter().partition(|&node| claims.retires(plan, node));
    if remaining.iter().any(|&node| plan[node].op == FREEZE) {
        // A second freeze of the same lane could choose another value.
        return None;
    }
    let mut tolls = plan.tolls(&retired);
    let mark = plan.mark();

    let add = |item: &Item| match item {
        Item::Operation(operation) => add_operation(plan, operation),
        Item::Load(load) => load.add(plan),
    };
    let nodes: Vec<Node> = items.iter().map(add).collect::<Option<_>>()?;
    // Most layouts fail, and soon: they need dearer moves than all those that they could free.
    let freed = readers.iter().copied().chain(remaining.iter().flat_map(|&node| plan[node].input_nodes()));
    let limit = plan.cost_of_moves()
        + tolls.total(plan)
        + freed.filter(|&node| plan[node].is_move()).map(|node| plan[node].cost()).sum::<i64>();
    for (item, node) in items.iter().zip(nodes) {
        if let Item::Operation(operation) = item {
            connect_operation(plan, operation, node, &tolls)?;
        }
        if plan.cost_of_moves() > limit {
            return None;
        }
    }

    for &reader in &readers {
        if !plan[reader].is_live() {
            continue;
        }
        let tuple = plan.trace.without_unread(&plan[reader].tuple.clone());
        let is_new_maker = |node: Node| {
            !plan[node].is_move()
                && plan.is_new(node, mark)
                && plan.trace.lanes.covers(&plan[node].tuple, &tuple)
        };
        let maker =
            tuple.variables().next().and_then(|first| plan.makers(first).find(|&node| is_new_maker(node)));
        if let Some(maker) = maker {
            plan.replace(reader, Source::Node(maker))?;
        }
    }
    for &old in &retired {
        move_users(plan, old, &mut tolls)?;
    }
    // Reference counts do not free the cycle of a loop.
    retired.iter().for_each(|&old| plan.kill(old));
    plan.settle(mark);

    // A chain of moves may now have a shorter way to its lanes.
    for reader in readers {
        if plan[reader].is_live()
            && plan[reader].input_nodes().any(|input| plan.is_new(input, mark) || remaining.contains(&input))
        {
            plan.improve(|plan| {
                let tolls = plan.tolls(&[reader]);
                plan.regather(reader, &tolls)
            });
        }
    }
    Some(())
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
    if !place.is_anchored() {
        let makers = operation.tuple.variables().flat_map(|piece| plan.makers(piece).next());
        let time = makers.map(|maker| plan[maker].place.time).fold(place.earliest, Ord::max);
        place = Place { time: plan.schedule.floating(place.block, time)?.time, ..place };
    }
    let mut add = |op: Op, ty: Type, role: Role, tuple: Tuple, place: Place| {
        let mut data = NodeData::new(op, ty, role, tuple, place);
        (data.flags, data.origin) = (operation.flags, Some(origin));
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
        let mark = plan.mark();
        let source =
            plan.gather(tuple, Site { lane: ty.lane(), ..plan.input_site(node, position) }, tolls)?;
        plan.attribute(mark, plan[node].origin);
        inputs.push(Input { source, ty: *ty });
    }
    plan.connect(node, inputs)
}

/// Gives the users of `old` that outlive this step another source.
fn move_users(plan: &mut Plan, old: Node, tolls: &mut Tolls) -> Option<()> {
    for user in plan.users(old).collect::<SmallVec<[Node; 4]>>() {
        if !plan[user].is_live() || tolls.of(user).is_none() {
            continue;
        }
        if plan[user].is_move() {
            tolls.forbid(user);
            plan.regather(user, tolls)?;
        } else if reduce::takes_any_order(&plan[user].op) {
            reduce::reorder(plan, user, tolls)?;
        } else {
            for position in plan.positions(user, old) {
                let mark = plan.mark();
                let source = plan.gather(&plan[old].tuple.clone(), plan.input_site(user, position), tolls)?;
                plan.attribute(mark, plan[old].origin);
                plan.set_input(user, position, source)?;
            }
        }
    }
    Some(())
}
