//! The symbolic tier: proves that one function refines another, for every input.
//!
//! Both functions run on unknown lanes. Lane moves leave no trace in a term, so a correct fold gives
//! the same terms as its source, and comparing them takes constant time. The proof holds if at each
//! checkpoint the terms are equal, and the target's hazards imply the source's.
//!
//! It never refutes: terms that differ may still be equal. It takes an operation whose result is
//! open only in a NaN's bits, or by a fast-math flag, to give the same each time it is repeated.
//!
//! | step | modules |
//! | --- | --- |
//! | what a lane is | `term`, `normal`, `parts`, `hazard`, `sets` |
//! | what an instruction does | `domain`, `lanewise`, `choice`, `memory`, `bounds` |
//! | what a function does | `execute` |
//! | what to compare with what | `phis`, `guess` |

mod bounds;
mod choice;
mod domain;
mod execute;
mod guess;
mod hazard;
mod lanewise;
mod memory;
mod normal;
mod parts;
mod phis;
mod sets;
mod term;

use rustc_hash::FxHashMap;

use self::choice::Precedents;
use self::domain::Side;
use self::execute::{Execution, execute};
use self::hazard::Hazards;
use self::memory::Writes;
use self::phis::{Classes, Obligation};
use self::sets::Set;
use self::term::{Form, Head, Rank, Term, Terms};
use super::interpret::Stop;
use super::program::{Program, lane_types};
use crate::ir::{Attributes, Cfg, Effects, Op, Risks};

/// The most terms and operands of one attempt, which then take about a gigabyte.
const MAX_SIZE: usize = 1 << 24;

/// How many lanes may be run in all, over and above the first few rounds, to find the `phi` classes.
const REFINEMENT_BUDGET: usize = 1 << 21;

/// How often the source's choices are guessed. Each round gets past one more `freeze` in a chain.
const GUESS_ROUNDS: usize = 6;

/// How the control flow of the two functions is brought together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pairing {
    /// They have the same blocks and edges.
    ByBlock,
    /// They only compute a result, so that each branch can become a `select`.
    Flattened,
}

/// What the runs of one attempt at a proof share. Pairs are indexed by [`Side`].
struct Context<'p> {
    programs: [&'p Program<'p>; 2],
    cfgs: &'p [Cfg; 2],
    pairing: Pairing,
    /// The attributes, on both sides, of the parameter that each argument lane belongs to.
    attributes: Vec<[&'p Attributes; 2]>,
    has_loops: bool,
    writes_memory: bool,
    may_free: bool,
    /// Whether undef may reach the target's unknowns, which a run of the target finds out.
    carries_undef: bool,
    terms: Terms,
    hazards: Hazards,
    writes: Writes,
    precedents: Precedents,
    /// What the source should choose, by the number of the choice.
    guesses: FxHashMap<u32, Term>,
}

/// Whether `target` is shown to refine `source`, which has the same signature.
pub(super) fn proves(source: &Program, target: &Program) -> bool {
    let programs = [source, target];
    if !target.keeps_header_of(source) {
        return false;
    }
    let cfgs = programs.map(|program| Cfg::new(&program.function));
    let packs_bits = |program: &&Program| {
        let function = &program.function;
        let is_odd = |value| function[value].ty.lane().is_some_and(|lane| lane.bits() % 8 != 0);
        function
            .insts()
            .any(|inst| function[inst].op == Op::Bitcast && (is_odd(inst) || is_odd(function[inst].args[0])))
    };
    let forms = [Form::Plain, Form::Thorough(8)].into_iter();
    let mut forms =
        forms.chain(std::iter::once(Form::Thorough(1)).filter(|_| programs.iter().any(packs_bits)));
    forms.any(|form| {
        [Pairing::ByBlock, Pairing::Flattened].into_iter().any(|pairing| {
            let mut context = Context::new(programs, &cfgs, pairing, form);
            context.suits_pairing() && context.prove().unwrap_or(false)
        })
    })
}

/// Whether a write through a parameter with these attributes could break the target's `readonly`
/// alone. Writes to a `byval` copy are not compared, so there the source may have none.
fn adds_readonly([before, after]: [&Attributes; 2]) -> bool {
    after.readonly && (!before.readonly || before.byval.is_some())
}

impl<'p> Context<'p> {
    fn new(programs: [&'p Program<'p>; 2], cfgs: &'p [Cfg; 2], pairing: Pairing, form: Form) -> Self {
        let ops = || {
            programs
                .iter()
                .flat_map(|program| program.function.insts().map(|inst| &program.function[inst].op))
        };
        let params = programs[0].params().zip(programs[1].params());
        let loops = |cfg: &Cfg| {
            cfg.order()
                .iter()
                .any(|&to| cfg.predecessors(to).iter().any(|&from| cfg.rank(from) >= cfg.rank(to)))
        };
        let has_lifetimes = programs[1].risks.contains(Risks::OUTLIVES);
        Self {
            programs,
            cfgs,
            pairing,
            attributes: params
                .flat_map(|((ty, before), (_, after))| lane_types(ty).map(move |_| [before, after]))
                .collect(),
            has_loops: cfgs.iter().any(loops),
            writes_memory: has_lifetimes || ops().any(|op| op.effects().contains(Effects::WRITES)),
            may_free: has_lifetimes
                || ops().any(|op| matches!(op, Op::Opaque(_)) && op.effects().contains(Effects::WRITES)),
            carries_undef: false,
            terms: Terms::new(form, programs[1].lanes.min(1 << 12)),
            hazards: Hazards::default(),
            writes: Writes::default(),
            precedents: Precedents::default(),
            guesses: FxHashMap::default(),
        }
    }

