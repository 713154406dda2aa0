//! Concrete memory: the input's buffers and the run's own objects, under the bytes written so far.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::address::{Basis, Provenance, keeps_pointers_whole};
use super::risk::Event;
use super::{Chooser, Datum, DoubtId, Trace};
use crate::check::input::{Buffer, Byte, Input, Kind, locate, origin};
use crate::check::interpret::{Access, Stop};
use crate::check::sample::Sampler;
use crate::ir::{Align, Global, Lane, Scalar, Symbol, Type};

/// The number of the first object that belongs to the run. The input's buffers come before it.
const FIRST_LOCAL: usize = 1 << 12;

/// The most stack that native code may use. Threads have eight times as much.
const MAX_STACK: u64 = 1 << 18;

/// The input of a run.
pub(in crate::check) enum Supply<'a> {
    Fixed(&'a Input),
    /// Buffers grow as far as the run reaches, and what it reads there is drawn on the spot.
    Growing(&'a mut Input, &'a mut Sampler),
}

enum Local {
    Stack(u64, Align),
    /// A constant that the source does not use.
    Constant(Arc<Global>),
}

pub(super) struct Memory<'a> {
    supply: Supply<'a>,
    locals: Vec<Local>,
    stack: u64,
    /// The bytes written so far, by address.
    pub written: FxHashMap<u64, Datum>,
    /// If a `noalias` argument shares its buffer: the basis of the first access to each address,
    /// and whether there has been one on another.
    reached: Option<FxHashMap<u64, (Option<u16>, bool)>>,
    /// A declared function that might have read or written memory.
    exposed: Option<Symbol>,
}

impl<'a> Memory<'a> {
    pub fn new(supply: Supply<'a>) -> Self {
        Self {
            supply,
            locals: Vec::new(),
            stack: 0,
            written: FxHashMap::default(),
            reached: None,
            exposed: None,
        }
    }

    pub fn input(&self) -> &Input {
        match &self.supply {
            Supply::Fixed(input) => input,
            Supply::Growing(input, _) => input,
        }
    }

    fn growing(&mut self, object: usize) -> Option<&mut Buffer> {
        match &mut self.supply {
            Supply::Growing(input, _) => input.buffers.get_mut(object),
            Supply::Fixed(_) => None,
        }
    }

    pub fn global(&mut self, global: &Arc<Global>) -> Result<Datum, Stop> {
        let is_it = |other: &Arc<Global>| other.name == global.name && other.contents == global.contents;
        let buffer = self
            .input()
            .buffers
            .iter()
            .position(|buffer| matches!(&buffer.kind, Kind::Global(other) if is_it(other)));
        let local =
            || self.locals.iter().position(|local| matches!(local, Local::Constant(other) if is_it(other)));
        if let Some(object) = buffer.or_else(|| Some(FIRST_LOCAL + local()?)) {
            return Ok(pointer_to(object));
        }
        match &mut self.supply {
            Supply::Growing(input, _) if input.buffers.len() < FIRST_LOCAL => {
                input.add(Buffer::new(Kind::Global(global.clone())));
                Ok(pointer_to(input.buffers.len() - 1))
            }
            _ if global.contents.is_some() => Ok(self.add_local(Local::Constant(global.clone()))),
            _ => Err(Stop::Unmodelled(format!("@{}", global.name).into())),
        }
    }

    pub fn alloca(&mut self, size: u64, align: Align, trace: &mut Trace) -> Datum {
        self.stack = self.stack.saturating_add(size);
        if self.stack > MAX_STACK {
            trace.unportable = Some("it needs more than 256 KiB of stack");
        }
        self.add_local(Local::Stack(size, align))
    }

    fn add_local(&mut self, local: Local) -> Datum {
        self.locals.push(local);
        pointer_to(FIRST_LOCAL + self.locals.len() - 1)
    }

    fn local(&self, object: usize) -> Option<&Local> {
        self.locals.get(object.checked_sub(FIRST_LOCAL)?)
    }

    fn as_global(&self, object: usize) -> Option<&Global> {
        match (self.local(object), self.input().buffers.get(object).map(|buffer| &buffer.kind)) {
            (Some(Local::Constant(global)), _) | (_, Some(Kind::Global(global))) => Some(global),
            _ => None,
        }
    }

    /// The object that `pointer` may reach, and its offset there. A pointer that was made from an
    /// integer may reach any.
    pub fn place(&self, pointer: Datum) -> Option<(usize, i64)> {
        match pointer.provenance.object() {
            Some(object) => Some((object, (pointer.bits as u64).wrapping_sub(origin(object)) as i64)),
            None => locate(pointer.bits),
        }
    }

