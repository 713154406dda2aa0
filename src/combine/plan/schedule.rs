//! When and where each node of a plan can run.
//!
//! Effects, loads and `phi`s are anchored where they were. Every other node starts as late as its
//! users allow, and is hoisted when a step needs it sooner. Hoisting fails at an anchor, and at the
//! node that asked, which is how a step that would close a cycle is refused.

use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Node, Plan, Source, Undo};
use crate::combine::sized;
use crate::combine::trace::Trace;
use crate::ir::{Block, Cfg, Effects, Op, Scalar, Value};

/// How many times a block is taken to run for each loop around it.
const LOOP_WEIGHT: i64 = 8;
/// The loop depth past which blocks weigh the same, so that costs cannot overflow.
const MAX_LOOP_DEPTH: u32 = 4;
/// How many dominators are searched for a block outside a loop.
const MAX_HOIST: usize = 16;

/// A moment in the function's reverse postorder. Many lie between two of its instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    const INSTRUCTION: u64 = 1 << 32;
    /// The room that is left between a node and its user for nodes that a step puts there.
    const ROOM: u64 = 1 << 10;

    pub fn just_before(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    pub fn just_after(self) -> Self {
        Self(self.0 + 1)
    }

    pub(super) fn well_before(self) -> Self {
        Self(self.0.saturating_sub(Self::ROOM))
    }
}

/// Where a node runs.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub block: Block,
    pub time: Time,
    /// The earliest time that it may be hoisted to.
    pub earliest: Time,
    /// Where it is written if its inputs and users allow, so that unchanged code keeps its place.
    pub home: Time,
    /// Whether it runs at its home and nowhere else.
    pub is_anchored: bool,
}

/// Where a value is needed.
#[derive(Clone, Copy)]
pub struct Site {
    pub block: Block,
    pub time: Time,
    /// The node that the value must not depend on.
    pub user: Option<Node>,
    /// The type that the user reads lanes at.
    pub lane: Option<Scalar>,
    /// The instruction that moves made for it take their line from.
    pub origin: Option<Value>,
}

/// The times of a function's own instructions.
pub struct Schedule<'f> {
    pub cfg: &'f Cfg,
    insts: SecondaryMap<Value, Option<Place>>,
    blocks: SecondaryMap<Block, Extent>,
}

#[derive(Clone, Default)]
struct Extent {
    /// The first time after the `phi`s and the pad.
    body: Time,
    terminator: Time,
    weight: i64,
}

impl<'f> Schedule<'f> {
    pub fn new(trace: &Trace, cfg: &'f Cfg) -> Self {
        let function = trace.function;
        let mut schedule = Self { cfg, insts: sized(function.values.len()), blocks: SecondaryMap::new() };
        let depths = cfg.loop_depths(MAX_LOOP_DEPTH);
        let mut clock = (1..).map(|count| Time(count * Time::INSTRUCTION));
        for &block in cfg.order() {
            let mut body = clock.next().unwrap_or_default().just_after();
            let (mut unguarded, mut terminator) = (body, body);
            for (&inst, time) in function.blocks[block].insts.iter().zip(&mut clock) {
                let op = &function[inst].op;
                let floats = op.effects().is_empty() && !op.is_pinned() && !matches!(op, Op::Alloca(..));
                // What can trap must not run before a call that might have left in time.

                let earliest = if !floats {
                    time
                } else if trace.can_trap(inst) {
                    unguarded
                } else {
                    body
                };
                schedule.insts[inst] =
                    Some(Place { block, time, earliest, home: time, is_anchored: !floats });
                if op.effects().contains(Effects::LEADS) {
                    body = time.just_after();
                }
                if !floats && matches!(op, Op::Opaque(_) | Op::Phi(_)) {
                    unguarded = time.just_after();
                }
                terminator = time;
            }
            schedule.blocks[block] = Extent { body, terminator, weight: LOOP_WEIGHT.pow(depths[block]) };
        }
        schedule
    }

    /// Where `value` is defined. What is no instruction is defined before all else.
    pub fn place(&self, value: Value) -> Place {
        let (block, time) = (self.cfg.order()[0], Time::default());
        self.insts[value].unwrap_or(Place { block, time, earliest: time, home: time, is_anchored: true })
    }

