//! Loads and stores that do the work of a move.
//!
//! ```text
//! %a = load <2 x i32>, ptr %p
//! %b = load <2 x i32>, ptr %p_plus_8
//! %r = shufflevector %a, %b, <0, 1, 2, 3>     ; becomes load <4 x i32>, ptr %p
//! ```
//!
//! A new access touches only bytes that the old ones did or that are known to be readable, in
//! lanes no wider than theirs. It is checked against where the function's own accesses are, so one
//! plan merges either loads or stores, never both.

use smallvec::{SmallVec, smallvec};

use super::alias::{Bytes, Memory};

use crate::combine::plan::{Input, Node, NodeData, Place, Plan, Source};
use crate::combine::trace::{Definition, Piece, Pieces, Role, Tuple, splits};
use crate::ir::{Align, Effects, Op, Scalar, Type, Value};
use crate::target::REGISTER_BITS;

const REGISTER_BYTES: i64 = REGISTER_BITS as i64 / 8;
/// The widest merged store, which is that of a 512-bit vector.
const MAX_STORE_BYTES: i64 = 4 * REGISTER_BYTES;

/// The most registers that are loaded in one step: a multiple of two, three and four channels.
const MAX_RUN: usize = 12;

/// A load of the lanes of a tuple.
#[derive(Clone)]
pub struct MergedLoad {
    pub tuple: Tuple,
    ty: Type,
    align: Align,
    /// The load whose place it takes, and how many bytes after that one it starts.
    beside: (Node, i64),
}

/// One store in place of several.
pub struct MergedStore {
    /// In the order of their addresses.
    stores: SmallVec<[(Node, Bytes); 4]>,
}

impl Memory {
    /// The load that `piece` comes from, and the bytes that it was read from.
    fn source(&self, plan: &Plan, piece: Piece, width: u32) -> Option<(Value, Bytes)> {
        let lane = &plan.trace.lanes[piece];
        let Definition::Leaf { value, index } = lane.definition else { return None };
        let load = self.span(value).filter(|_| splits(lane.bits))?;
        let start = load.start + i64::from((index * lane.bits + piece.offset()) / 8);
        Some((value, Bytes { start, end: start + i64::from(width / 8), ..load }))
    }

    /// The bytes that `tuple` would be read from, going by its first lane.
    fn extent(&self, plan: &Plan, tuple: &Tuple) -> Option<Bytes> {
        let first = tuple.pieces().iter().position(|&piece| piece != Piece::HOLE)?;
        let (_, span) = self.source(plan, tuple.pieces()[first], tuple.width())?;
        let start = span.start - first as i64 * i64::from(tuple.width() / 8);
        Some(Bytes { start, end: start + i64::from(tuple.bits() / 8), ..span })
    }

    /// The load that gives `tuple`, if its lanes lie in that order in memory.
    pub(super) fn load(&self, plan: &Plan, tuple: &Tuple) -> Option<MergedLoad> {
        let (function, width) = (plan.trace.function, tuple.width());
        let whole = self.extent(plan, tuple)?;
        let parts = (whole.start..).step_by(width as usize / 8).map(|start| Bytes {
            start,
            end: start + i64::from(width / 8),
            ..whole
        });
        let (mut loads, mut holes) = (SmallVec::<[(Value, Bytes); 4]>::new(), SmallVec::<[Bytes; 4]>::new());
        for (&piece, part) in tuple.pieces().iter().zip(parts) {
            match piece {
                Piece::HOLE => holes.push(part),
                _ => loads.push(self.source(plan, piece, width).filter(|source| source.1 == part)?),
            }
        }
        let spans = || loads.iter().filter_map(|&(load, _)| Some((load, self.span(load)?)));
        if !holes.iter().all(|&hole| self.is_readable(hole) || spans().any(|(_, span)| span.contains(hole))) {
            return None;
        }
        let align = spans()
            .filter_map(|(load, span)| Some(alignment(&function[load].op)?.at(whole.start - span.start)))
            .max()?;
        let lane = function[loads[0].0]
            .ty
            .lane()
            .filter(|lane| lane.bits() == width)
            .unwrap_or(Scalar::Int(width as u8));
        let ty = tuple.ty(lane);

        let mut hosts = plan.makers_of(tuple);
        hosts.retain(|host| matches!(plan[*host].op, Op::Load(_)));
        hosts.sort_by_key(|&host| plan[host].place.time);
        let can_host = |host: &&Node| {
            let to = plan[**host].place;
            loads.iter().all(|&(load, part)| {
                let from = plan.schedule.place(load);
                from.block == to.block && self.is_clear(part, from.time, to.time, Effects::WRITES)
            })
        };
        let host = *[hosts.first()?, hosts.last()?].into_iter().find(can_host)?;
        let beside = (host, whole.start - self.extent(plan, &plan[host].tuple)?.start);
        Some(MergedLoad { tuple: tuple.clone(), ty, align, beside })
    }

