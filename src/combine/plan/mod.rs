//! The instructions that a function would be rewritten to, and what they would cost.
//!
//! A plan is a graph of reference-counted nodes, each one instruction that yields a known tuple.
//! The cost of the live nodes is kept up to date, and every edit can be undone, so the search
//! prices a step by taking it. The work that this takes depends on the step, not on the function.
//!
//! Invariants:
//! - A node computes its tuple exactly: its lanes are no wider than the tuple's pieces, so it
//!   spreads no poison. It may therefore stand in wherever its tuple covers what is needed.
//! - A node's time is after those of its inputs and within its limits, and its block is dominated
//!   by theirs. The plan so has no cycle but through a `phi`, and can always be scheduled.

mod assemble;
mod build;
mod draft;
mod gather;
mod holders;
mod price;
mod schedule;
mod tolls;
mod undo;

use std::ops::Index;

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};
use smallvec::SmallVec;

pub use schedule::{Place, Schedule, Site, Time};
pub use tolls::Tolls;
pub use undo::Mark;

use super::trace::{LaneId, Role, Trace, Tuple};
use crate::ir::{Flags, Op, Type, Value};
use crate::target::Target;
use holders::Holder;
use undo::Undo;

/// One planned instruction, or a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "node");

pub struct NodeData {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub role: Role,
    /// What it yields. This is empty unless its type is traced.
    pub tuple: Tuple,
    pub place: Place,
    /// The value that it is, or is made after.
    pub origin: Option<Value>,
    /// Whether it is that value itself, operands aside.
    pub kept: bool,
    inputs: Inputs,
    /// Every node that has read it. Some may be dead, or read something else by now.
    users: SmallVec<[Node; 4]>,
    references: u32,
    live: bool,
    cost: i64,
    replacement: Option<Source>,
}

/// Where an operand comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Node(Node),
    Constant(Tuple),
}

/// An operand, and the type that it is read at. A bitcast makes up any difference.
#[derive(Clone, Debug)]
pub struct Input {
    pub source: Source,
    pub ty: Type,
}

pub type Inputs = SmallVec<[Input; 3]>;

pub struct Plan<'f> {
    pub trace: Trace<'f>,
    pub schedule: Schedule<'f>,
    target: Target,
    nodes: Vec<NodeData>,
    /// What each value of the function was at first.
    originals: SecondaryMap<Value, Option<Source>>,
    /// For each lane, the latest of the nodes that make it and of those that move it.
    latest_holders: SecondaryMap<LaneId, [Option<u32>; 2]>,
    holders: Vec<Holder>,
    /// New nodes, which stay alive without a user until the step that made them ends.
    held: Vec<Node>,
    undo: Vec<Undo>,
    totals: Totals,
    /// A measure of the time spent so far.
    pub work: u64,
}

/// Sums over the live nodes.
#[derive(Clone, Copy, Default)]
struct Totals {
    cost: i64,
    cost_of_moves: i64,
    moves: usize,
}

impl Totals {
    fn charge(&mut self, data: &NodeData, cost: i64) {
        self.cost += cost;
        self.cost_of_moves += if data.is_move() { cost } else { 0 };
    }
}

impl Source {
    pub fn node(&self) -> Option<Node> {
        match *self {
            Self::Node(node) => Some(node),
            Self::Constant(_) => None,
        }
    }
}

impl Input {
    pub fn new(node: Node, ty: Type) -> Self {
        Self { source: Source::Node(node), ty }
    }
}

impl NodeData {
    pub fn new(op: Op, ty: Type, role: Role, tuple: Tuple, place: Place, origin: Option<Value>) -> Self {
        let (inputs, users) = Default::default();
        let (flags, replacement) = (Flags::empty(), None);
        Self {
            op,
            flags,
            ty,
            role,
            tuple,
            place,
            origin,
            kept: false,
            inputs,
            users,
            references: 1,
            live: true,
            cost: 0,
            replacement,
        }
    }

    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    pub fn input_nodes(&self) -> impl Iterator<Item = Node> {
        self.inputs.iter().filter_map(|input| input.source.node())
    }

    pub fn cost(&self) -> i64 {
        self.cost
    }

    pub fn is_live(&self) -> bool {
        self.live
    }

    pub fn is_move(&self) -> bool {
        self.role == Role::Move
    }
}