    /// Whether `object` holds `range`, once it has grown if it may.
    fn holds(&mut self, object: usize, range: Range<i64>) -> bool {
        let size = match (self.local(object), self.as_global(object)) {
            (Some(&Local::Stack(size, _)), _) => Some(size),
            (_, Some(global)) if global.may_be_larger && range.start >= 0 => {
                global.size.filter(|&least| range.end as u64 <= least)
            }
            (_, global) => global.and_then(|global| global.size),
        };
        if size.is_some_and(|size| range.start < 0 || range.end as u64 > size) {
            return false;
        }
        if let Some(buffer) =
            self.growing(object).filter(|buffer| buffer.kind != Kind::Fixed && buffer.constant().is_none())
        {
            buffer.cover(range.clone());
        }
        let extent = self.input().buffers.get(object).map(Buffer::extent);
        size.is_some() || extent.is_some_and(|extent| extent.start <= range.start && range.end <= extent.end)
    }

    /// Whether both pointers lie within, or at the end of, the object of the first.
    pub fn spans(&mut self, from: Datum, to: Datum) -> bool {
        let Some((object, start)) = self.place(from) else { return false };
        let end = start.wrapping_add((to.bits as i64).wrapping_sub(from.bits as i64));
        self.holds(object, start.min(end)..start.max(end))
    }

    /// Notes that the run relies on the alignment of an object, which here is greater than any asked for.
    pub fn note_alignment(&mut self, pointer: Datum, align: Align, trace: &mut Trace) {
        let Some((object, _)) = self.place(pointer) else { return };
        let declared = match self.local(object) {
            Some(&Local::Stack(_, declared)) => Some(declared),
            _ => self.as_global(object).map(|global| global.align),
        };
        if declared.is_some_and(|declared| declared < align) {
            trace.unportable = Some("it needs more alignment than a stack slot or a global has");
        }
        if let Some(buffer) = self.growing(object) {
            buffer.align = buffer.align.max(align);
        }
    }

    /// Whether there is an object whose address the caller does not choose.
    pub fn has_own_objects(&self) -> bool {
        !self.locals.is_empty()
            || self
                .input()
                .buffers
                .iter()
                .any(|buffer| matches!(buffer.kind, Kind::Global(_) | Kind::Private))
    }

    /// Nobody knows what a declared function does to memory, so no store may come before it, and no
    /// access after it.
    pub fn expose_to(&mut self, call: Symbol) -> Result<(), Stop> {
        self.exposed = Some(call);
        if self.written.is_empty() { Ok(()) } else { Err(Stop::Unmodelled(call)) }
    }

    /// Starts to look for broken `noalias` promises, if `arguments` could break one.
    pub fn watch_noalias(&mut self, arguments: &[Datum]) {
        let shares = |a: &Datum, b: &Datum| {
            a.provenance != b.provenance && a.provenance.object() == b.provenance.object()
        };
        let mut exclusive = arguments.iter().filter(
            |it| matches!(it.provenance, Provenance::Pointer { basis, .. } if basis.noalias.is_some()),
        );
        self.reached = exclusive.any(|a| arguments.iter().any(|b| shares(a, b))).then(FxHashMap::default);
    }

    /// Checks, after an access, that no byte is both written and reached on two bases.
    fn check_noalias(&mut self, Access { pointer, size, .. }: Access<Datum>) -> Result<(), Stop> {
        let (Some(reached), Provenance::Pointer { basis, .. }) = (&mut self.reached, pointer.provenance)
        else {
            return Ok(());
        };
        for address in (pointer.bits as u64..).take(size) {
            let (first, shared) = reached.entry(address).or_insert((basis.noalias, false));
            *shared |= *first != basis.noalias;
            if *shared && self.written.contains_key(&address) {
                return Err(Stop::Undefined(
                    "a written byte that is reached both through a `noalias` pointer and another",
                ));
            }
        }
        Ok(())
    }

    /// Checks an access, and gives its object and offset.
    fn reach(&mut self, access: Access<Datum>, trace: &mut Trace) -> Result<(usize, i64), Stop> {
        let Access { pointer, size, align, ty } = access;
        self.exposed.map_or(Ok(()), |call| Err(Stop::Unmodelled(call)))?;
        trace.steps += size as u64;
        trace.require(pointer, "an access through a poison or undef pointer")?;
        trace.steer_by(pointer);
        if !pointer.provenance.is_pointer() {
            trace.unportable = Some("it makes a pointer from an integer");
        }
        // The language reference does not say where an access of no bytes may point.
        let undefined = |fault| match size {
            0 => Stop::Unmodelled("a stray access of no bytes".into()),
            _ => Stop::Undefined(fault),
        };
        let (object, offset) = self
            .place(pointer)
            .filter(|&(object, offset)| self.holds(object, offset..offset.saturating_add(size as i64)))
            .ok_or(undefined("an access out of bounds"))?;
        if !pointer.bits.is_multiple_of(align.bytes().into()) {
            return Err(undefined("a misaligned access"));
        }
        if self.as_global(object).is_some_and(|global| global.contents.is_none()) {
            trace.unportable = Some("it uses a global that is not a constant");
        }
        self.note_alignment(pointer, align, trace);
        if let Some(buffer) = self.growing(object) {
            buffer.note_access(ty);
        }
        Ok((object, offset))
    }