    /// Each run of neighbouring loads that are narrower than a register and feed moves, as the
    /// tuples of the registers that it would fill.
    pub fn runs(&self, plan: &mut Plan) -> Vec<Vec<Tuple>> {
        let narrow_load = |node: Node| {
            let data = &plan[node];
            let is_narrow = matches!(data.op, Op::Load(_)) && data.tuple.bits() < REGISTER_BITS;
            let feeds =
                is_narrow && data.ty.shape().is_some() && plan.users(node).any(|user| plan[user].is_move());
            Some((node, feeds.then(|| self.extent(plan, &data.tuple))??, data.tuple.clone()))
        };
        let mut loads: Vec<(Node, Bytes, Tuple)> =
            plan.live_nodes().into_iter().filter_map(narrow_load).collect();
        loads.sort_by_key(|load| (plan[load.0].place.block, load.1));
        // No bitcast joins pointers with numbers.
        let kind = |(node, _, tuple): &(Node, Bytes, Tuple)| {
            let is_pointer = plan[*node].ty.lane().is_some_and(Scalar::is_pointer);
            (plan[*node].place.block, tuple.width(), tuple.bits(), is_pointer)
        };
        let runs: Vec<_> = loads.chunk_by(|a, b| adjoin(a.1, b.1) && kind(a) == kind(b)).collect();
        let mut join = |loads: &[(Node, Bytes, Tuple)]| {
            let pieces: Pieces = loads.iter().flat_map(|load| load.2.pieces()).copied().collect();
            plan.trace.lanes.tuple(loads[0].2.width(), &pieces)
        };
        let mut groups = Vec::new();
        for run in runs.into_iter().filter(|run| run.len() > 1) {
            let per_register = (REGISTER_BITS / run[0].2.bits()) as usize;
            groups.extend(
                run.chunks(per_register * MAX_RUN)
                    .map(|group| group.chunks(per_register).map(&mut join).collect()),
            );
        }
        groups
    }

    /// The groups of neighbouring stores that drain a move and can wait for the last of them.
    /// Groups overlap, and the smaller come first.
    pub fn stores(&self, plan: &Plan) -> Vec<MergedStore> {
        let store = |node: Node| {
            let lane =
                plan[node].inputs().first().filter(|_| matches!(plan[node].op, Op::Store(_)))?.ty.lane()?;
            let span = self.span(plan[node].origin?).filter(|_| splits(lane.bits()) && !lane.is_pointer())?;
            Some((node, span))
        };
        let mut stores: Vec<(Node, Bytes)> = plan.live_nodes().into_iter().filter_map(store).collect();
        stores.sort_by_key(|&(node, span)| (plan[node].place.block, span));
        let mut groups = Vec::new();
        for run in stores.chunk_by(|a, b| adjoin(a.1, b.1) && plan[a.0].place.block == plan[b.0].place.block)
        {
            for first in 0..run.len() {
                let bytes = |last: usize| run[last].1.end - run[first].1.start;
                let lasts = (first + 1..run.len()).take_while(|&last| bytes(last) <= MAX_STORE_BYTES);
                let is_round = |&last: &usize| {
                    bytes(last) % REGISTER_BYTES == 0 || last + 1 == run.len() && bytes(last) < REGISTER_BYTES
                };
                groups.extend(
                    lasts.filter(is_round).map(|last| MergedStore { stores: run[first..=last].into() }),
                );
            }
        }
        groups.retain(|group| {
            let last = plan[group.last(plan)].place.time;
            let drains = |&(node, _): &(Node, Bytes)| {
                plan[node].inputs()[0].source.node().is_some_and(|value| plan[value].is_move())
            };
            let waits = |&(node, span): &(Node, Bytes)| {
                self.is_clear(span, plan[node].place.time, last, Effects::READS | Effects::WRITES)
            };
            group.stores.iter().any(drains) && group.stores.iter().all(waits)
        });
        groups
    }
}

