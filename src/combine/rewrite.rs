//! Writes a plan out as a function. What the plan kept stays the same value, in the same place.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::plan::{Input, Node, Plan, Source, Time};
use super::trace::Role;
use super::{dead_code, sized};
use crate::ir::{Block, Effects, Function, LaneOp, Op, Type, Value, ValueData};

pub(super) fn rewrite(plan: &Plan) -> Function {
    let original = plan.trace.function;
    let mut writer = Writer {
        plan,
        function: original.clone(),
        values: sized(plan.len()),
        taken: EntitySet::new(),
        followers: SecondaryMap::new(),
        shared: FxHashMap::default(),
    };
    for &block in plan.schedule.cfg.order() {
        writer.function.blocks[block].insts.clear();
    }
    for (_, entry) in agenda(plan) {
        match entry {
            Entry::Node(node) => writer.write_with_inputs(node),
            Entry::Follower(inst) => writer.follow(inst),
        }
    }
    writer.close_phis();
    writer.empty_unreachable_blocks();
    dead_code::remove(&mut writer.function);
    writer.function
}

#[derive(Clone, Copy)]
enum Entry {
    Node(Node),
    /// An instruction outside the plan, which stays if its operands do: a bitcast, a debug record,
    /// or an `assume` and what only that needs.
    Follower(Value),
}

/// The order in which to write: each node at its home, or as soon after as its inputs allow.
fn agenda(plan: &Plan) -> Vec<((Time, Time), Entry)> {
    let mut nodes = plan.live_nodes();
    nodes.sort_by_key(|&node| plan[node].place.time);
    let mut ready: SecondaryMap<Node, Time> = sized(plan.len());
    let mut agenda = Vec::with_capacity(nodes.len());
    for node in nodes {
        let place = plan[node].place;
        let inputs = plan[node].input_nodes().filter(|_| !place.is_anchored);
        let earliest = inputs.map(|input| ready[input]).fold(place.earliest, Time::max);
        ready[node] = if place.is_anchored { earliest.just_after() } else { earliest };
        agenda.push(((earliest.max(place.home), place.time), Entry::Node(node)));
    }
    let function = plan.trace.function;
    let insts = plan.schedule.cfg.insts(function);
    let mut followers: Vec<Value> =
        insts.filter(|&inst| matches!(function[inst].op, Op::Bitcast | Op::Debug | Op::Assume)).collect();
    let mut seen = EntitySet::new();
    while let Some(inst) = followers.pop() {
        let data = &function[inst];
        // No move is kept for an `assume`, and a second `freeze` of a lane could break one.
        let can_follow = (data.op.effects() - Effects::READS).is_empty()
            && !data.op.is_lane_move()
            && data.op != Op::Lanewise(LaneOp::Freeze);
        if can_follow && plan.schedule.is_scheduled(inst) && seen.insert(inst) {
            let time = plan.schedule.place(inst).time;
            agenda.push(((time, time.just_after()), Entry::Follower(inst)));
            if !matches!(data.op, Op::Debug) {
                followers.extend(data.args.iter().filter(|&&arg| plan.current(arg).is_none()));
            }
        }
    }
    agenda.sort_by_key(|entry| entry.0);
    agenda
}

/// An instruction's operation, operands and type.
type Key = (Op, SmallVec<[Value; 4]>, Type);

struct Writer<'p, 'f> {
    plan: &'p Plan<'f>,
    function: Function,
    values: SecondaryMap<Node, Option<Value>>,
    /// The values of the original that are in use.
    taken: EntitySet<Value>,
    followers: SecondaryMap<Value, Option<Value>>,
    /// The latest bitcast, or call with several results, of these operands, and its block.
    shared: FxHashMap<Key, (Value, Block)>,
}

