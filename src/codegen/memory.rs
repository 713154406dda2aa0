//! Loads, stores and copies. They touch the bytes of their type and never a register's padding.

use cranelift_codegen::ir::{Opcode, Type, types};
use smallvec::SmallVec;

use super::access::{Access, Region};
use super::bits::{Bits, low_lane};
use super::graph::Role;
use super::lanes::{Lanes, is_whole, register_type};
use super::lower::Leaves;
use super::node::{Node, int_of, vector_of};
use super::symbol::Routine;
use crate::ir::{self, Align, DataLayout, Extension, Shape};
use crate::target::Target;

/// The most bytes that are copied or filled without a call: half of x86's vector registers.
const INLINE_BYTES: u64 = 128;

/// An address, with what is known about it.
#[derive(Clone, Copy)]
pub(super) struct Pointer<'g> {
    base: Node<'g>,
    offset: i64,
    region: Region,
    align: Align,
}

impl<'g> Pointer<'g> {
    pub fn new(address: Node<'g>, region: Region) -> Self {
        let split = |[base, offset]: [Node<'g>; 2]| Some((base, offset.bits()? as i64));
        let (base, offset) = address.operands_of(Opcode::Iadd).and_then(split).unwrap_or((address, 0));
        Self { base, offset, region, align: Align::BYTE }
    }

    pub fn aligned(self, align: Align) -> Self {
        Self { align, ..self }
    }

    /// The address `offset` bytes further on.
    pub fn at(self, offset: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add_unsigned(offset),
            align: self.align.at(offset as i64),
            ..self
        }
    }