    pub fn load(
        &mut self,
        access: Access<Datum>,
        bytes: &mut Vec<Datum>,
        chooser: Chooser,
        trace: &mut Trace,
    ) -> Result<(), Stop> {
        let (object, start) = self.reach(access, trace)?;
        trace.log.push(Event::Access { object, bytes: start..start + access.size as i64, writes: false });
        self.draw(object, start..start + access.size as i64, access.ty);
        // The global may be a constant after all, whose initialiser an optimiser can read.
        if let Some(global) = self.as_global(object).filter(|global| global.contents.is_none()) {
            trace.assumed =
                trace.assumed.or_else(|| Some(format!("the contents of @{}", global.name).into()));
        }
        for offset in start..start + access.size as i64 {
            let written = self.written.get(&origin(object).wrapping_add_signed(offset)).copied();
            bytes.push(written.unwrap_or_else(|| match self.local(object) {
                Some(Local::Stack(..)) => chooser.undef((object, offset), Scalar::I8),
                Some(Local::Constant(global)) => Datum::sure(
                    global.contents.as_ref().map_or(0, |contents| contents[offset as usize].into()),
                ),
                None => initial(&self.input().buffers[object], offset),
            }));
        }
        let addresses = bytes.iter().filter(|byte| byte.provenance != Provenance::None).count();
        let pointers = || access.ty.lanes().filter(|lane| lane.is_pointer()).count();
        if addresses > 0
            && (!keeps_pointers_whole(bytes, start) || access.ty != Type::Void && addresses > 8 * pointers())
        {
            trace.see_address();
        }
        self.check_noalias(access)
    }

    /// Draws every byte that a load of `ty` reads for the first time, by whole lanes where it can.
    fn draw(&mut self, object: usize, range: Range<i64>, ty: Type) {
        let Supply::Growing(input, sampler) = &mut self.supply else { return };
        let lane = match ty.lane().filter(|lane| lane.bits().is_multiple_of(8)) {
            Some(lane) => lane,
            None => input.buffers.get(object).and_then(|buffer| buffer.element).unwrap_or(Scalar::I8),
        };
        let (size, within) = (lane.bits() as usize / 8, if ty.shape().is_some() { ty } else { lane.by(2) });
        for start in range.clone().step_by(size) {
            let Some(buffer) = input.buffers.get(object).filter(|buffer| buffer.constant().is_none()) else {
                return;
            };
            let unset = (start..range.end.min(start + size as i64))
                .filter(|&offset| buffer.get(offset) == Byte::Unset);
            let unset: SmallVec<[i64; 16]> = unset.collect();
            if unset.len() < size {
                for offset in unset {
                    input.buffers[object].set(offset, Scalar::I8, sampler.lane(Scalar::I8, Scalar::I8.by(2)));
                }
                continue;
            }
            let drawn = match lane.is_pointer() {
                true if input.buffers.len() < FIRST_LOCAL => {
                    Lane::Bits(input.add(Buffer::new(Kind::Elastic)).into())
                }
                true => Lane::Bits(0),
                false => sampler.lane(lane, within),
            };
            input.buffers[object].set(start, lane, drawn);
        }
    }

    pub fn store(&mut self, access: Access<Datum>, bytes: &[Datum], trace: &mut Trace) -> Result<(), Stop> {
        let (object, offset) = self.reach(access, trace)?;
        trace.log.push(Event::Access { object, bytes: offset..offset + access.size as i64, writes: true });
        if matches!(
            access.pointer.provenance,
            Provenance::Pointer { basis: Basis { readonly: true, .. }, .. }
        ) || self.as_global(object).is_some_and(|global| global.is_constant)
        {
            return Err(Stop::Undefined("a store to memory that is read-only"));
        }
        if !keeps_pointers_whole(bytes, offset) {
            trace.see_address();
        }
        self.written.extend((origin(object).wrapping_add_signed(offset)..).zip(bytes.iter().copied()));
        self.check_noalias(access)
    }
}

fn pointer_to(object: usize) -> Datum {
    Datum { provenance: Provenance::of(object), ..Datum::sure(origin(object).into()) }
}

/// The byte of `buffer` at `offset` before the run.
pub(super) fn initial(buffer: &Buffer, offset: i64) -> Datum {
    let byte = buffer.get(offset);
    let provenance = match byte {
        Byte::Poison => return Datum::POISON,
        Byte::Address { buffer, .. } => Provenance::of(buffer.into()),
        Byte::Unset | Byte::Bits(_) => Provenance::None,
    };
    Datum { bits: byte.bits().into(), doubt: DoubtId::NONE, provenance }
}