impl Writer<'_, '_> {
    fn write_with_inputs(&mut self, node: Node) {
        let plan = self.plan;
        let mut stack = SmallVec::<[Node; 8]>::from_elem(node, 1);
        while let Some(node) = stack.pop() {
            let mut inputs = plan[node].input_nodes().filter(|_| !matches!(plan[node].op, Op::Phi(_)));
            if let Some(input) = inputs.find(|&input| self.values[input].is_none()) {
                stack.extend([node, input]);
            } else if self.values[node].is_none() {
                self.values[node] = Some(self.write(node));
            }
        }
    }

    fn write(&mut self, node: Node) -> Value {
        let (data, original) = (&self.plan[node], self.plan.trace.function);
        let block = data.place.block;
        if let Some(value) = data.origin.filter(|_| !data.op.is_instruction()) {
            return value;
        }
        // A `phi` gets its operands last, since some are not written yet.
        let mut args = SmallVec::new();
        for position in 0..if matches!(data.op, Op::Phi(_)) { 0 } else { data.inputs().len() } {
            args.push(self.operand(node, position, block));
        }
        let mut inst = ValueData { flags: data.flags, args, ..ValueData::new(data.op.clone(), [], data.ty) };
        let Some(origin) = data.origin else { return self.append(inst, None, block) };
        let old = &original[origin];
        let is_alike = (&old.op, old.flags, old.ty) == (&data.op, data.flags, data.ty)
            && old.args.iter().map(|&arg| original[arg].ty).eq(data.inputs().iter().map(|input| input.ty))
            && data.role != Role::Other
            && !self.plan.trace.is_annotated(origin);
        inst.origin = old.origin.derived();
        inst.name = old.name.clone().filter(|_| {
            data.ty != Type::Void && (data.op == old.op || data.role == self.plan.trace.role(origin))
        });
        self.append(inst, (data.kept || is_alike).then_some(origin), block)
    }

    /// Appends `inst` to `block`, as the original's value `same` if that is still free.
    fn append(&mut self, inst: ValueData, same: Option<Value>, block: Block) -> Value {
        let is_shared =
            matches!(inst.op, Op::Bitcast) || same.is_none() && matches!(inst.op, Op::Intrinsic(_));
        let key = is_shared.then(|| (inst.op.clone(), inst.args.clone(), inst.ty));
        if let Some(value) = key.as_ref().and_then(|key| self.written(key, block))
            && self.function[value].flags == inst.flags
        {
            return value;
        }
        let value = match same {
            Some(same) if !self.taken.contains(same) => {
                self.taken.insert(same);
                self.function[same].args = inst.args;
                same
            }
            _ => self.function.values.push(inst),
        };
        let insts = &self.function.blocks[block].insts;
        let is_closed =
            insts.last().is_some_and(|&last| self.function[last].op.effects().contains(Effects::TERMINATES));
        let end = insts.len() - usize::from(is_closed);
        self.function.blocks[block].insts.insert(end, value);
        self.shared.extend(key.map(|key| (key, (value, block))));
        value
    }

    /// The shared instruction with this `key`, if `block` can see one.
    fn written(&self, key: &Key, block: Block) -> Option<Value> {
        let &(value, at) = self.shared.get(key)?;
        self.plan.schedule.cfg.dominates(at, block).then_some(value)
    }

    fn operand(&mut self, node: Node, position: usize, block: Block) -> Value {
        let (data, original) = (&self.plan[node], self.plan.trace.function);
        let written = data.origin.filter(|_| data.kept).map(|origin| original[origin].args[position]);
        match written.filter(|&arg| original.constant(arg).is_some()) {
            Some(constant) => constant,
            None => self
                .read(&data.inputs()[position], None, block)
                .expect("inputs are written before their users"),
        }
    }

    /// The value of `input` in `block`, if it is written yet, through the bitcast `cast` or a new one.
    fn read(&mut self, input: &Input, cast: Option<Value>, block: Block) -> Option<Value> {
        match &input.source {
            Source::Constant(tuple) => {
                let shape = input.ty.shape()?;
                let lanes = (0..shape.count)
                    .map(|index| self.plan.trace.lanes.constant_lane(tuple, shape.lane.bits(), index));
                Some(self.function.add_constant(input.ty, lanes.collect()))
            }
            &Source::Node(node) => {
                let value = self.values[node]?;
                if self.function[value].ty == input.ty {
                    return Some(value);
                }
                let inst = ValueData {
                    origin: self.function[value].origin.derived(),
                    ..ValueData::new(Op::Bitcast, [value], input.ty)
                };
                let same = cast
                    .filter(|&cast| self.function[self.function[cast].args[0]].ty == self.function[value].ty);
                Some(self.append(inst, same, block))
            }
        }
    }