    fn address(self) -> Node<'g> {
        self.base + self.base.like(self.offset as u128)
    }

    fn access(self, size: u32) -> Access {
        let (base, offset) =
            i32::try_from(self.offset).map_or_else(|_| (self.address(), 0), |offset| (self.base, offset));
        Access {
            region: self.region,
            base: base.value,
            offset,
            size,
            aligned: self.align.bytes() >= size.into(),
        }
    }

    pub fn load(self, ty: Type) -> Node<'g> {
        let (graph, access) = (self.base.graph, self.access(ty.bytes()));
        // Cranelift turns float operations round to make a load their operand, even where SSE cannot take it.
        let is_separate = graph.target == Target::X86_64V2 && ty.is_vector() && !access.aligned;
        graph.load(if is_separate { ty.as_int() } else { ty }, access).cast(ty)
    }

    pub fn store(self, mut node: Node<'g>) {
        // As a float, the first lane is stored without being extracted.
        if let Some((vector, 0)) = node.extracted_from().filter(|_| node.width() >= 32) {
            node = vector.cast(vector_of(part_type(node.ty.bytes()))).lane(0);
        }
        node.graph.store(node, self.access(node.ty.bytes()));
    }

    pub fn load_value(self, ty: ir::Type, layout: &DataLayout) -> Leaves<'g> {
        match ty.shape() {
            Some(shape) => [self.load_lanes(shape)].into(),
            None => layout
                .leaves(ty)
                .into_iter()
                .flat_map(|(at, leaf)| self.at(at).load_value(leaf, layout))
                .collect(),
        }
    }

    pub fn store_value(self, leaves: &[Lanes<'g>], ty: ir::Type, layout: &DataLayout) {
        layout.leaves(ty).into_iter().zip(leaves).for_each(|((at, _), lanes)| self.at(at).store_lanes(lanes));
    }

    fn load_lanes(self, shape: Shape) -> Lanes<'g> {
        let (ty, size) = (register_type(shape), shape.bits().div_ceil(8));
        if !is_whole(shape.lane) {
            let mut bits = Bits::default();
            chunks(size, 8)
                .for_each(|(at, size)| bits.push(self.at(at.into()).load(int_of(8 * size)), 8 * size));
            return bits.to_lanes(shape);
        }
        let registers = (0..size).step_by(ty.bytes() as usize).map(|start| match self.at(start.into()) {
            pointer if size - start >= ty.bytes() => pointer.load(ty),
            pointer => pointer.load_part(size - start).cast(ty),
        });
        Lanes::new(shape, registers)
    }

    /// A vector that begins with the `size` bytes here.
    fn load_part(self, size: u32) -> Node<'g> {
        let parts = chunks(size, 8).map(|(at, size)| (at / size, self.at(at.into()).load(part_type(size))));
        let insert = |vector: Option<Node<'g>>, (index, part): (u32, Node<'g>)| {
            Some(vector.map_or_else(
                || low_lane(part),
                |vector| vector.cast(vector_of(part.ty)).with_lane(index, part),
            ))
        };
        parts.fold(None, insert).expect("a vector has a byte")
    }

    fn store_lanes(self, lanes: &Lanes<'g>) {
        let size = lanes.shape.bits().div_ceil(8);
        if !is_whole(lanes.shape.lane) {
            let bits = Bits::of(lanes);
            return chunks(size, 8)
                .for_each(|(at, size)| self.at(at.into()).store(bits.slice(8 * at, 8 * size)));
        }
        let step = lanes.ty().bytes();
        for (at, size) in chunks(size, step) {
            let register = lanes.registers[(at / step) as usize];
            let part = || register.cast(vector_of(part_type(size))).lane(at % step / size);
            self.at(at.into()).store(if size == step { register } else { part() });
        }
    }

    /// Copies `size` bytes here. The two ranges may overlap.
    pub fn copy_from(self, from: Self, size: u64) {
        if size > INLINE_BYTES {
            return self.call(ir::Routine::Copy, from.address(), self.base.like(size.into()));
        }
        let load = |(at, size): (u32, u32)| (at, from.at(at.into()).load(bytes_type(size)));
        let parts: SmallVec<[_; 8]> = chunks(size as u32, 16).map(load).collect();
        parts.into_iter().for_each(|(at, part)| self.at(at.into()).store(part));
    }

    /// Sets `size` bytes here to `byte`.
    pub fn fill(self, byte: Node<'g>, size: u64) {
        if size > INLINE_BYTES {
            return self.call(ir::Routine::Fill, byte, self.base.like(size.into()));
        }
        for (at, size) in chunks(size as u32, 16) {
            let ty = bytes_type(size);
            let part = if ty.is_vector() { byte.splat() } else { byte.splat().cast(vector_of(ty)).lane(0) };
            self.at(at.into()).store(part);
        }
    }

    /// Copies from `source`, or fills with it, through the C library.
    pub fn call(self, routine: ir::Routine, source: Node<'g>, size: Node<'g>) {
        let (routine, source) = match routine {
            ir::Routine::Copy => (Routine::Move, source),
            ir::Routine::Fill => (Routine::Fill, source.resize(types::I32, Extension::Zero)),
        };
        let anything = Access {
            region: Region::Unknown,
            base: self.base.like(0).value,
            offset: i32::MIN,
            size: u32::MAX,
            aligned: false,
        };
        self.base.graph.call(
            Role::Store(anything),
            routine,
            &[self.address(), source, size.resize(types::I64, Extension::Zero)],
        );
    }
}

/// The offsets and sizes of the fewest powers of two, none above `most`, that make up `size` bytes.
fn chunks(size: u32, most: u32) -> impl Iterator<Item = (u32, u32)> {
    let chunk = move |at: u32| (at < size).then(|| (at, most.min(1 << (size - at).ilog2())));
    std::iter::successors(chunk(0), move |&(at, size)| chunk(at + size))
}

/// The type in which `size` bytes go between memory and a vector. Floats need no general register.
fn part_type(size: u32) -> Type {
    match size {
        8 => types::F64,
        4 => types::F32,
        _ => int_of(8 * size),
    }
}

fn bytes_type(size: u32) -> Type {
    if size == 16 { types::I8X16 } else { int_of(8 * size) }
}
