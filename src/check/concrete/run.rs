//! One run of a function, and what a caller can see of it.

use rustc_hash::FxHashMap;

use super::address::{Basis, Provenance};
use super::memory::{Memory, initial};
use super::risk::{self, Event, Promises};
use super::{Chooser, Concrete, Datum, Doubt, DoubtId, Supply, Trace};
use crate::check::input::{Input, Kind, locate, origin};
use crate::check::interpret::{Exit, Interpreter, Stop};
use crate::check::program::{Program, lane_types};
use crate::ir::{Lane, Promise, Risks, Scalar, Value};

/// The steps that it costs to start a run.
const OVERHEAD: u64 = 32;

pub(in crate::check) struct Run {
    /// The lanes that it returned.
    result: Result<Vec<(Datum, Scalar)>, Stop>,
    written: FxHashMap<u64, Datum>,
    /// The lanes of every value, as they were last computed.
    row: Vec<Datum>,
    pub trace: Trace,
}

/// A lane that shows what a run has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::check) enum Place {
    Result(usize),
    /// The element of a buffer at this offset.
    Memory(usize, i64),
    /// A lane among all those passed to declared functions.
    Passed(usize),
}

/// What a run has left at a [`Place`].
#[derive(Clone, Copy, Debug)]
pub(in crate::check) struct Seen {
    pub ty: Scalar,
    pub bits: u128,
    pub doubt: Doubt,
    /// Two lanes with the same identity are copies of each other.
    pub identity: Option<DoubtId>,
    /// Whether the bits are, or are part of, an address.
    pub is_address: bool,
}

impl Place {
    /// The element that holds a byte of an object, if the caller can see that.
    pub fn around(input: &Input, object: usize, offset: i64) -> Option<Self> {
        let buffer = input.buffers.get(object).filter(|buffer| buffer.kind != Kind::Private)?;
        Some(Self::Memory(object, offset & -i64::from(buffer.elements().0.bits() / 8)))
    }
}

impl Seen {
    pub fn lane(&self) -> Lane {
        match self.doubt {
            Doubt { poison: 1.., .. } => Lane::Poison,
            Doubt { undef, .. } if undef == self.ty.ones() => Lane::Undef,
            _ => Lane::Bits(self.bits),
        }
    }
}

impl Run {
    /// Runs `program` for at most about `fuel` steps.
    pub fn new(program: &Program, supply: Supply, chooser: Chooser, fuel: u64) -> Self {
        let mut domain = Concrete { chooser, memory: Memory::new(supply), trace: Trace::new(), serial: 0 };
        domain.trace.steps = OVERHEAD + program.lanes as u64 / 4;
        let arguments = domain.arguments(program);
        let mut interpreter = Interpreter::new(program, domain);
        let lanes = arguments.and_then(|arguments| follow(program, &mut interpreter, &arguments, fuel));
        let result = lanes.map(|lanes| lanes.into_iter().zip(lane_types(program.function.result)).collect());
        let Interpreter { domain, lanes: row, .. } = interpreter;
        let (has_own_objects, buffers) =
            (domain.memory.has_own_objects(), domain.memory.input().buffers.len());
        let mut run = Self { result, written: domain.memory.written, row, trace: domain.trace };
        if has_own_objects
            && (run.trace.sees_address || run.shown_objects(buffers).any(|object| object >= buffers))
        {
            run.trace.assumed = Some("the address of a stack slot or a global".into());
        }
        run
    }

    /// Why the run did not return.
    pub fn stop(&self) -> Option<Stop> {
        self.result.as_ref().err().copied()
    }

    /// Whether every execution of the function on this input does what this one did.
    pub fn is_only_outcome(&self, input: &Input) -> bool {
        let fixed = |place| {
            matches!(self.at(place, input).doubt, Doubt { undef: 0, nan: 0, loose: 0, may_poison: false, .. })
        };
        let trace = &self.trace;
        let plain = trace.choices.is_empty() && trace.calls.is_empty() && trace.unportable.is_none();
        plain
            && trace.fragile.is_none()
            && self.risked(input).is_empty()
            && self.stop().is_none()
            && self.places(self, input).into_iter().all(fixed)
    }

