//! Symbolic memory, in a form that does not depend on how accesses are ordered, merged or split.
//!
//! Each region has the bytes last written through one base, by offset, over the memory before
//! them. Memory compares by the bits alone. That the target's writes are no more poisonous than the
//! source's is checked apart, write by write.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::domain::{Side, Symbol, Symbolic};
use super::hazard::Hazard;
use super::sets::{Set, Sets};
use super::term::{Head, Rank, Term, Terms};
use super::{Context, adds_readonly};
use crate::check::interpret::{Access, Domain, Stop};
use crate::ir::Attributes;

pub(super) struct Memory {
    /// What all regions held before their layers.
    world: Term,
    /// There is none beside that of [`Region::Anywhere`].
    layers: FxHashMap<Region, Layer>,
}

/// A part of memory that no other part overlaps, except that `Anywhere` overlaps all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Region {
    /// A stack slot or a `byval` copy, which the caller never sees.
    Private(Term),
    /// What a `noalias` argument reaches.
    Exclusive(Term),
    /// The globals, and what the other arguments reach.
    Shared,
    Anywhere,
}

struct Layer {
    below: Term,
    base: Term,
    /// The byte at each offset, and the number of its write.
    bytes: FxHashMap<i64, (Symbol, usize)>,
    writes: Set,
}

/// One byte written to one address of one memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Write {
    pub rank: Rank,
    pub below: Term,
    pub base: Term,
    pub offset: i64,
    pub value: Term,
}

/// When a [`Write`] is of poison.
#[derive(Default)]
pub(super) struct Written {
    /// In the target, if it makes the write.
    pub target: Option<Set>,
    /// In the source, each time that it makes the write, with what makes the source undefined then.
    pub source: SmallVec<[(Set, Set); 1]>,
}

/// The writes of both functions.
#[derive(Default)]
pub(super) struct Writes {
    pub all: IndexMap<Write, Written, FxBuildHasher>,
    sets: Sets,
}

impl Writes {
    /// Makes ready for another run of the source.
    pub fn forget_source(&mut self) {
        self.all.values_mut().for_each(|written| written.source.clear());
    }
}

impl Memory {
    pub fn new(world: Term) -> Self {
        Self { world, layers: FxHashMap::default() }
    }

    /// Whether an access to `region` may see the layer of another.
    fn overlaps(&self, region: Region) -> bool {
        let anywhere = self.layers.contains_key(&Region::Anywhere);
        if region == Region::Anywhere { !anywhere && !self.layers.is_empty() } else { anywhere }
    }
}

impl Symbolic<'_, '_> {
    /// All of memory as one term.
    pub fn snapshot(&mut self) -> Term {
        self.snapshot_of(|_| true)
    }

    /// The memory that the caller sees.
    pub fn final_snapshot(&mut self) -> Term {
        self.snapshot_of(|region| !matches!(region, Region::Private(_)))
    }

    fn snapshot_of(&mut self, wanted: impl Fn(Region) -> bool) -> Term {
        let (Memory { world, layers }, terms) = (&self.memory, &mut self.context.terms);
        let layers = layers.iter().filter(|(region, _)| wanted(**region));
        let mut parts: Vec<_> =
            layers.map(|(_, layer)| layer.term(terms, self.rank)).filter(|part| part != world).collect();
        if parts.is_empty() {
            return *world;
        }
        parts.sort_unstable();
        parts.push(*world);
        terms.make(Head::Regions, &parts, 0)
    }

    pub fn read(&mut self, access: Access<Symbol>, bytes: &mut Vec<Symbol>) -> Result<(), Stop> {
        let (region, base, start) = self.reach(access)?;
        let layer = self.memory.layers.get(&region);
        let below = match layer {
            Some(layer) if layer.base == base => layer.below,
            Some(layer) => layer.term(&mut self.context.terms, self.rank),
            None if self.memory.overlaps(region) => self.snapshot(),
            None => self.memory.world,
        };
        for offset in (0..access.size as i64).map(|index| start.wrapping_add(index)) {
            let layer = self.memory.layers.get(&region).filter(|layer| layer.base == base);
            let written = layer.and_then(|layer| layer.bytes.get(&offset)).map(|written| written.0);
            bytes.push(written.unwrap_or_else(|| self.unwritten(below, base, offset)));
        }
        Ok(())
    }

