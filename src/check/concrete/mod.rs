//! The concrete domain: one execution on one input, with poison, undef and undefined behaviour.

mod address;
mod doubt;
mod lanewise;
mod memory;
mod risk;
mod run;
mod trace;

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

pub(super) use doubt::{ChoiceSet, Doubt};
pub(super) use memory::Supply;
pub(super) use run::{Place, Run, Seen};
use rustc_hash::FxBuildHasher;

use self::address::Provenance;
use self::memory::Memory;
use self::risk::Event;
use self::trace::Trace;
use super::interpret::{Access, Domain, Site, Stop};
use super::program::lane_types;
use crate::ir::{
    Align, Effects, Flags, Global, Lane, LaneOp, Op, Opaque, Operation, Promise, Risks, Scalar, Type,
    ValueData,
};

/// A concrete lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Datum {
    bits: u128,
    doubt: DoubtId,
    provenance: Provenance,
}

/// A position in [`Trace::doubts`]. Copies of a lane share it, which tells that they are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct DoubtId(u32);

impl DoubtId {
    const NONE: Self = Self(0);
    const POISON: Self = Self(1);
    const UNDEF: Self = Self(2);
}

impl Datum {
    const POISON: Self = Self { bits: 0, doubt: DoubtId::POISON, provenance: Provenance::None };

    fn sure(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }
}

/// Who settles what the language leaves open.
#[derive(Clone, Copy)]
pub(super) enum Chooser<'a> {
    /// The source takes these values in turn, and then zeros.
    Source(&'a [u128]),
    /// The target takes values that follow from this seed.
    Target(u64),
}

/// A choice that a run has made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    /// The bits that were open.
    pub mask: u128,
    pub value: u128,
    /// The step that made it. One choice can bring on another, so its place in the list says too little.
    pub step: u64,
}

struct Concrete<'a> {
    chooser: Chooser<'a>,
    memory: Memory<'a>,
    trace: Trace,
    /// Counts instructions and undef lanes, so that the target can choose anew for each.
    serial: usize,
}

impl Chooser<'_> {
    /// The value of the choice with this number.
    pub fn value(self, number: usize) -> u128 {
        match self {
            Self::Source(values) => values.get(number).copied().unwrap_or(0),
            Self::Target(seed) => match seed % 4 {
                0 => 0,
                1 => u128::MAX,
                _ => noise((seed, number)),
            },
        }
    }

    /// An undef lane. In the target, its bits tell its copies from the undefs of another `origin`.
    fn undef(self, origin: impl Hash, ty: Scalar) -> Datum {
        let bits = if matches!(self, Self::Target(_)) { self.value_for(origin) & ty.ones() } else { 0 };
        Datum { bits, doubt: DoubtId::UNDEF, provenance: Provenance::None }
    }

    /// A value that is the same for the same `occasion`.
    fn value_for(self, occasion: impl Hash) -> u128 {
        self.value(FxBuildHasher.hash_one(occasion) as usize)
    }
}

fn noise(seed: impl Hash) -> u128 {
    fastrand::Rng::with_seed(FxBuildHasher.hash_one(seed)).u128(..)
}

