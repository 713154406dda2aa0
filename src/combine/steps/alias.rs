//! Which bytes each load and store touches, and whether an access may move past the others.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::address::Addresses;
use crate::combine::plan::{Schedule, Time};
use crate::ir::{Address, Effects, Function, Op, Slot, Value};

/// The most accesses that one is moved past.
const MAX_DISTANCE: usize = 128;

/// A run of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes {
    /// The index of the address, without its constant part, that offsets count from.
    pub base: usize,
    pub start: i64,
    pub end: i64,
}

impl Bytes {
    pub fn contains(self, other: Self) -> bool {
        self.base == other.base && self.start <= other.start && other.end <= self.end
    }
}

/// The memory accesses of a function.
pub struct Memory {
    bases: IndexSet<Address, FxBuildHasher>,
    objects: Vec<Object>,
    spans: SecondaryMap<Value, Option<Bytes>>,
    /// Every instruction that touches memory or may not return, in order of time.
    events: Vec<(Time, Value, Effects)>,
}

/// What a base points into.
#[derive(Clone, Copy)]
struct Object {
    root: Value,
    identity: Identity,
    /// How many bytes from the base are known to be readable. A sanitizer would report them all the same.
    readable: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Identity {
    /// A stack slot or a `noalias` argument, which no other root leads to.
    Unique,
    /// Another argument, or a global.
    Given,
    /// A computed pointer, which may be based on any other.
    Unknown,
}

impl Memory {
    pub fn new(function: &Function, schedule: &Schedule) -> Self {
        let mut memory = Self {
            bases: IndexSet::default(),
            objects: Vec::new(),
            spans: SecondaryMap::new(),
            events: Vec::new(),
        };
        let mut addresses = Addresses::new(function);
        for inst in schedule.cfg.insts(function) {
            let data = &function[inst];
            let mut effects = data.op.effects() & (Effects::READS | Effects::WRITES | Effects::LEAVES);
            match (&data.op, &data.args[..]) {
                (Op::Bitcast | Op::Gep(_), _) => addresses.note(inst),
                (Op::Load(_), &[pointer]) => {
                    memory.spans[inst] = memory.span_at(function, inst, addresses.of(pointer), inst)
                }
                (Op::Store(_), &[value, pointer]) => {
                    memory.spans[inst] = memory.span_at(function, inst, addresses.of(pointer), value)
                }
                // The start and the end of a lifetime change what the memory holds.
                (Op::Hint, [_, ..]) => effects = Effects::WRITES,
                _ => {}
            }
            if !effects.is_empty() {
                memory.events.push((schedule.place(inst).time, inst, effects));
            }
        }
        memory
    }

    fn span_at(
        &mut self,
        function: &Function,
        access: Value,
        mut address: Address,
        value: Value,
    ) -> Option<Bytes> {
        // A merged access would not bypass the caches.
        if function.attributes.get(&Slot::Value(access)).is_some_and(|promised| promised.nontemporal) {
            return None;
        }
        // Far offsets are left out, so that no sum of two can wrap.
        let start = i32::try_from(std::mem::take(&mut address.offset)).ok()?.into();
        let size = u32::try_from(function.layout.store_size(function[value].ty)?).ok()?;
        let (root, is_exact) = (address.base, address.terms.is_empty());
        let (base, is_new) = self.bases.insert_full(address);
        if is_new {
            let promised = function.attributes.get(&Slot::Value(root));
            let dereferenceable = promised.map_or(0, |promised| promised.dereferenceable);
            let (identity, readable) = match function[root].op {
                Op::Alloca(size, _) => (Identity::Unique, size),
                Op::Param(_) if promised.is_some_and(|promised| promised.noalias) => {
                    (Identity::Unique, dereferenceable)
                }
                Op::Param(_) | Op::Global(..) => (Identity::Given, dereferenceable),
                _ => (Identity::Unknown, 0),
            };
            self.objects.push(Object {
                root,
                identity,
                readable: if is_exact && !function.sanitized { readable } else { 0 },
            });
        }
        Some(Bytes { base, start, end: start + i64::from(size) })
    }

    /// The bytes that a load or a store touches.
    pub fn span(&self, access: Value) -> Option<Bytes> {
        self.spans[access]
    }

    /// Whether `span` can be read anywhere in the function.
    pub fn is_readable(&self, span: Bytes) -> bool {
        span.start >= 0 && span.end as u64 <= self.objects[span.base].readable
    }

    /// Whether an access to `span` can move between `from` and `to`. It cannot pass an instruction
    /// that may not return, nor one with the effects in `conflicts` on bytes that may be the same.
    pub fn is_clear(&self, span: Bytes, from: Time, to: Time, conflicts: Effects) -> bool {
        let first = self.events.partition_point(|event| event.0 <= from.min(to));
        let between =
            &self.events[first..self.events.partition_point(|event| event.0 < from.max(to)).max(first)];
        let is_harmless = |&(_, inst, effects): &(Time, Value, Effects)| {
            !effects.intersects(conflicts | Effects::LEAVES)
                || self.spans[inst].is_some_and(|other| self.are_apart(span, other))
        };
        between.len() <= MAX_DISTANCE && between.iter().all(is_harmless)
    }

    fn are_apart(&self, a: Bytes, b: Bytes) -> bool {
        if a.base == b.base {
            return a.end <= b.start || b.end <= a.start;
        }
        let (a, b) = (self.objects[a.base], self.objects[b.base]);
        let identities = [a.identity, b.identity];
        a.root != b.root && identities.contains(&Identity::Unique) && !identities.contains(&Identity::Unknown)
    }
}
