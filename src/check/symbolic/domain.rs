//! The symbolic domain, in which a lane is a term and the hazards that make it poison.
//!
//! The target runs first, and each of its choices is a new unknown. The source runs second, and
//! makes any choice that it legally can to come out the same. A bad choice only loses the proof.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Context;
use super::choice::Cut;
use super::hazard::Hazard;
use super::memory::Memory;
use super::sets::Set;
use super::term::{Head, Rank, StackSlot, Term};
use crate::check::interpret::{Access, Domain, Site, Stop};
use crate::check::program::lane_types;
use crate::ir::{
    Align, Effects, Flags, Global, Lane, Op, Opaque, Operation, Promise, Risks, Scalar, Type, ValueData,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Symbol {
    pub value: Term,
    pub poison: Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Source,
    Target,
}

/// A point that both functions must pass alike.
pub(super) struct Checkpoint {
    pub event: Event,
    /// The operands of the event.
    pub lanes: Vec<Symbol>,
    /// Memory, if the event can see it.
    pub memory: Option<Term>,
    /// What makes the run undefined so far, if it may end here.
    pub undefined: Option<Set>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Event {
    /// The opaque instruction with this digest.
    Opaque(u128),
    /// The end of a block with these successors.
    Goto(SmallVec<[Rank; 2]>),
    Return,
}

/// One run of one function.
pub(super) struct Symbolic<'c, 'p> {
    pub context: &'c mut Context<'p>,
    pub side: Side,
    /// The block that is running, and how many opaque instructions it has run.
    pub rank: Rank,
    pub opaques: u32,
    /// The number of the last of those that may have written or freed memory.
    pub epoch: u32,
    /// What makes the run undefined, in this block and those that dominate it.
    pub undefined: Set,
    pub memory: Memory,
    pub checkpoints: Vec<Checkpoint>,
    /// How many choices have been made.
    pub choices: u32,
    /// The ways in which each term that may come from undef has been taken apart.
    pub cuts: FxHashMap<Term, IndexSet<Cut, FxBuildHasher>>,
    slots: FxHashMap<StackSlot, u32>,
}

impl<'c, 'p> Symbolic<'c, 'p> {
    pub fn new(context: &'c mut Context<'p>, side: Side) -> Self {
        Self {
            memory: Memory::new(context.initial_memory()),
            context,
            side,
            rank: 0,
            opaques: 0,
            epoch: 0,
            undefined: Set::EMPTY,
            checkpoints: Vec::new(),
            choices: 0,
            cuts: FxHashMap::default(),
            slots: FxHashMap::default(),
        }
    }

    /// A lane that is never poison.
    pub fn sure(&mut self, head: Head, width: u32) -> Symbol {
        Symbol { value: self.context.terms.make(head, &[], width), poison: Set::EMPTY }
    }

    /// A lane that may be poison on its own account.
    pub fn unknown(&mut self, head: Head, args: &[Term], width: u32) -> Symbol {
        let value = self.context.terms.make(head, args, width);
        Symbol { value, poison: self.context.hazards.of(Hazard::Poison(value)) }
    }

    /// `lane`, which is also poison if `hazards` hold. A lane that always is has no bits to speak of.
    pub fn poisoned(&mut self, lane: Symbol, hazards: Set) -> Symbol {
        match self.context.hazards.either(lane.poison, hazards) {
            Set::FULL => {
                Symbol { poison: Set::FULL, ..self.sure(Head::Undef, self.context.terms[lane.value].width) }
            }
            poison => Symbol { poison, ..lane },
        }
    }

    /// Makes the run undefined if `hazards` hold.
    pub fn forbid(&mut self, hazards: Set) {
        self.undefined = self.context.hazards.either(self.undefined, hazards);
    }

    /// The hazard that both `condition` and `hazards` hold.
    pub fn when(&mut self, condition: Term, hazards: Set) -> Set {
        match self.context.terms.constant(condition) {
            _ if hazards == Set::EMPTY => Set::EMPTY,
            Some(0) => Set::EMPTY,
            Some(_) => hazards,
            None => self.guarded(condition, hazards),
        }
    }

    /// Notes an event. Unless it `may_end` the run, undefined behaviour may move across it.
    pub fn checkpoint(
        &mut self,
        event: Event,
        lanes: impl IntoIterator<Item = Symbol>,
        memory: Option<Term>,
        may_end: bool,
    ) {
        let lanes = lanes.into_iter().map(|lane| self.settle_parts(lane)).collect();
        self.checkpoints.push(Checkpoint {
            event,
            lanes,
            memory,
            undefined: may_end.then_some(self.undefined),
        });
    }

    /// Passes an opaque instruction or a marker, which the other function must have in the same place.
    fn pass(&mut self, digest: u128, effects: Effects, args: impl IntoIterator<Item = Symbol>) {
        let may_end = effects.intersects(Effects::LEAVES | Effects::TERMINATES);
        let memory =
            (may_end || effects.intersects(Effects::READS | Effects::WRITES)).then(|| self.snapshot());
        let args: Vec<_> = args.into_iter().map(|arg| self.settle_parts(arg)).collect();
        args.iter().for_each(|&arg| self.carry(arg));
        self.checkpoint(Event::Opaque(digest), args, memory, may_end);
        self.opaques += 1;
        if effects.contains(Effects::WRITES) {
            self.epoch = self.opaques;
            self.memory = Memory::new(self.sure(Head::Memory(self.rank, self.epoch), 0).value);
        }
    }
}

impl Domain for Symbolic<'_, '_> {
    type Lane = Symbol;

    fn constant(&mut self, lane: Lane, ty: Scalar) -> Symbol {
        let value = self.context.terms.make(lane.bits().map_or(Head::Undef, Head::Bits), &[], ty.bits());
        Symbol { value, poison: if lane == Lane::Poison { Set::FULL } else { Set::EMPTY } }
    }

    fn global(&mut self, global: &Arc<Global>) -> Result<Symbol, Stop> {
        Ok(self.sure(Head::Global(global.clone()), 64))
    }

    fn opaque_constant(&mut self, spelling: &str, ty: Scalar) -> Result<Symbol, Stop> {
        self.context.carries_undef |= self.side == Side::Target && spelling.contains("undef");
        Ok(self.unknown(Head::Spelled(spelling.into()), &[], ty.bits()))
    }

    fn known(&self, lane: Symbol) -> Option<u128> {
        self.context.terms.constant(lane.value).filter(|_| lane.poison == Set::EMPTY)
    }

    fn apply(&mut self, operation: Operation, args: &[Symbol]) -> Result<Symbol, Stop> {
        self.context.check_size()?;
        Ok(self.lanewise(operation, args))
    }

    fn reorder(&self, lanes: &mut [Symbol]) {
        lanes.sort_by_key(|lane| self.context.terms.order(lane.value));
    }

    fn slice(&mut self, lane: Symbol, start: u32, width: u32) -> Symbol {
        let whole = self.cut(lane.value, None);
        Symbol { value: self.context.terms.slice(whole, start, width), ..lane }
    }

    fn concat(&mut self, parts: &[(Symbol, u32)]) -> Symbol {
        let values: SmallVec<[_; 16]> = parts.iter().map(|(part, _)| part.value).collect();
        let poison =
            parts.iter().fold(Set::EMPTY, |all, (part, _)| self.context.hazards.either(all, part.poison));
        let value = self.context.terms.concat(&values);
        self.poisoned(Symbol { value, poison }, Set::EMPTY)
    }

    fn guard(&mut self, lane: Symbol, condition: Symbol) -> Symbol {
        let holds = self.settle(condition);
        let fails = self.context.terms.not(holds);
        let fails = self.when(fails, Set::FULL);
        let hazards = self.context.hazards.either(fails, condition.poison);
        self.poisoned(lane, hazards)
    }

    fn require(&mut self, lane: Symbol, _: &'static str) -> Result<(), Stop> {
        let Context { terms, hazards, .. } = &mut *self.context;
        let (value, _) = terms.split(lane.value);
        let undef = match terms.traits(value).fickle {
            true if terms[value].head == Head::Undef => Set::FULL,
            true => hazards.of(Hazard::Undef(value)),
            false => Set::EMPTY,
        };
        self.forbid(undef);
        self.forbid(lane.poison);
        Ok(())
    }

    fn dereference(&mut self, pointer: Symbol, size: u64) -> Result<(), Stop> {
        self.require_bytes(pointer.value, size);
        Ok(())
    }

    /// Whatever a promise means, the source breaks it too if it makes it of the same pointers at the
    /// same moment. The promises of the header are compared beforehand.
    fn promise(&mut self, promise: &Promise, Site { op, pointers, size }: Site<Symbol>) {
        let Some(op) = op.filter(|_| promise.risks != Risks::ROUNDS) else { return };
        if *op == Op::Hint && promise.risks.intersects(Risks::OUTLIVES | Risks::SCOPE) {
            if self.context.heeds(promise.risks) {
                let effects = if promise.risks == Risks::SCOPE { Effects::empty() } else { Effects::WRITES };
                self.pass(promise.digest.into(), effects, pointers.iter().copied());
            }
            return;
        }
        let now = self.sure(Head::Memory(self.rank, self.opaques), 0);
        let terms = [now].iter().chain(pointers).map(|lane| lane.value).collect();
        let broken = Hazard::Broken(promise.digest, op.effects(), size, terms);
        self.undefined = self.context.hazards.or(self.undefined, broken);
    }

    /// The source may be exact all the same, and is unless the target is not.
    fn rounded(&mut self, lane: Symbol, promise: &Promise) -> Symbol {
        if lane.poison == Set::FULL {
            return lane;
        }
        Symbol { value: self.vary(Head::Call(promise.digest.into()), lane.value), ..lane }
    }

    fn size(&mut self, _: Symbol) -> Result<Option<u64>, Stop> {
        Ok(None)
    }

    fn offset(&mut self, pointer: Symbol, bytes: Symbol, flags: Flags) -> Symbol {
        let (from, amount) = (self.settle(pointer), self.settle(bytes));
        let strays = self.strays(from, amount, flags);
        let moved = Symbol { value: self.context.terms.offset(from, amount), ..pointer };
        let hazards = self.context.hazards.either(strays, bytes.poison);
        self.poisoned(moved, hazards)
    }

    fn aligned(&mut self, pointer: Symbol, align: Align) -> Symbol {
        let misaligned = self.misaligned(pointer.value, align);
        self.poisoned(pointer, misaligned)
    }

    fn alloca(&mut self, inst: &ValueData, size: u64, align: Align) -> Result<Symbol, Stop> {
        // A slot starts as undef.
        self.context.carries_undef |= self.side == Side::Target;
        let slot = StackSlot { name: inst.name.clone(), size, align, number: 0 };
        let count = self.slots.entry(slot.clone()).or_default();
        *count += 1;
        let slot = StackSlot { number: *count - 1, ..slot };
        Ok(self.sure(Head::Alloca(slot.into()), 64))
    }

    fn load(&mut self, access: Access<Symbol>, bytes: &mut Vec<Symbol>) -> Result<(), Stop> {
        self.read(access, bytes)
    }

    fn store(&mut self, access: Access<Symbol>, bytes: &[Symbol]) -> Result<(), Stop> {
        self.write(access, bytes)
    }

    fn opaque_lane(&mut self, opaque: &Opaque, args: &[Symbol], ty: Scalar) -> Result<Symbol, Stop> {
        let values: SmallVec<[_; 4]> = args.iter().map(|&arg| self.settle(arg)).collect();
        let result = self.unknown(Head::Call(opaque.digest), &values, ty.bits());
        Ok(args.iter().fold(result, |result, arg| self.poisoned(result, arg.poison)))
    }

    /// Two instructions with equal text, given operands and memory that refine, give results that do.
    fn opaque(
        &mut self,
        opaque: &Opaque,
        args: &[(Symbol, Scalar)],
        result: Type,
    ) -> Result<Vec<Symbol>, Stop> {
        let writes = opaque.effects.contains(Effects::WRITES);
        // A `phi` has operands that are not computed yet, and `readonly` cannot be shown of a call.
        if opaque.name.as_str() == "phi" || writes && self.context.adds_readonly() {
            return Err(Stop::Unmodelled(opaque.name));
        }
        self.pass(opaque.digest, opaque.effects, args.iter().map(|arg| arg.0));
        let (rank, number) = (self.rank, self.opaques);
        let lanes = (0..).zip(lane_types(result));
        Ok(lanes.map(|(lane, ty)| self.unknown(Head::Result(rank, number, lane), &[], ty.bits())).collect())
    }
}