    /// The byte that `memory` has at an address.
    pub fn unwritten(&mut self, memory: Term, base: Term, offset: i64) -> Symbol {
        let is_initial = memory == self.context.initial_memory();
        let constant = match &self.context.terms[self.context.terms.root(base)].head {
            Head::Alloca(_) if is_initial => return self.sure(Head::Undef, 8),
            Head::Global(global) if base == self.context.terms.root(base) => global
                .contents
                .as_ref()
                .and_then(|contents| contents.get(usize::try_from(offset).ok()?))
                .copied(),
            _ => None,
        };
        match constant {
            Some(bits) => self.sure(Head::Bits(bits.into()), 8),
            None => self.unknown(Head::Load(offset), &[memory, base], 8),
        }
    }

    pub fn write(&mut self, access: Access<Symbol>, bytes: &[Symbol]) -> Result<(), Stop> {
        let (region, base, start) = self.reach(access)?;
        let root = self.context.terms.root(base);
        let newly_readonly = self.context.attributes(root).is_some_and(adds_readonly);
        if newly_readonly || region == Region::Anywhere && self.context.adds_readonly() {
            return Err(Stop::Unmodelled("a store beside a new `readonly`".into()));
        }
        if self.memory.overlaps(region) {
            self.memory = Memory::new(self.snapshot());
        }
        let mut layer = match self.memory.layers.remove(&region) {
            Some(layer) if layer.base == base => layer,
            other => {
                let below =
                    other.map_or(self.memory.world, |layer| layer.term(&mut self.context.terms, self.rank));
                Layer { below, base, bytes: FxHashMap::default(), writes: Set::EMPTY }
            }
        };
        for (index, &byte) in (0..).zip(bytes) {
            self.write_byte(&mut layer, start.wrapping_add(index), byte);
        }
        self.memory.layers.insert(region, layer);
        Ok(())
    }

    fn write_byte(&mut self, layer: &mut Layer, offset: i64, byte: Symbol) {
        let write =
            Write { rank: self.rank, below: layer.below, base: layer.base, offset, value: self.settle(byte) };
        self.carry(Symbol { value: write.value, ..byte });
        let Context { terms, hazards, writes: Writes { all, sets }, .. } = &mut *self.context;
        if let Some((_, number)) = layer.bytes.remove(&offset) {
            let overwritten = sets.single(number);
            layer.writes = sets.difference(layer.writes, overwritten);
        }
        // The source need not write back a byte as it was, and does not unless the target does.
        let as_it_was = terms[write.value].head == Head::Load(offset)
            && terms[write.value].args[..] == [layer.below, layer.base];
        let needless = as_it_was && hazards.lists(byte.poison, &Hazard::Poison(write.value));
        if self.side == Side::Source
            && needless
            && all.get(&write).is_none_or(|written| written.target.is_none())
        {
            return;
        }
        let entry = all.entry(write);
        let (number, written) = (entry.index(), entry.or_default());
        match self.side {
            Side::Source => written.source.push((byte.poison, self.undefined)),
            Side::Target => {
                written.target = Some(hazards.either(written.target.unwrap_or_default(), byte.poison))
            }
        }
        let single = sets.single(number);
        layer.writes = sets.union(layer.writes, single);
        layer.bytes.insert(offset, (byte, number));
    }

    /// Notes what makes an access undefined, and gives its region, base and offset.
    fn reach(&mut self, access: Access<Symbol>) -> Result<(Region, Term, i64), Stop> {
        self.context.check_size()?;
        self.require(access.pointer, "")?;
        self.require_bytes(access.pointer.value, access.size as u64);
        let misaligned = self.misaligned(access.pointer.value, access.align);
        self.forbid(misaligned);
        let (base, offset) = self.context.terms.split(access.pointer.value);
        let root = self.context.terms.root(base);
        let region = match (&self.context.terms[root].head, self.context.attributes(root)) {
            (Head::Alloca(_), _) | (_, Some([Attributes { byval: Some(_), .. }, _])) => Region::Private(root),
            (_, Some([Attributes { noalias: true, .. }, _])) => Region::Exclusive(root),
            (Head::Argument(_) | Head::Global(_), _) => Region::Shared,
            _ => Region::Anywhere,
        };
        Ok((region, base, offset))
    }
}

impl Layer {
    fn term(&self, terms: &mut Terms, rank: Rank) -> Term {
        if self.writes == Set::EMPTY {
            self.below
        } else {
            terms.make(Head::Written(rank, self.writes), &[], 0)
        }
    }
}
