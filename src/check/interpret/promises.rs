//! What attributes make of a value: poison where it breaks one, and undefined behaviour under `noundef`.
//!
//! A promise that is not modelled is handed to the domain, with the pointers that it is about.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Domain, Interpreter, Site, Stop};
use crate::check::program::lane_types;
use crate::ir::{
    Attributes, Effects, FloatClasses, Format, IntPredicate, LaneOp, Op, Opaque, Operation, Risks, Scalar,
    Slot, Type, Value,
};

impl<D: Domain> Interpreter<'_, D> {
    /// Makes the promises that are not modelled, of an instruction that is about to run or else of the header.
    pub(super) fn promise(&mut self, inst: Option<Value>) {
        if inst.is_some_and(|inst| !self.program.promising.contains(inst)) {
            return;
        }
        let (function, data) = (self.function, inst.map(|inst| &self.function[inst]));
        let size = data.and_then(|data| match data.op {
            Op::Load(_) => function.layout.store_size(data.ty),
            Op::Store(_) => function.layout.store_size(function[data.args[0]].ty),
            Op::MemCopy(size) | Op::MemSet(size) => Some(size),
            _ => None,
        });
        for promise in self.program.promises(inst).iter().filter(|it| self.program.is_breakable(it)) {
            let operands = match (data, promise.position) {
                (Some(data), None) if matches!(data.op, Op::Store(_)) => &data.args[1..],
                (Some(data), None) => &data.args[..],
                (None, None) => &[],
                (_, Some(position)) => {
                    let all = data.map_or(&function.params[..], |data| &data.args);
                    all.get(position as usize).map_or(&[][..], std::slice::from_ref)
                }
            };
            let is_pointer = |&&arg: &&Value| matches!(function[arg].ty, Type::Scalar(Scalar::Pointer(_)));
            let pointers: SmallVec<[_; 2]> =
                operands.iter().filter(is_pointer).map(|&arg| self.get(arg)[0]).collect();
            self.domain.promise(promise, Site { op: data.map(|data| &data.op), pointers: &pointers, size });
        }
    }

    /// Applies `!fpmath` to the result under construction.
    pub(super) fn round(&mut self, inst: Value) {
        if self.program.promising.contains(inst) {
            for promise in self.program.promises(Some(inst)).iter().filter(|it| it.risks == Risks::ROUNDS) {
                self.result.iter_mut().for_each(|lane| *lane = self.domain.rounded(*lane, promise));
            }
        }
    }

    /// Applies the attributes of a parameter or of an instruction's result.
    pub(super) fn honour_in_place(&mut self, value: Value) -> Result<(), Stop> {
        if self.program.annotated.contains(value) {
            let lanes = self.honour(Slot::Value(value), value)?;
            self.lanes[self.program.place(value)].copy_from_slice(&lanes);
        }
        Ok(())
    }

    /// The lanes that a call receives at `position`.
    pub(super) fn argument(&mut self, call: Value, position: usize) -> Result<Vec<D::Lane>, Stop> {
        self.honour(Slot::Argument(call, position as u32), self.function[call].args[position])
    }

    /// The lanes that a call receives at each position.
    pub(super) fn arguments(&mut self, call: Value) -> Result<Vec<Vec<D::Lane>>, Stop> {
        (0..self.function[call].args.len()).map(|position| self.argument(call, position)).collect()
    }

    /// The lanes that the caller receives when `value` is returned.
    pub(super) fn returned(&mut self, value: Value) -> Result<Vec<D::Lane>, Stop> {
        let mut lanes = self.honour(Slot::Return, value)?;
        let (function, program) = (self.function, self.program);
        let promised = function.params.iter().find(|&&param| program.attributes(Slot::Value(param)).returned);
        if let Some(&param) =
            promised.filter(|&&param| param != value && function[param].ty == function.result)
        {
            for (index, ty) in lane_types(function.result).enumerate() {
                let equal = Operation::plain(LaneOp::ICmp(IntPredicate::Eq), bits_of(ty));
                let kept = self.domain.apply(equal, &[lanes[index], self.get(param)[index]])?;
                lanes[index] = self.domain.guard(lanes[index], kept);
            }
        }
        Ok(lanes)
    }

    fn honour(&mut self, slot: Slot, value: Value) -> Result<Vec<D::Lane>, Stop> {
        let (attributes, ty) = (self.program.attributes(slot), self.function[value].ty);
        let mut lanes = self.get(value).to_vec();
        for (lane, scalar) in lanes.iter_mut().zip(lane_types(ty)) {
            *lane = match ty.is_modelled() {
                true => self.restrict(*lane, scalar, attributes)?,
                false => self.restrict_unseen(*lane, attributes)?,
            };
            if attributes.noundef || attributes.dereferenceable > 0 {
                self.domain.require(*lane, "poison or undef under `noundef`")?;
            }
            if attributes.dereferenceable > 0 && scalar.is_pointer() {
                self.domain.dereference(*lane, attributes.dereferenceable)?;
            }
        }
        Ok(lanes)
    }

    /// For a value whose type is not modelled, each promise is an unknown condition.
    fn restrict_unseen(&mut self, mut lane: D::Lane, promised: &Attributes) -> Result<D::Lane, Stop> {
        let Attributes { nonnull, dereferenceable, align, ref ranges, nofpclass, .. } = *promised;
        let promises = [
            ("nonnull", u64::from(nonnull)),
            ("dereferenceable", dereferenceable),
            ("align", align.bytes() - 1),
            ("range", if ranges.is_empty() { 0 } else { FxBuildHasher.hash_one(ranges) }),
            ("nofpclass", nofpclass.bits().into()),
        ];
        let given = lane;
        for (kind, (name, detail)) in (0u128..).zip(promises).filter(|&(_, (_, detail))| detail != 0) {
            let test = Opaque {
                name: format!("`{name}` on this type").into(),
                digest: kind << 64 | u128::from(detail),
                effects: Effects::empty(),
                successors: Box::default(),
                routine: None,
                is_lanewise: true,
            };
            let holds = self.domain.opaque_lane(&test, &[given], Scalar::BOOL)?;
            lane = self.domain.guard(lane, holds);
        }
        Ok(lane)
    }

    fn restrict(&mut self, lane: D::Lane, ty: Scalar, promised: &Attributes) -> Result<D::Lane, Stop> {
        let mut lane = lane;
        if ty.is_pointer() {
            lane = self.domain.aligned(lane, promised.align);
            if promised.nonnull {
                let holds = self.compare(IntPredicate::Ne, lane, 0, ty)?;
                lane = self.domain.guard(lane, holds);
            }
        }
        let ranges = match Format::of(ty) {
            Some(format) if !promised.nofpclass.is_empty() => &encodings(format, ty, !promised.nofpclass),
            _ if promised.ranges.is_empty() => return Ok(lane),
            _ => &promised.ranges,
        };
        let (ty, mut within) = (bits_of(ty), self.int(0, Scalar::BOOL));
        for &(start, end) in ranges {
            let distance = self.with_constant(Operation::plain(LaneOp::Sub, ty), lane, start)?;
            let inside = self.compare(IntPredicate::Ult, distance, end.wrapping_sub(start), ty)?;
            within = self.domain.apply(Operation::plain(LaneOp::Or, Scalar::BOOL), &[within, inside])?;
        }
        Ok(self.domain.guard(lane, within))
    }
}

/// The type under which lanes of type `ty` are compared bit by bit.
fn bits_of(ty: Scalar) -> Scalar {
    if ty.is_float() { Scalar::Int(ty.bits() as u8) } else { ty }
}

/// The half-open ranges of bits that encode floats of these classes.
fn encodings(format: Format, ty: Scalar, classes: FloatClasses) -> Vec<(u128, u128)> {
    use FloatClasses as C;
    let positive = [C::PZERO, C::PSUB, C::PNORM, C::PINF, C::SNAN, C::QNAN];
    let negative = [C::NZERO, C::NSUB, C::NNORM, C::NINF, C::SNAN, C::QNAN];
    let infinity = format.infinity();
    let starts = [0, 1, format.mantissa() + 1, infinity, infinity + 1, format.nan(), ty.sign_bit()];
    let signs = [(0, positive), (ty.sign_bit(), negative)].into_iter();
    let ranges = signs.flat_map(|(sign, order)| {
        (0..order.len())
            .filter(move |&i| classes.contains(order[i]))
            .map(move |i| (sign + starts[i], sign + starts[i + 1]))
    });
    ranges.collect()
}
