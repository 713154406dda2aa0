//! Runs each block of a function once, on symbols that stand for every way of reaching it.

use cranelift_entity::SecondaryMap;

use super::domain::{Checkpoint, Event, Side, Symbol, Symbolic};
use super::memory::Memory;
use super::phis::{Classes, Incoming};
use super::sets::Set;
use super::term::{Head, Rank, Term};
use super::{Context, Pairing};
use crate::check::interpret::{Exit, Interpreter, Stop};
use crate::check::program::{Program, lane_types};
use crate::ir::{Block, Cfg, LaneOp, Operation, Scalar};

/// What a run has shown.
pub(super) struct Execution {
    pub checkpoints: Vec<Checkpoint>,
    /// What each lane of a loop's `phi`s takes on each edge.
    pub loops: Vec<Incoming>,
}

/// The state at the end of a block.
#[derive(Clone)]
struct End {
    undefined: Set,
    memory: Term,
    /// The condition for going to each successor, if control flow is flattened.
    edges: Vec<(Block, Term)>,
}

struct Executor<'c, 'p> {
    interpreter: Interpreter<'p, Symbolic<'c, 'p>>,
    program: &'p Program<'p>,
    cfg: &'p Cfg,
    ends: SecondaryMap<Block, Option<End>>,
}

pub(super) fn execute(context: &mut Context, side: Side, classes: &mut Classes) -> Result<Execution, Stop> {
    let (program, cfg) = (context.programs[side as usize], &context.cfgs[side as usize]);
    classes.restart(side);
    let (pairing, mut domain) = (context.pairing, Symbolic::new(context, side));
    let arguments = domain.arguments();
    let mut executor =
        Executor { interpreter: Interpreter::new(program, domain), program, cfg, ends: SecondaryMap::new() };
    executor.interpreter.enter(&arguments)?;
    let loops = match pairing {
        Pairing::ByBlock => executor.by_block(classes)?,
        Pairing::Flattened => executor.flattened().map(|()| Vec::new())?,
    };
    Ok(Execution { checkpoints: executor.interpreter.domain.checkpoints, loops })
}

impl Symbolic<'_, '_> {
    fn arguments(&mut self) -> Vec<Symbol> {
        let mut lanes = Vec::new();
        for (ty, source) in self.context.programs[0].params() {
            for scalar in lane_types(ty) {
                let (head, width) = (Head::Argument(lanes.len() as u32), scalar.bits());
                let lane =
                    if source.noundef { self.sure(head, width) } else { self.unknown(head, &[], width) };
                lanes.push(lane);
            }
        }
        lanes
    }

    /// The lanes of the first of `options` whose condition holds, or of the last.
    fn first_of(&mut self, mut options: Vec<(Term, Vec<Symbol>)>) -> Vec<Symbol> {
        let mut lanes = options.pop().map(|last| last.1).unwrap_or_default();
        for (value, others) in options.into_iter().rev() {
            for (lane, other) in lanes.iter_mut().zip(others) {
                let ty = Scalar::Int(self.context.terms[other.value].width as u8);
                let args = [Symbol { value, poison: Set::EMPTY }, other, *lane];
                *lane = self.lanewise(Operation::plain(LaneOp::Select, ty), &args);
            }
        }
        lanes
    }

    fn logic(&mut self, op: LaneOp, a: Term, b: Term) -> Term {
        self.context.terms.apply(Operation::plain(op, Scalar::BOOL), &[a, b])
    }
}

impl Executor<'_, '_> {
    /// Each block starts from unknowns, and its end is a checkpoint. That both functions pass all
    /// checkpoints alike shows, by induction over the blocks run, that they always do.
    fn by_block(&mut self, classes: &mut Classes) -> Result<Vec<Incoming>, Stop> {
        let (cfg, mut headers) = (self.cfg, Vec::new());
        for (rank, &block) in (0..).zip(cfg.order()) {
            let predecessors = self.predecessors(block);
            let is_header = predecessors.last().is_some_and(|&(last, _)| last >= rank);
            self.begin(rank, block, &predecessors);
            let phis = if is_header {
                headers.push((rank, block));
                self.loop_phis(rank, block, classes)
            } else {
                let edge = |&(from, predecessor): &(Rank, Block)| {
                    let taken = self.interpreter.domain.sure(Head::Edge(rank, from), 1).value;
                    (taken, self.interpreter.incoming(block, predecessor))
                };
                let options = predecessors.iter().map(edge).collect();
                self.interpreter.domain.first_of(options)
            };
            let exit = self.interpreter.run(block, &phis)?;
            self.end(block, exit);
        }
        let mut loops = Vec::new();
        for (rank, block) in headers {
            let first = loops.len();
            for (from, predecessor) in self.predecessors(block) {
                self.interpreter.domain.rank = from;
                let undefined = self.ends[predecessor].as_ref().map_or(Set::EMPTY, |end| end.undefined);
                let lanes = self.interpreter.incoming(block, predecessor);
                loops.resize_with(first + lanes.len(), || Incoming { rank, edges: Vec::new() });
                for (incoming, lane) in loops[first..].iter_mut().zip(lanes) {
                    let lane = self.interpreter.domain.settle_parts(lane);
                    self.interpreter.domain.carry(lane);
                    incoming.edges.push((lane, undefined));
                }
            }
        }
        Ok(loops)
    }