    /// A place at `time` for a pure node that is written just before its first user.
    pub fn floating(&self, block: Block, time: Time) -> Option<Place> {
        let Extent { body, terminator, .. } = self.blocks[block];
        let home = terminator.just_before();
        (body <= time.min(home)).then(|| Place {
            block,
            time: time.min(home),
            earliest: body,
            home,
            is_anchored: false,
        })
    }

    /// Whether `value` is an instruction of a reachable block.
    pub fn is_scheduled(&self, value: Value) -> bool {
        self.insts[value].is_some()
    }

    /// Whether an instruction can be put in `block`.
    pub fn has_room(&self, block: Block) -> bool {
        self.blocks[block].body < self.blocks[block].terminator
    }

    pub fn weight(&self, block: Block) -> i64 {
        self.blocks[block].weight
    }
}

impl Plan<'_> {
    /// Where to move lanes of `sources` for a user in `block`: there, or before its loop if they are too.
    pub(super) fn coldest(&self, sources: impl Iterator<Item = Node>, block: Block) -> Block {
        let schedule = &self.schedule;
        let last = sources.map(|node| self[node].place).max_by_key(|place| place.time);
        let first = last.map(|place| place.block);
        let above =
            |&at: &Block| schedule.cfg.dominator(at).filter(|_| Some(at) != first && schedule.weight(at) > 1);
        let path = std::iter::successors(Some(block), above).take(MAX_HOIST);
        // Nothing can follow an `invoke` in its own block.
        let can_hold = |&at: &Block| {
            schedule.has_room(at) && last.is_none_or(|last| last.time < schedule.blocks[at].terminator)
        };
        path.filter(can_hold).min_by_key(|&at| schedule.weight(at)).unwrap_or(block)
    }

    /// Where the input of `node` at `position` is needed. A `phi` needs it at the end of a predecessor.
    pub fn input_site(&self, node: Node, position: usize) -> Site {
        let lane = self[node].inputs.get(position).and_then(|input| input.ty.lane());
        match &self[node].op {
            Op::Phi(from) => Site {
                block: from[position],
                time: self.schedule.blocks[from[position]].terminator,
                user: None,
                lane,
                ..self.site(node)
            },
            _ => Site { lane, ..self.site(node) },
        }
    }

    /// Where something that stands in for `node` is needed.
    pub fn site(&self, node: Node) -> Site {
        let Place { block, time, .. } = self[node].place;
        Site { block, time, user: Some(node), lane: self[node].ty.lane(), origin: self[node].origin }
    }

    /// Makes `source` available at `site`. A failure leaves the plan to be rolled back.
    pub(super) fn precede(&mut self, source: &Source, site: Site) -> Option<()> {
        let Source::Node(node) = *source else { return Some(()) };
        if !self.schedule.cfg.dominates(self[node].place.block, site.block) {
            return None;
        }
        if self[node].place.time < site.time {
            return Some(());
        }
        // The latest go first, so that each node is hoisted once, after all its hoisted users.
        let mut late = BinaryHeap::new();
        let mut next = Some((self[node].place.time, std::cmp::Reverse(site.time), node));
        while let Some((_, std::cmp::Reverse(needed), node)) = next {
            let Place { time, earliest, .. } = self[node].place;
            if time >= needed {
                if earliest >= needed || site.user == Some(node) {
                    return None;
                }
                self.work += 1;
                self.undo.push(Undo::Time(node, time));
                self.nodes[node.index()].place.time = needed.just_before();
                late.extend(
                    self[node].input_nodes().map(|input| {
                        (self[input].place.time, std::cmp::Reverse(needed.just_before()), input)
                    }),
                );
            }
            next = late.pop();
        }
        Some(())
    }

    /// Moves every node that is not anchored to the latest time that its users allow.
    pub(super) fn sink_all(&mut self) {
        // Nodes are made after their inputs, so this meets each after its users.
        for node in self.live_nodes().into_iter().rev() {
            let Place { block, time, is_anchored, .. } = self[node].place;
            if !is_anchored {
                let users = self.users(node).filter(|&user| !matches!(self[user].op, Op::Phi(_)));
                let needed = users
                    .map(|user| self[user].place.time)
                    .fold(self.schedule.blocks[block].terminator, Time::min);
                self.nodes[node.index()].place.time = time.max(needed.well_before());
            }
        }
    }
}