    /// The promises that it has made and that are not modelled, each as often as it was made.
    pub fn promises(&self) -> impl Iterator<Item = &Promise> {
        self.trace
            .log
            .iter()
            .filter_map(|event| if let Event::Promise(promise, _) = event { Some(promise) } else { None })
    }

    /// Those of its promises that it may have broken, if every function that it calls keeps them.
    pub fn risked(&self, input: &Input) -> Promises {
        if self.promises().all(|promise| promise.risks.is_empty()) {
            return Promises::default();
        }
        let visible = |object: usize| {
            let is_argument = || {
                input.arguments.iter().any(|&lane| input.pointee(lane).is_some_and(|(it, _)| it == object))
            };
            match input.buffers.get(object).filter(|it| it.kind != Kind::Private && it.constant().is_none()) {
                Some(_) if is_argument() => Risks::READS_ARGUMENT | Risks::WRITES_ARGUMENT,
                Some(_) => Risks::READS_OTHER | Risks::WRITES_OTHER,
                None => Risks::empty(),
            }
        };
        let escaped =
            self.shown_objects(input.buffers.len()).map(Some).chain(self.trace.sees_address.then_some(None));
        let escapes = escaped.map(|object| Event::Risk(Risks::ESCAPES, object));
        risk::at_risk(self.trace.log.iter().cloned().chain(escapes), visible)
    }

    /// The objects whose addresses it has returned, or stored in one of the first `buffers` objects.
    fn shown_objects(&self, buffers: usize) -> impl Iterator<Item = usize> {
        let is_shown = move |address: u64| locate(address.into()).is_some_and(|(object, _)| object < buffers);
        let stored =
            self.written.iter().filter(move |(address, _)| is_shown(**address)).map(|(_, byte)| byte);
        self.result
            .iter()
            .flatten()
            .map(|(lane, _)| lane)
            .chain(stored)
            .filter_map(|lane| lane.provenance.object())
    }

    /// A promise of this run that `source` does not make.
    pub fn added_promise(&self, source: &Self) -> Option<Promise> {
        let made: Promises = source.promises().copied().collect();
        self.promises().copied().find(|promise| !made.contains(promise))
    }

    /// Whether both runs call the same declared functions in the same order.
    pub fn calls_alike(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|run| (&run.trace.calls, run.trace.call_arguments.len()));
        ours == theirs
    }

    /// Whether `other` begins with the calls of this run, and passes the same where this one is sure.
    pub fn calls_begin(&self, other: &Self) -> bool {
        let mut passed = self.trace.call_arguments.iter().zip(&other.trace.call_arguments);
        other.trace.calls.starts_with(&self.trace.calls)
            && passed.all(|((ours, _), (theirs, _))| {
                ours.doubt != DoubtId::NONE || (theirs.bits, theirs.doubt) == (ours.bits, ours.doubt)
            })
    }

    /// The object and the offset of each byte that it wrote.
    pub fn written(&self) -> impl Iterator<Item = (usize, i64)> {
        self.written.keys().filter_map(|&address| locate(address.into()))
    }

    /// The places where this run or `other` has left something, in order.
    pub fn places(&self, other: &Self, input: &Input) -> Vec<Place> {
        let element = |(object, offset)| Place::around(input, object, offset);
        let mut places: Vec<_> = (0..self.result.as_ref().map_or(0, Vec::len)).map(Place::Result).collect();
        places.extend(self.written().chain(other.written()).filter_map(element));
        places.extend((0..self.trace.call_arguments.len()).map(Place::Passed));
        places.sort_unstable();
        places.dedup();
        places
    }

    /// What a run that returned has left at `place`.
    pub fn at(&self, place: Place, input: &Input) -> Seen {
        let (datum, ty) = match place {
            Place::Result(index) => self.result.as_ref().expect("the run returned")[index],
            Place::Passed(index) => self.trace.call_arguments[index],
            Place::Memory(buffer, offset) => {
                return self.stored(input, buffer, offset, input.buffers[buffer].elements().0);
            }
        };
        self.seen(datum, ty)
    }

    /// The lanes of `value` when it was last computed. They are poison if it never was.
    pub fn value(&self, program: &Program, value: Value) -> Vec<Lane> {
        let lanes = self.row[program.place(value)].iter().zip(lane_types(program.function[value].ty));
        lanes.map(|(&datum, ty)| self.seen(datum, ty).lane()).collect()
    }

    fn seen(&self, datum: Datum, ty: Scalar) -> Seen {
        let doubt = self.trace.doubt(datum).slice(0, ty.bits());
        let identity = Some(datum.doubt).filter(|_| doubt.loose != 0);
        Seen { ty, bits: datum.bits, doubt, identity, is_address: datum.provenance != Provenance::None }
    }

    /// What the run has left in a buffer, read as a lane of type `ty`.
    pub fn stored(&self, input: &Input, buffer: usize, start: i64, ty: Scalar) -> Seen {
        let mut seen = Seen { ty, bits: 0, doubt: Doubt::default(), identity: None, is_address: false };
        for (shift, offset) in (0..ty.bits()).step_by(8).zip(start..) {
            let untouched = || initial(&input.buffers[buffer], offset);
            let byte = self
                .written
                .get(&origin(buffer).wrapping_add_signed(offset))
                .copied()
                .unwrap_or_else(untouched);
            seen.bits |= byte.bits << shift;
            seen.is_address |= byte.provenance != Provenance::None;
            if byte.doubt != DoubtId::NONE {
                seen.doubt.join(self.trace.doubt(byte), shift, 8);
            }
        }
        seen
    }
}