    /// The different predecessors of `block`, in order.
    fn predecessors(&self, block: Block) -> Vec<(Rank, Block)> {
        let ranked =
            self.cfg.predecessors(block).iter().filter_map(|&from| Some((self.cfg.rank(from)?, from)));
        let mut predecessors: Vec<_> = ranked.collect();
        predecessors.dedup();
        predecessors
    }

    fn begin(&mut self, rank: Rank, block: Block, predecessors: &[(Rank, Block)]) {
        let domain = &mut self.interpreter.domain;
        let Some(dominator) = self.cfg.dominator(block).and_then(|dominator| self.ends[dominator].as_ref())
        else {
            return;
        };
        (domain.rank, domain.opaques, domain.epoch, domain.undefined) = (rank, 0, 0, dominator.undefined);
        let inherits = predecessors.len() == 1 || !domain.context.writes_memory;
        domain.memory = Memory::new(if inherits {
            dominator.memory
        } else {
            domain.sure(Head::Memory(rank, 0), 0).value
        });
    }

    fn loop_phis(&mut self, rank: Rank, block: Block, classes: &mut Classes) -> Vec<Symbol> {
        let types = self.interpreter.phis(block).flat_map(|phi| lane_types(self.program.function[phi].ty));
        let domain = &mut self.interpreter.domain;
        types
            .map(|ty| domain.unknown(Head::Phi(rank, classes.next(domain.side, ty.bits())), &[], ty.bits()))
            .collect()
    }

    fn end(&mut self, block: Block, exit: Exit<Symbol>) {
        let domain = &mut self.interpreter.domain;
        let successors = self.program.function.successors(block).iter().filter_map(|&to| self.cfg.rank(to));
        let (event, lanes, memory) = match exit {
            Exit::Return(lanes) => (Event::Return, lanes, domain.final_snapshot()),
            Exit::Goto(cases, _) => (
                Event::Goto(successors.collect()),
                cases.iter().map(|case| case.0).collect(),
                domain.snapshot(),
            ),
            Exit::Opaque => (Event::Goto(successors.collect()), Vec::new(), domain.snapshot()),
        };
        domain.checkpoint(event, lanes, Some(memory), true);
        self.ends[block] = Some(End { undefined: domain.undefined, memory, edges: Vec::new() });
    }

    /// Runs a function without loops, writes or opaque instructions as if it were one block.
    fn flattened(&mut self) -> Result<(), Stop> {
        let (mut undefined, mut returns) = (Set::EMPTY, Vec::new());
        for &block in self.cfg.order() {
            let edges = self.predecessors(block).into_iter().flat_map(|(_, from)| {
                let edges = self.ends[from].iter().flat_map(|end| &end.edges);
                edges.filter(|edge| edge.0 == block).map(move |edge| (edge.1, from))
            });
            let options: Vec<_> =
                edges.map(|(taken, from)| (taken, self.interpreter.incoming(block, from))).collect();
            let domain = &mut self.interpreter.domain;
            let start = domain.context.terms.bits(options.is_empty().into(), 1);
            let mut reached =
                options.iter().fold(start, |any, option| domain.logic(LaneOp::Or, any, option.0));
            let phis = domain.first_of(options);
            let exit = self.interpreter.run(block, &phis)?;
            let domain = &mut self.interpreter.domain;
            let here = std::mem::take(&mut domain.undefined);
            let here = domain.when(reached, here);
            undefined = domain.context.hazards.either(undefined, here);
            let mut edges = Vec::new();
            match exit {
                Exit::Return(lanes) => returns.push((reached, lanes)),
                Exit::Opaque => {}
                Exit::Goto(cases, otherwise) => {
                    for (condition, to) in cases {
                        let holds = domain.settle(condition);
                        let fails = domain.context.terms.not(holds);
                        edges.push((to, domain.logic(LaneOp::And, reached, holds)));
                        reached = domain.logic(LaneOp::And, reached, fails);
                    }
                    edges.push((otherwise, reached));
                }
            }
            self.ends[block] = Some(End { undefined, memory: domain.context.initial_memory(), edges });
        }
        let domain = &mut self.interpreter.domain;
        let lanes = domain.first_of(returns);
        domain.undefined = undefined;
        domain.checkpoint(Event::Return, lanes, None, true);
        Ok(())
    }
}