    fn suits_pairing(&self) -> bool {
        let [source, target] = self.cfgs.each_ref().map(|cfg| cfg.order().len());
        let is_opaque = |program: &&Program| {
            program.function.insts().any(|inst| matches!(program.function[inst].op, Op::Opaque(_)))
        };
        match self.pairing {
            Pairing::ByBlock => source == target,
            Pairing::Flattened => {
                source + target > 2
                    && !self.has_loops
                    && !self.writes_memory
                    && !self.heeds(Risks::SCOPE)
                    && !self.programs.iter().any(is_opaque)
            }
        }
    }

    fn prove(&mut self) -> Result<bool, Stop> {
        let mut classes = Classes::default();
        let mut rounds = 8 + REFINEMENT_BUDGET / (self.programs[0].lanes + self.programs[1].lanes + 1);
        let (mut source, target) = loop {
            (self.precedents, self.writes) = Default::default();
            let carried_undef = self.carries_undef;
            let target = execute(self, Side::Target, &mut classes)?;
            if self.carries_undef != carried_undef {
                continue;
            }
            let source = execute(self, Side::Source, &mut classes)?;
            if !classes.refine(&self.terms, [&source.loops, &target.loops]) {
                break (source, target);
            }
            rounds = rounds.checked_sub(1).ok_or(Stop::OutOfFuel)?;
        };
        for _ in 0..GUESS_ROUNDS {
            let Some((obligations, points_agree)) = self.compare(&source, &target, &classes) else { break };
            if points_agree
                && obligations.iter().all(|obligation| self.meets(obligation))
                && self.writes_refine()
            {
                return Ok(true);
            }
            if !self.guess(&obligations) {
                break;
            }
            self.writes.forget_source();
            source = execute(self, Side::Source, &mut classes)?;
        }
        Ok(false)
    }

    /// The lanes that must refine, and whether memory and undefined behaviour do. `None` if the
    /// two functions do not pass the same checkpoints.
    fn compare(
        &mut self,
        source: &Execution,
        target: &Execution,
        classes: &Classes,
    ) -> Option<(Vec<Obligation>, bool)> {
        if source.checkpoints.iter().find_map(|point| point.undefined) == Some(Set::FULL) {
            return Some((Vec::new(), true));
        }
        let (mut obligations, mut agree, mut excuse) = (Vec::new(), true, Set::EMPTY);
        (source.checkpoints.len() == target.checkpoints.len()).then_some(())?;
        for (ours, theirs) in source.checkpoints.iter().zip(&target.checkpoints).rev() {
            let alike = ours.event == theirs.event && ours.lanes.len() == theirs.lanes.len();
            (alike && ours.undefined.is_some() == theirs.undefined.is_some()).then_some(())?;
            excuse = ours.undefined.unwrap_or(excuse);
            agree &= excuse == Set::FULL || ours.memory == theirs.memory;
            agree = agree
                && theirs
                    .undefined
                    .is_none_or(|undefined| self.hazards.implies(undefined, excuse, Set::EMPTY));
            let lanes = ours.lanes.iter().zip(&theirs.lanes);
            obligations.extend(lanes.map(|(&source, &target)| Obligation { source, target, excuse }));
        }
        obligations.extend(classes.obligations(self, [&source.loops, &target.loops])?);
        Some((obligations, agree))
    }

    fn meets(&mut self, &Obligation { source, target, excuse }: &Obligation) -> bool {
        let same = source.value == target.value
            || self.terms[source.value].head == Head::Undef
            || excuse == Set::FULL;
        same && self.hazards.implies(target.poison, source.poison, excuse)
    }

    fn writes_refine(&mut self) -> bool {
        self.writes.all.values().all(|written| {
            let target = written.target.unwrap_or_default();
            written.source.iter().all(|&(source, excuse)| self.hazards.implies(target, source, excuse))
        })
    }

    fn initial_memory(&mut self) -> Term {
        self.terms.make(Head::Memory(0, 0), &[], 0)
    }

    /// The attributes on both sides, if `term` is an argument.
    fn attributes(&self, term: Term) -> Option<[&'p Attributes; 2]> {
        if let Head::Argument(lane) = self.terms[term].head {
            Some(self.attributes[lane as usize])
        } else {
            None
        }
    }

    fn adds_readonly(&self) -> bool {
        self.attributes.iter().copied().any(adds_readonly)
    }

    /// Whether the markers with these risks matter. Those that only the source has take behaviour away.
    fn heeds(&self, risks: Risks) -> bool {
        self.programs[1].risks.intersects(risks)
    }

    /// Whether `term` has one value from the block `rank` until its uses. In a loop, an unknown
    /// of a later block would be that of the last iteration first, and of this one afterwards.
    fn is_available(&self, term: Term, rank: Rank) -> bool {
        let (cfg, own) = (&self.cfgs[0], self.terms.traits(term).rank);
        !self.has_loops || cfg.dominates(cfg.order()[own as usize], cfg.order()[rank as usize])
    }

    fn check_size(&self) -> Result<(), Stop> {
        if self.terms.size + self.writes.all.len() < MAX_SIZE { Ok(()) } else { Err(Stop::OutOfFuel) }
    }
}