impl Domain for Concrete<'_> {
    type Lane = Datum;

    fn next_instruction(&mut self) {
        self.serial += 1;
    }

    fn constant(&mut self, lane: Lane, ty: Scalar) -> Datum {
        match lane {
            Lane::Bits(bits) => Datum::sure(bits),
            Lane::Undef => {
                self.serial += 1;
                self.chooser.undef(self.serial, ty)
            }
            Lane::Poison => Datum::POISON,
        }
    }

    fn global(&mut self, global: &Arc<Global>) -> Result<Datum, Stop> {
        self.memory.global(global)
    }

    fn opaque_constant(&mut self, spelling: &str, _: Scalar) -> Result<Datum, Stop> {
        Err(Stop::Unmodelled(spelling.into()))
    }

    fn known(&self, lane: Datum) -> Option<u128> {
        (lane.doubt == DoubtId::NONE && lane.provenance == Provenance::None).then_some(lane.bits)
    }

    #[inline]
    fn apply(&mut self, operation: Operation, args: &[Datum]) -> Result<Datum, Stop> {
        self.lanewise(operation, args)
    }

    fn slice(&mut self, lane: Datum, start: u32, width: u32) -> Datum {
        self.trace.note_parts(lane.provenance == Provenance::None || lane.provenance.is_pointer());
        let bits = lane.bits >> start & doubt::ones(width);
        if matches!(lane.doubt, DoubtId::NONE | DoubtId::POISON | DoubtId::UNDEF) {
            return Datum { bits, ..lane };
        }
        // The parts of a fickle lane are not followed from use to use.
        let doubt = self.trace.doubt(lane);
        self.trace.inexact |= doubt.fickle;
        Datum { provenance: lane.provenance, ..self.trace.doubtful(bits, doubt.slice(start, width)) }
    }

    fn concat(&mut self, parts: &[(Datum, u32)]) -> Datum {
        let (mut bits, mut doubt, mut start) = (0, Doubt::default(), 0);
        for &(part, width) in parts {
            bits |= part.bits << start;
            match part.doubt {
                DoubtId::NONE => {}
                DoubtId::POISON => return Datum::POISON,
                _ => doubt.join(self.trace.doubt(part), start, width),
            }
            start += width;
        }
        self.trace.inexact |= doubt.fickle;
        doubt.poison = if doubt.poison == 0 { 0 } else { u128::MAX };
        let provenance = parts[0].0.provenance;
        let whole = parts.iter().all(|(part, _)| part.provenance == provenance);
        self.trace.note_parts(whole && (provenance == Provenance::None || provenance.is_pointer()));
        Datum {
            provenance: if whole { provenance } else { Provenance::None },
            ..self.trace.doubtful(bits, doubt)
        }
    }

    fn guard(&mut self, lane: Datum, condition: Datum) -> Datum {
        match self.known(condition) {
            Some(1) => return lane,
            Some(_) => return Datum::POISON,
            None if lane.doubt == DoubtId::POISON || condition.doubt == DoubtId::POISON => {
                return Datum::POISON;
            }
            None => {}
        }
        let ((holds, reason), mut doubt) = (self.resolve(0, condition, Scalar::BOOL), self.trace.doubt(lane));
        doubt.inherit(&Doubt { may_poison: true, ..reason });
        doubt.poison |= if holds == 1 { reason.poison } else { u128::MAX };
        Datum { provenance: lane.provenance, ..self.trace.doubtful(lane.bits, doubt) }
    }

    fn require(&mut self, lane: Datum, fault: &'static str) -> Result<(), Stop> {
        self.trace.require(lane, fault)
    }

    fn dereference(&mut self, pointer: Datum, size: u64) -> Result<(), Stop> {
        self.trace.steer_by(pointer);
        let is_inside = self.memory.spans(pointer, Datum::sure(pointer.bits + u128::from(size)));
        if is_inside { Ok(()) } else { Err(Stop::Undefined("a buffer that is smaller than is promised")) }
    }

    fn promise(&mut self, promise: &Promise, Site { op, pointers, size }: Site<Datum>) {
        let (log, mut promise) = (&mut self.trace.log, *promise);
        match op {
            // Whoever plays a declared function keeps what promises it can.
            Some(Op::Opaque(opaque)) if opaque.routine.is_none() => promise.risks &= Risks::ALWAYS,
            _ if promise.risks.contains(Risks::ALIASES) => log.push(Event::Tag(promise.digest)),
            _ => {}
        }
        let object = |pointer: &Datum| self.memory.place(*pointer).map(|(object, _)| object);
        if let [to, from] = pointers
            && promise.risks.contains(Risks::OVERLAPS)
            && object(to) == object(from)
            && (1..size.unwrap_or(u64::MAX).into()).contains(&to.bits.abs_diff(from.bits))
        {
            log.push(Event::Risk(Risks::OVERLAPS, None));
        }
        log.push(Event::Promise(
            promise,
            if let [pointer] = pointers { self.memory.place(*pointer) } else { None },
        ));
    }

    fn size(&mut self, lane: Datum) -> Result<Option<u64>, Stop> {
        self.trace.require(lane, "a poison or undef size")?;
        self.trace.steer_by(lane);
        self.trace.note_parts(lane.provenance == Provenance::None);
        Ok(Some(lane.bits as u64))
    }

    fn offset(&mut self, pointer: Datum, bytes: Datum, flags: Flags) -> Datum {
        let is_checked = flags.intersects(Flags::INBOUNDS | Flags::NUSW) && self.known(bytes) != Some(0);
        let (pointer, bytes) =
            if is_checked { (self.chosen(0, pointer), self.chosen(1, bytes)) } else { (pointer, bytes) };
        let add = Operation::plain(LaneOp::Add, Scalar::I64).with(flags & Flags::NUW);
        let plain = Datum { provenance: Provenance::None, ..pointer };
        let moved = Datum {
            provenance: pointer.provenance,
            ..self.lanewise(add, &[plain, bytes]).unwrap_or(Datum::POISON)
        };
        if !is_checked {
            return moved;
        }
        let wraps = (pointer.bits as u64).checked_add_signed(bytes.bits as i64).is_none();
        let inside = !flags.contains(Flags::INBOUNDS) || bytes.bits == 0 || self.memory.spans(pointer, moved);
        let holds = self.derived(u128::from(inside && !wraps), moved);
        self.guard(moved, holds)
    }

    fn aligned(&mut self, pointer: Datum, align: Align) -> Datum {
        if align == Align::BYTE {
            return pointer;
        }
        let pointer = self.chosen(0, pointer);
        self.memory.note_alignment(pointer, align, &mut self.trace);
        let holds = self.derived(pointer.bits.is_multiple_of(align.bytes().into()).into(), pointer);
        self.guard(pointer, holds)
    }

    fn alloca(&mut self, _: &ValueData, size: u64, align: Align) -> Result<Datum, Stop> {
        Ok(self.memory.alloca(size, align, &mut self.trace))
    }

    fn load(&mut self, access: Access<Datum>, bytes: &mut Vec<Datum>) -> Result<(), Stop> {
        self.memory.load(access, bytes, self.chooser, &mut self.trace)
    }

    fn store(&mut self, access: Access<Datum>, bytes: &[Datum]) -> Result<(), Stop> {
        self.memory.store(access, bytes, &mut self.trace)
    }

    fn opaque_lane(&mut self, opaque: &Opaque, _: &[Datum], _: Scalar) -> Result<Datum, Stop> {
        Err(Stop::Unmodelled(opaque.name))
    }

    /// A declared function is played by one that notes its arguments and returns noise.
    fn opaque(
        &mut self,
        opaque: &Opaque,
        args: &[(Datum, Scalar)],
        result: Type,
    ) -> Result<Vec<Datum>, Stop> {
        let callee = opaque.name.as_str().strip_prefix("call @").filter(|name| !name.starts_with("llvm."));
        if callee.is_none() || !result.is_modelled() || lane_types(result).any(Scalar::is_pointer) {
            return Err(Stop::Unmodelled(opaque.name));
        }
        if opaque.effects.intersects(Effects::READS | Effects::WRITES) {
            self.memory.expose_to(opaque.name)?;
        }
        let trace = &mut self.trace;
        trace.calls.push((opaque.name, opaque.digest));
        trace.call_arguments.extend(args);
        trace.unportable = Some("it calls a declared function");
        trace.assumed = trace.assumed.or((result != Type::Void).then_some(opaque.name));
        let seed = (self.memory.input().salt, trace.calls.len());
        Ok(lane_types(result)
            .enumerate()
            .map(|(index, ty)| Datum::sure(noise((seed, index)) & ty.ones()))
            .collect())
    }
}

impl Concrete<'_> {
    /// An address or an offset whose undef bits are chosen, so that a condition on it can be decided.
    fn chosen(&mut self, position: usize, lane: Datum) -> Datum {
        if self.trace.doubt(lane).undef == 0 {
            return lane;
        }
        let (bits, doubt) = self.resolve(position, lane, Scalar::I64);
        Datum { provenance: lane.provenance, ..self.trace.doubtful(bits, doubt) }
    }

    /// A condition on `lane`, which is as doubtful as `lane` is.
    fn derived(&mut self, holds: u128, lane: Datum) -> Datum {
        let of = self.trace.doubt(lane);
        let mut doubt = Doubt { loose: (of.unsure() != 0).into(), ..Doubt::default() };
        doubt.inherit(&of);
        self.trace.doubtful(holds, doubt)
    }
}
