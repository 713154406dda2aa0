//! The instructions that see values as rows of bits: bitcasts, memory accesses and addresses.

use smallvec::SmallVec;

use super::{Access, Domain, Interpreter, Stop, lane_type};
use crate::ir::{
    Aggregate, Align, Flags, Lane, LaneOp, Operation, Routine, Scalar, Slot, Type, Value, ValueData,
};

/// The most bytes that one instruction may touch, since each byte is a lane of its own here.
pub(super) const MAX_ACCESS: u64 = 1 << 16;

impl<D: Domain> Interpreter<'_, D> {
    pub(super) fn bitcast(&mut self, value: Value, to: Type) {
        let (from, to) = (lane_type(self.function[value].ty).bits(), lane_type(to).bits());
        let lanes = &self.lanes[self.program.place(value)];
        regroup(&mut self.domain, lanes, from, to, lanes.len() * from as usize, &mut self.result);
    }

    pub(super) fn load(&mut self, pointer: Value, ty: Type, align: Align) -> Result<(), Stop> {
        let access = self.access(self.get(pointer)[0], ty, align)?;
        let mut bytes = Vec::with_capacity(access.size);
        self.domain.load(access, &mut bytes)?;
        for (offset, leaf) in self.function.layout.leaves(ty) {
            let shape = leaf.shape().expect("a leaf is a scalar or a vector");
            let (bytes, bits) = (&bytes[offset as usize..], shape.bits() as usize);
            regroup(&mut self.domain, bytes, 8, shape.lane.bits(), bits, &mut self.result);
        }
        Ok(())
    }

    /// Padding, between fields and in the last byte of a value, is stored as undef.
    pub(super) fn store(&mut self, value: Value, pointer: Value, align: Align) -> Result<(), Stop> {
        let ty = self.function[value].ty;
        let access = self.access(self.get(pointer)[0], ty, align)?;
        let (padding, mut bytes) =
            (self.domain.constant(Lane::Undef, Scalar::I8), Vec::with_capacity(access.size));
        let mut rest = &self.lanes[self.program.place(value)];
        for (offset, leaf) in self.function.layout.leaves(ty) {
            let shape = leaf.shape().expect("a leaf is a scalar or a vector");
            let lanes;
            (lanes, rest) = rest.split_at(shape.count as usize);
            bytes.resize(offset as usize, padding);
            regroup(&mut self.domain, lanes, shape.lane.bits(), 8, shape.bits() as usize, &mut bytes);
        }
        bytes.resize(access.size, padding);
        self.domain.store(access, &bytes)
    }

    /// Runs a `memcpy` or a `memset`.
    pub(super) fn fill(&mut self, inst: Value, routine: Routine, size: u64) -> Result<(), Stop> {
        let (to, from) = (self.argument(inst, 0)?[0], self.argument(inst, 1)?[0]);
        if size == 0 {
            return Ok(());
        }
        let size = checked_size(Some(size))?;
        let access = |pointer, position| {
            let align = self.program.attributes(Slot::Argument(inst, position)).align;
            Access { pointer, size, align, ty: Type::Void }
        };
        let mut bytes = Vec::with_capacity(size);
        match routine {
            Routine::Fill => bytes.resize(size, from),
            Routine::Copy => self.domain.load(access(from, 1), &mut bytes)?,
        }
        self.domain.store(access(to, 0), &bytes)
    }

    /// The flags hold at every step, so the steps are not summed first.
    pub(super) fn gep(&mut self, gep: &ValueData, source: Type) -> Result<(), Stop> {
        let layout = &self.function.layout;
        let mut wrap = gep.flags & Flags::NUW;
        wrap.set(Flags::NSW, gep.flags.intersects(Flags::INBOUNDS | Flags::NUSW));
        let (mut pointer, mut within) = (self.get(gep.args[0])[0], None::<Type>);
        for &index in &gep.args[1..] {
            let (bytes, element) = match within {
                Some(ty @ Type::Aggregate(aggregate)) if matches!(*aggregate, Aggregate::Struct { .. }) => {
                    let field = self.function.splat(index).unwrap_or_default() as u32;
                    let offset = layout.field_offset(ty, field).unwrap_or_default();
                    (self.int(offset.into(), Scalar::I64), ty.field(field))
                }
                _ => {
                    let element = within.map_or(Some(source), element_type);
                    let stride = element.and_then(|element| layout.stride(element)).unwrap_or_default();
                    let (index, ty) = self.scalar(index);
                    let index = self.resize(index, ty, Scalar::I64, LaneOp::SExt, wrap)?;
                    let scale = Operation::plain(LaneOp::Mul, Scalar::I64).with(wrap);
                    (self.with_constant(scale, index, stride.into())?, element)
                }
            };
            (pointer, within) = (self.domain.offset(pointer, bytes, gep.flags), element);
        }
        self.result.push(pointer);
        Ok(())
    }

    fn access(&self, pointer: D::Lane, ty: Type, align: Align) -> Result<Access<D::Lane>, Stop> {
        Ok(Access { pointer, size: checked_size(self.function.layout.store_size(ty))?, align, ty })
    }
}

fn checked_size(size: Option<u64>) -> Result<usize, Stop> {
    let size = size.filter(|&size| size <= MAX_ACCESS).map(|size| size as usize);
    size.ok_or_else(|| Stop::Unmodelled("an access of more than 64 KiB".into()))
}

/// What an array, even an empty one, or a vector holds.
fn element_type(ty: Type) -> Option<Type> {
    match ty {
        Type::Aggregate(aggregate) => match *aggregate {
            Aggregate::Array { element, .. } => Some(element),
            Aggregate::Struct { .. } => None,
        },
        _ => ty.lane().map(Type::from),
    }
}

/// Appends the first `bits` bits of `lanes`, which are `from` wide, to `out` as lanes that are `to` wide.
fn regroup<D: Domain>(
    domain: &mut D,
    lanes: &[D::Lane],
    from: u32,
    to: u32,
    bits: usize,
    out: &mut Vec<D::Lane>,
) {
    if from == to {
        return out.extend(&lanes[..bits / to as usize]);
    }
    let mut parts = SmallVec::<[_; 16]>::new();
    let (mut index, mut start) = (0, 0);
    for first in (0..bits).step_by(to as usize) {
        let mut wanted = (bits - first).min(to as usize) as u32;
        let padding = to - wanted;
        while wanted > 0 {
            let width = wanted.min(from - start);
            parts.push((
                if width == from { lanes[index] } else { domain.slice(lanes[index], start, width) },
                width,
            ));
            wanted -= width;
            (index, start) = if start + width == from { (index + 1, 0) } else { (index, start + width) };
        }
        if padding > 0 {
            parts.push((domain.constant(Lane::Undef, Scalar::Int(padding as u8)), padding));
        }
        out.push(if let [(whole, _)] = parts[..] { whole } else { domain.concat(&parts) });
        parts.clear();
    }
}
