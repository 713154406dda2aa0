//! A function made ready for the interpreter, once for all its runs.

use std::borrow::Cow;
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::Reason;
use crate::ir::{Attributes, Flags, Function, Op, Promise, Risks, Scalar, Slot, Type, Value};

/// The most lanes that all values of a function may have together. A run holds them all.
const MAX_LANES: usize = 1 << 23;

/// A function without intrinsics, and a place for each of its values in one row of lanes.
pub(super) struct Program<'f> {
    pub original: &'f Function,
    /// The original with its intrinsics expanded. Its values keep their numbers.
    pub function: Cow<'f, Function>,
    /// The constants and addresses of globals that instructions use.
    pub constants: Vec<Value>,
    /// The instructions with an undef in a constant operand, which is another one at each use.
    pub undef_users: EntitySet<Value>,
    /// The length of the row.
    pub lanes: usize,
    /// Every flag that some instruction has.
    pub flags: Flags,
    /// The values that have attributes, on themselves or on an argument.
    pub annotated: EntitySet<Value>,
    /// The instructions that make promises which are not modelled.
    pub promising: EntitySet<Value>,
    /// Everything that may break one of those.
    pub risks: Risks,
    /// Whether it has a stack slot or a `byval` copy.
    has_stack: bool,
    places: SecondaryMap<Value, Option<(u32, u32)>>,
}

impl<'f> Program<'f> {
    /// Prepares functions that must have one signature.
    pub fn all(functions: &[&'f Function]) -> Result<Vec<Self>, Reason> {
        let programs = functions.iter().map(|function| Self::new(function)).collect::<Result<Vec<_>, _>>()?;
        let passing = |(ty, attributes): (Type, &Attributes)| (ty, attributes.extension);
        let alike = |[a, b]: &[Self; 2]| a.signature().map(passing).eq(b.signature().map(passing));
        if programs.array_windows().all(alike) { Ok(programs) } else { Err(Reason::Signature) }
    }

    pub fn new(original: &'f Function) -> Result<Self, Reason> {
        original.validate()?;
        if original.layout.big_endian {
            return Err(Reason::BigEndian);
        }
        let function = original.expand_intrinsics(|_, _| false);
        let (mut places, mut constants, mut lanes) = (SecondaryMap::new(), Vec::new(), 0);
        let insts = || function.insts().filter(|&inst| function[inst].op != Op::Debug);
        let operands = insts().flat_map(|inst| function[inst].args.iter().copied());
        for value in function.params.iter().copied().chain(insts()).chain(operands) {
            if Option::is_some(&places[value]) {
                continue;
            }
            let start = lanes;
            lanes += lane_count(function[value].ty);
            if lanes > MAX_LANES {
                return Err(Reason::TooLarge);
            }
            places[value] = Some((start as u32, lanes as u32));
            if matches!(function[value].op, Op::Const(_) | Op::Global(..) | Op::OpaqueConst(_)) {
                constants.push(value);
            }
        }
        let flags = insts().map(|inst| function[inst].flags).collect();
        let has_undef = |&value: &Value| function.has_undef(value);
        let mut undef_users = EntitySet::new();
        if constants.iter().any(has_undef) {
            undef_users.extend(insts().filter(|&inst| function[inst].args.iter().any(has_undef)));
        }
        let mut annotated = EntitySet::new();
        for slot in function.attributes.keys() {
            if let &(Slot::Value(value) | Slot::Argument(value, _)) = slot {
                annotated.insert(value);
            }
        }
        let (mut promising, mut risks) = (EntitySet::new(), Risks::empty());
        for inst in insts().filter(|_| !function.promises.is_empty()) {
            for promise in function.promises.get(&Some(inst)).into_iter().flatten() {
                promising.insert(inst);
                risks |= promise.risks;
            }
        }
        let is_slot = |op: &Op| {
            matches!(op, Op::Alloca(..)) || matches!(op, Op::Opaque(it) if it.name.as_str() == "alloca")
        };
        let has_stack = insts().any(|inst| is_slot(&function[inst].op))
            || function.attributes.values().any(|attributes| attributes.byval.is_some());
        Ok(Self {
            original,
            function,
            constants,
            undef_users,
            lanes,
            flags,
            annotated,
            promising,
            risks,
            has_stack,
            places,
        })
    }

    /// Where the lanes of `value` lie in the row.
    pub fn place(&self, value: Value) -> Range<usize> {
        self.places[value].map_or(0..0, |(start, end)| start as usize..end as usize)
    }

    /// The attributes of `slot`, which may promise nothing.
    pub fn attributes(&self, slot: Slot) -> &Attributes {
        static NONE: std::sync::LazyLock<Attributes> = std::sync::LazyLock::new(Attributes::default);
        self.function.attributes.get(&slot).unwrap_or(&NONE)
    }

    /// The promises that are not modelled, of an instruction or else of the header.
    pub fn promises(&self, inst: Option<Value>) -> &[Promise] {
        self.function.promises.get(&inst).map_or(&[], Vec::as_slice)
    }

    /// Whether any run could break `promise`. Optimisers mark nearly every call `tail`.
    pub fn is_breakable(&self, promise: &Promise) -> bool {
        self.has_stack || promise.risks != Risks::STACK
    }

    /// Whether this header only repeats those promises of the source's that a single run cannot show kept.
    pub fn keeps_header_of(&self, source: &Self) -> bool {
        let repeated: FxHashSet<_> = source.promises(None).iter().collect();
        let keeps = |((_, before), (_, after)): ((_, &Attributes), (_, &Attributes))| {
            before.noalias >= after.noalias && before.byval == after.byval
        };
        source.signature().zip(self.signature()).all(keeps)
            && source.function.null_is_valid <= self.function.null_is_valid
            && self.promises(None).iter().all(|promise| repeated.contains(promise))
    }

    /// The type and the attributes of the result, and then of each parameter.
    fn signature(&self) -> impl Iterator<Item = (Type, &Attributes)> {
        [(self.function.result, self.attributes(Slot::Return))].into_iter().chain(self.params())
    }

    /// The type and the attributes of each parameter.
    pub fn params(&self) -> impl Iterator<Item = (Type, &Attributes)> {
        let params = self.function.params.iter();
        params.map(|&param| (self.function[param].ty, self.attributes(Slot::Value(param))))
    }
}

fn lane_count(ty: Type) -> usize {
    ty.lane_count().filter(|_| ty.is_modelled()).unwrap_or(1) as usize
}

/// The type of each lane of `ty`. A type that is not modelled passes as one lane that nothing looks into.
pub(super) fn lane_types(ty: Type) -> impl Iterator<Item = Scalar> {
    let uniform = if ty.is_modelled() { ty.lane() } else { Some(Scalar::I8) };
    let mixed: Vec<_> = if uniform.is_none() && ty != Type::Void { ty.lanes().collect() } else { Vec::new() };
    (0..lane_count(ty)).map(move |index| uniform.unwrap_or_else(|| mixed[index]))
}
