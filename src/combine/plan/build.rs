//! The first plan: the function as it is, less its bitcasts and what it computes twice or for nobody.

use smallvec::SmallVec;

use super::{Input, Inputs, Node, NodeData, Plan, Schedule, Site, Source, Tolls};
use crate::combine::sized;
use crate::combine::trace::{Role, Trace, Tuple};
use crate::ir::{Cfg, Function, Op, Value};
use crate::target::Target;

impl<'f> Plan<'f> {
    pub fn new(function: &'f Function, cfg: &'f Cfg, target: Target) -> Self {
        let trace = Trace::new(function, cfg);
        let mut plan = Self {
            schedule: Schedule::new(&trace, cfg),
            target,
            nodes: Vec::with_capacity((2 * function.values.len()).next_power_of_two()),
            originals: sized(function.values.len()),
            latest_holders: sized(trace.lanes.len()),
            holders: Vec::with_capacity((2 * trace.lanes.len()).next_power_of_two()),
            held: Vec::with_capacity(function.values.len().next_power_of_two()),
            undo: Vec::with_capacity((4 * function.values.len()).next_power_of_two()),
            totals: Default::default(),
            work: 0,
            trace,
        };
        let start = plan.mark();
        let mut phis = Vec::new();
        for inst in cfg.insts(function) {
            match function[inst].op {
                // These follow the plan but have no say in it.
                Op::Assume | Op::Debug => {}
                Op::Phi(_) => phis.push((plan.keep(inst), inst)),
                _ => plan.originals[inst] = Some(plan.adopt(inst)),
            }
            plan.commit();
        }
        for (node, phi) in phis {
            plan.attach_operands(node, phi);
        }
        plan.settle(start);
        plan.sink_all();
        plan.commit();
        plan.work = 0;
        plan
    }

    fn adopt(&mut self, inst: Value) -> Source {
        let function = self.trace.function;
        let (data, role) = (&function[inst], self.trace.role(inst));
        if role != Role::Other
            && let Some(tuple) = self.trace.tuple(inst)
        {
            if matches!(data.op, Op::Bitcast) {
                return self.original(data.args[0]);
            }
            let place = self.schedule.place(inst);
            let site = Site {
                block: place.block,
                time: place.time,
                user: None,
                lane: data.ty.lane(),
                origin: Some(inst),
            };
            // Parameters among the operands have to be holders before one is looked for.
            let mut sources = SmallVec::<[Node; 4]>::new();
            for &arg in &function[self.trace.mover(inst)].args {
                if let Source::Node(node) = self.original(arg) {
                    sources.push(node);
                }
            }
            if let Some(source) = self.find(&tuple, site, &Tolls::default()) {
                return source;
            }
            let is_exact = data.ty.lane().is_some_and(|lane| lane.bits() <= tuple.width());
            if role == Role::Move
                && !(is_exact && matches!(data.op, Op::Shuffle(_) | Op::InsertElement | Op::ExtractElement))
            {
                let mark = self.mark();
                let node = self
                    .assemble(&tuple, &sources, site, &Tolls::default())
                    .expect("a move's operands hold its lanes");
                self.take_home(node, mark, place);
                return Source::Node(node);
            }
        }
        let node = self.keep(inst);
        self.attach_operands(node, inst);
        if data.op.is_pinned() {
            self.pin(node);
        }
        Source::Node(node)
    }

    fn keep(&mut self, value: Value) -> Node {
        let data = &self.trace.function[value];
        let (role, tuple) = (self.trace.role(value), self.trace.tuple(value).unwrap_or_default());
        let node =
            NodeData::new(data.op.clone(), data.ty, role, tuple, self.schedule.place(value), Some(value));
        let node = self.add(NodeData { flags: data.flags, kept: true, ..node });
        self.originals[value] = Some(Source::Node(node));
        node
    }

    fn attach_operands(&mut self, node: Node, inst: Value) {
        let function = self.trace.function;
        let mut inputs = Inputs::new();
        for (position, &arg) in function[inst].args.iter().enumerate() {
            // An edge that is never taken needs no value.
            let source = match &function[inst].op {
                Op::Phi(from) if self.schedule.cfg.rank(from[position]).is_none() => {
                    Source::Constant(Tuple::default())
                }
                _ => self.original(arg),
            };
            inputs.push(Input { source, ty: function[arg].ty });
        }
        self.attach(node, inputs);
    }

    /// What stands for an operand. Parameters and constants are adopted at their first use.
    fn original(&mut self, value: Value) -> Source {
        if let Some(source) = &self.originals[value] {
            return source.clone();
        }
        match self.trace.function.constant(value).and_then(|_| self.trace.tuple(value)) {
            Some(tuple) => Source::Constant(tuple),
            None => Source::Node(self.keep(value)),
        }
    }
}