impl Plan<'_> {
    /// The cost of the live nodes, with those in loops counted many times.
    pub fn cost(&self) -> i64 {
        self.totals.cost
    }

    pub fn cost_of_moves(&self) -> i64 {
        self.totals.cost_of_moves
    }

    /// The number of live lane moves, traced or not.
    pub fn moves(&self) -> usize {
        self.totals.moves
    }

    /// The number of nodes, dead ones included.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The live nodes, the oldest first.
    pub fn live_nodes(&self) -> Vec<Node> {
        let mut nodes: Vec<Node> = (0..self.nodes.len()).map(Node::new).collect();
        nodes.retain(|&node| self[node].live);
        nodes
    }

    /// The live nodes that read `node`, the latest first. One may come more than once.
    pub fn users(&self, node: Node) -> impl Iterator<Item = Node> {
        let reads =
            move |&user: &Node| self[user].live && self[user].input_nodes().any(|input| input == node);
        self[node].users.iter().rev().copied().filter(reads)
    }

    /// What stands for `value` now, if anything does.
    pub fn current(&self, value: Value) -> Option<&Source> {
        let mut source = self.originals[value].as_ref()?;
        while let Source::Node(node) = *source
            && !self[node].live
        {
            source = self[node].replacement.as_ref()?;
        }
        Some(source)
    }

    pub fn tuple<'s>(&'s self, source: &'s Source) -> &'s Tuple {
        match source {
            Source::Node(node) => &self[*node].tuple,
            Source::Constant(tuple) => tuple,
        }
    }

    /// Adds a node, which has no inputs until it is connected.
    pub fn add(&mut self, data: NodeData) -> Node {
        let node = Node::new(self.nodes.len());
        self.note_holder(node, &data);
        self.totals.moves += usize::from(data.op.is_lane_move());
        self.work += 1;
        self.nodes.push(data);
        self.held.push(node);
        node
    }

    /// Gives a new node its inputs, or fails if one of them cannot come before it.
    pub fn connect(&mut self, node: Node, inputs: Inputs) -> Option<()> {
        for (position, input) in inputs.iter().enumerate() {
            self.precede(&input.source, self.input_site(node, position))?;
        }
        self.attach(node, inputs);
        Some(())
    }

    fn attach(&mut self, node: Node, inputs: Inputs) {
        inputs.iter().for_each(|input| self.retain(&input.source, node));
        self.nodes[node.index()].inputs = inputs;
        self.reprice(node);
    }

    /// Makes one input of `node` read `source`, or fails if that cannot come before it.
    pub fn set_input(&mut self, node: Node, position: usize, source: Source) -> Option<()> {
        self.precede(&source, self.input_site(node, position))?;
        self.retain(&source, node);
        let old = std::mem::replace(&mut self.nodes[node.index()].inputs[position].source, source);
        self.undo.push(Undo::Input(node, position, old.clone()));
        self.reprice(node);
        self.release(old.node());
        Some(())
    }

    /// The positions at which `user` reads `node`.
    pub fn positions(&self, user: Node, node: Node) -> SmallVec<[usize; 2]> {
        let inputs = self[user].inputs.iter().enumerate();
        inputs.filter(|(_, input)| input.source == Source::Node(node)).map(|(position, _)| position).collect()
    }

    /// Moves every user of `node` to `source`, which must cover its tuple.
    pub fn replace(&mut self, node: Node, source: Source) -> Option<()> {
        for user in self.users(node).collect::<SmallVec<[Node; 4]>>() {
            for position in self.positions(user, node) {
                if self[user].live {
                    self.set_input(user, position, source.clone())?;
                }
            }
        }
        self.nodes[node.index()].replacement = Some(source);
        self.undo.push(Undo::Replace(node));
        self.kill(node);
        Some(())
    }

    /// Takes `node` out of the plan, although a dead cycle or an effect may still refer to it.
    pub fn kill(&mut self, node: Node) {
        let mut dying = SmallVec::<[Node; 8]>::from_elem(node, 1);
        while let Some(node) = dying.pop() {
            let data = &mut self.nodes[node.index()];
            if std::mem::take(&mut data.live) {
                self.totals.charge(data, -data.cost);
                self.totals.moves -= usize::from(data.op.is_lane_move());
                self.work += 1;
                self.undo.push(Undo::Kill(node));
                for position in 0..self[node].inputs.len() {
                    if let Some(unused) =
                        self[node].inputs[position].source.node().and_then(|input| self.drop_reference(input))
                    {
                        dying.push(unused);
                    }
                }
            }
        }
    }

    /// Keeps a new node alive for its effect.
    pub fn pin(&mut self, node: Node) {
        self.nodes[node.index()].references += 1;
    }

    fn retain(&mut self, source: &Source, user: Node) {
        if let Source::Node(node) = *source {
            let data = &mut self.nodes[node.index()];
            debug_assert!(data.live, "a dead node is never read again");
            data.references += 1;
            data.users.push(user);
            self.undo.push(Undo::Retain(node));
        }
    }

    fn release(&mut self, node: Option<Node>) {
        if let Some(unused) = node.and_then(|node| self.drop_reference(node)) {
            self.kill(unused);
        }
    }

    /// Returns the node if that was its last reference.
    fn drop_reference(&mut self, node: Node) -> Option<Node> {
        self.undo.push(Undo::Release(node));
        self.nodes[node.index()].references -= 1;
        (self[node].references == 0).then_some(node)
    }

    fn reprice(&mut self, node: Node) {
        let data = &self[node];
        let cost = match self.is_fused(&data.op, &data.tuple) {
            true => 0,
            false => self.price(&data.op, data.ty, data.role, &data.inputs, data.place.block),
        };
        let old = std::mem::replace(&mut self.nodes[node.index()].cost, cost);
        self.undo.push(Undo::Cost(node, old));
        self.totals.charge(&self.nodes[node.index()], cost - old);
    }
}

impl Index<Node> for Plan<'_> {
    type Output = NodeData;

    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node.index()]
    }
}