    /// What stands for the original's `value`, if `block` can see that.
    fn source(&self, value: Value, block: Block) -> Option<Input> {
        let (plan, source) = (self.plan, self.plan.current(value)?);
        let is_visible =
            source.node().is_none_or(|node| plan.schedule.cfg.dominates(plan[node].place.block, block));
        is_visible.then(|| Input { source: source.clone(), ty: plan.trace.function[value].ty })
    }

    /// What holds the original's `value` in `block` at this point, if anything can.
    fn counterpart(&mut self, value: Value, block: Block) -> Option<Value> {
        let op = &self.plan.trace.function[value].op;
        match self.source(value, block) {
            _ if !op.is_instruction() => Some(value),
            Some(input) => self.read(&input, (*op == Op::Bitcast).then_some(value), block),
            None => self.followers[value],
        }
    }

    /// The same for a debug record, which must not cause a bitcast, nor describe lanes that are gone.
    fn described(&mut self, value: Value, block: Block) -> Option<Value> {
        if let Some(Input { source: Source::Node(node), ty }) = self.source(value, block) {
            let held = self.values[node].filter(|_| self.plan.trace.is_intact(value))?;
            if self.function[held].ty != ty {
                return self.written(&(Op::Bitcast, smallvec![held], ty), block);
            }
        }
        self.counterpart(value, block)
    }

    fn follow(&mut self, inst: Value) {
        let (original, block) = (self.plan.trace.function, self.plan.schedule.place(inst).block);
        if self.plan.current(inst).is_some() {
            self.counterpart(inst, block);
            return;
        }
        let arg = |&arg: &Value| match original[inst].op {
            Op::Debug => self
                .described(arg, block)
                .or_else(|| Some(dead_code::poison(&mut self.function, original[arg].ty))),
            _ => self.counterpart(arg, block),
        };
        if let Some(args) = original[inst].args.iter().map(arg).collect() {
            self.followers[inst] =
                Some(self.append(ValueData { args, ..original[inst].clone() }, Some(inst), block));
        }
    }

    fn close_phis(&mut self) {
        let plan = self.plan;
        for node in plan.live_nodes() {
            let (Op::Phi(from), Some(phi)) = (&plan[node].op, self.values[node]) else { continue };
            let arg = |(position, (&block, input)): (usize, (&Block, &Input))| {
                if plan.schedule.cfg.rank(block).is_none() {
                    return dead_code::poison(&mut self.function, input.ty);
                }
                // A `catchswitch` leaves no room in its block for a bitcast.
                let mut above =
                    std::iter::successors(Some(block), |&block| plan.schedule.cfg.dominator(block));
                self.operand(
                    node,
                    position,
                    above.find(|&block| plan.schedule.has_room(block)).unwrap_or(block),
                )
            };
            self.function[phi].args = from.iter().zip(plan[node].inputs()).enumerate().map(arg).collect();
        }
    }

    /// Gives poison to the instructions that never run in place of operands that have changed.
    fn empty_unreachable_blocks(&mut self) {
        let (original, schedule) = (self.plan.trace.function, &self.plan.schedule);
        let unreachable = original.blocks.iter().filter(|&(block, _)| schedule.cfg.rank(block).is_none());
        for &inst in unreachable.flat_map(|(_, block)| &block.insts) {
            for (position, &arg) in original[inst].args.iter().enumerate() {
                if schedule.is_scheduled(arg) && !self.taken.contains(arg) {
                    self.function[inst].args[position] =
                        dead_code::poison(&mut self.function, original[arg].ty);
                }
            }
        }
    }
}