impl Concrete<'_> {
    fn arguments(&mut self, program: &Program) -> Result<Vec<Datum>, Stop> {
        let mut data = Vec::new();
        for (position, (ty, attributes)) in program.params().enumerate() {
            let basis = Basis {
                readonly: attributes.readonly,
                noalias: attributes.noalias.then_some(position as u16),
            };
            if !ty.is_modelled() {
                return Err(Stop::Unmodelled(format!("the type {ty}").into()));
            }
            for scalar in lane_types(ty) {
                let lane = self.memory.input().arguments[data.len()];
                let object = self.memory.input().pointee(lane).filter(|_| scalar.is_pointer());
                let provenance = object.map_or(Provenance::None, |(object, _)| Provenance::Pointer {
                    object: object as u32,
                    basis,
                });
                let datum = match lane {
                    Lane::Bits(bits) => Datum { provenance, ..Datum::sure(bits) },
                    Lane::Poison | Lane::Undef => Datum::POISON,
                };
                let size = attributes.byval.unwrap_or(0);
                if size > 0 && !self.memory.spans(datum, Datum::sure(datum.bits + u128::from(size))) {
                    return Err(Stop::Undefined("a buffer that is smaller than its parameter promises"));
                }
                data.push(datum);
            }
        }
        self.memory.watch_noalias(&data);
        Ok(data)
    }
}

/// Follows the one path that the input takes.
fn follow(
    program: &Program,
    interpreter: &mut Interpreter<Concrete>,
    arguments: &[Datum],
    fuel: u64,
) -> Result<Vec<Datum>, Stop> {
    interpreter.enter(arguments)?;
    let (mut block, mut phis) = (program.function.entry(), Vec::new());
    while interpreter.domain.trace.steps < fuel {
        let next = match interpreter.run(block, &phis)? {
            Exit::Return(lanes) => return Ok(lanes),
            Exit::Opaque => unreachable!("the concrete domain stops at an opaque terminator"),
            Exit::Goto(cases, otherwise) => {
                cases.iter().for_each(|&(condition, _)| interpreter.domain.trace.steer_by(condition));
                cases.iter().find(|(condition, _)| condition.bits == 1).map_or(otherwise, |&(_, block)| block)
            }
        };
        interpreter.domain.trace.steps += program.function.blocks[block].insts.len() as u64;
        (phis, block) = (interpreter.incoming(next, block), next);
    }
    Err(Stop::OutOfFuel)
}