impl MergedLoad {
    pub(super) fn cost(&self, plan: &Plan) -> i64 {
        plan.work_cost(&Op::Load(self.align), self.ty, [], plan[self.beside.0].place.block)
    }

    pub(super) fn add(&self, plan: &mut Plan) -> Option<()> {
        let (host, offset) = self.beside;
        let pointer = pointer(plan, host, offset, self.ty)?;
        let load = plan.add(NodeData::new(
            Op::Load(self.align),
            self.ty,
            Role::Other,
            self.tuple.clone(),
            plan[host].place,
            plan[host].origin,
        ));
        plan.connect(load, smallvec![pointer])
    }
}

impl MergedStore {
    fn last(&self, plan: &Plan) -> Node {
        self.stores
            .iter()
            .map(|store| store.0)
            .max_by_key(|&node| plan[node].place.time)
            .unwrap_or(self.stores[0].0)
    }

    pub(super) fn apply(&self, plan: &mut Plan) -> Option<()> {
        let nodes: SmallVec<[Node; 4]> = self.stores.iter().map(|store| store.0).collect();
        let values: SmallVec<[Input; 4]> = nodes
            .iter()
            .map(|&node| plan[node].is_live().then(|| plan[node].inputs()[0].clone()))
            .collect::<Option<_>>()?;
        let lane = values.iter().filter_map(|value| value.ty.lane()).min_by_key(|lane| lane.bits())?;
        let width = values.iter().map(|value| plan.tuple(&value.source).width()).fold(lane.bits(), u32::min);
        if plan.trace.function.layout.big_endian && values.iter().any(|value| value.ty.lane() != Some(lane)) {
            return None;
        }
        let pieces: Pieces =
            values.iter().flat_map(|value| plan.tuple(&value.source).split(width).into_owned()).collect();
        let tuple = plan.trace.lanes.tuple(width, &pieces);
        let ty = lane.by(tuple.bits() / lane.bits());

        let ((first, whole), last) = (self.stores[0], self.last(plan));
        let align = self
            .stores
            .iter()
            .filter_map(|&(node, span)| Some(alignment(&plan[node].op)?.at(whole.start - span.start)))
            .max()?;
        let tolls = plan.tolls(&nodes);
        let store = plan.add(NodeData::new(
            Op::Store(align),
            Type::Void,
            Role::Other,
            Tuple::default(),
            plan[last].place,
            plan[last].origin,
        ));
        let moves = plan.moves();
        let source = plan.gather(&tuple, plan.input_site(last, 0), &tolls)?;
        // One shuffle of several registers saves no instruction, and LLVM compiles it worse than its parts.
        if tuple.bits() > REGISTER_BITS && plan.moves() > moves {
            return None;
        }
        let pointer = pointer(plan, first, 0, ty)?;

        plan.connect(store, smallvec![Input { source, ty }, pointer])?;
        plan.pin(store);
        nodes.into_iter().for_each(|node| plan.kill(node));
        Some(())
    }
}

fn adjoin(first: Bytes, second: Bytes) -> bool {
    first.base == second.base && first.end == second.start
}

fn alignment(op: &Op) -> Option<Align> {
    match *op {
        Op::Load(align) | Op::Store(align) => Some(align),
        _ => None,
    }
}

/// A pointer to a `ty` that lies `offset` bytes after what `access` touches.
fn pointer(plan: &mut Plan, access: Node, offset: i64, ty: Type) -> Option<Input> {
    let Input { mut source, ty: own } = plan[access].inputs().last()?.clone();
    let to = |pointee: Type| match own {
        Type::Scalar(Scalar::Pointer(Some(_))) => Scalar::Pointer(Some(format!("{pointee}*").into())).into(),
        _ => own,
    };
    if offset != 0 {
        let Place { block, time, .. } = plan[access].place;
        let (byte, place) = (Scalar::I8.into(), plan.schedule.floating(block, time.just_before())?);
        let step = plan.add(NodeData::new(
            Op::Gep(byte),
            to(byte),
            Role::Other,
            Tuple::default(),
            place,
            plan[access].origin,
        ));
        let inputs = smallvec![Input { source, ty: to(byte) }, plan.index(offset as u64)];
        plan.connect(step, inputs)?;
        source = Source::Node(step);
    }
    Some(Input { source, ty: to(ty) })
}
