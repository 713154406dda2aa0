//! How a scalar or a vector lies in registers.
//!
//! | type | registers |
//! | --- | --- |
//! | a vector of 8-, 16-, 32- or 64-bit lanes | 128-bit vectors, the last one padded with anything |
//! | a vector of `i1` | the same, with lanes of zeros or ones, as wide as whatever made them |
//! | anything else | one scalar a lane, zero-extended to a power of two |
//!
//! A pointer is an `i64` and a `half` an `i16`. The type of the registers tells which row applies.

use cranelift_codegen::ir::{Opcode, Type, types};
use smallvec::SmallVec;

use super::graph::{Graph, ones};
use super::node::{Node, int_of, ints_of, vector_of};
use super::simplify::exact_narrowing;
use crate::ir::{Extension, Lane, Scalar, Shape};

pub(super) type Registers<'g> = SmallVec<[Node<'g>; 2]>;

/// The lanes of one scalar or vector.
#[derive(Clone)]
pub(super) struct Lanes<'g> {
    pub shape: Shape,
    pub registers: Registers<'g>,
}

/// The Cranelift type that holds one such lane.
pub(super) fn scalar_type(lane: Scalar) -> Type {
    match lane {
        Scalar::Float => types::F32,
        Scalar::Double => types::F64,
        _ => int_of(lane.bits()),
    }
}

/// Whether a lane fills the Cranelift type that holds it.
pub(super) fn is_whole(lane: Scalar) -> bool {
    lane.bits() == scalar_type(lane).bits()
}

/// The type of the registers that hold `shape`. A mask gets the width at which it fills one.
pub(super) fn register_type(shape: Shape) -> Type {
    match shape.lane {
        _ if shape.count == 1 => scalar_type(shape.lane),
        Scalar::BOOL => ints_of(128 / shape.count.next_power_of_two()),
        lane if is_whole(lane) && lane.bits() < 128 => vector_of(scalar_type(lane)),
        lane => scalar_type(lane),
    }
}

/// The types of the registers that hold `shape`.
pub(super) fn register_types(shape: Shape) -> impl Iterator<Item = Type> {
    let ty = register_type(shape);
    std::iter::repeat_n(ty, shape.count.div_ceil(ty.lane_count()) as usize)
}

/// `node` without what lies above its `bits` low bits.
pub(super) fn truncated(node: Node, bits: u32) -> Node {
    if bits == node.width() { node } else { node & node.like(ones(bits)) }
}

impl<'g> Lanes<'g> {
    pub fn new(shape: Shape, registers: impl IntoIterator<Item = Node<'g>>) -> Self {
        Self { shape, registers: registers.into_iter().collect() }
    }

    pub fn scalar(lane: Scalar, node: Node<'g>) -> Self {
        Self::new(Shape { lane, count: 1 }, [node])
    }

    /// A constant. Lanes that may be anything repeat another, so that a splat stays one.
    pub fn constant(graph: &'g Graph, shape: Shape, lanes: &[Lane]) -> Self {
        let ty = register_type(shape);
        let filler = lanes.iter().find_map(|lane| lane.bits()).unwrap_or(0);
        let is_mask = shape.lane == Scalar::BOOL && ty.is_vector();
        let registers = lanes.chunks(ty.lane_count() as usize).map(|chunk| {
            graph.constant_lanes(ty, |index| {
                let bits = chunk.get(index as usize).and_then(|lane| lane.bits()).unwrap_or(filler);
                if is_mask { bits.wrapping_neg() } else { bits }
            })
        });
        Self::new(shape, registers)
    }

    pub fn graph(&self) -> &'g Graph {
        self.registers[0].graph
    }

    /// The type of each register.
    pub fn ty(&self) -> Type {
        self.registers[0].ty
    }

    /// Whether the lanes are in vector registers.
    pub fn is_packed(&self) -> bool {
        self.ty().is_vector()
    }

    pub fn is_mask(&self) -> bool {
        self.shape.lane == Scalar::BOOL && self.is_packed()
    }

    pub fn is_constant(&self) -> bool {
        self.registers.iter().all(|register| register.bits().is_some())
    }

    /// The register that holds a lane, and the lane's place in it.
    pub fn locate(&self, index: u32) -> (Node<'g>, u32) {
        let count = self.ty().lane_count();
        (self.registers[(index / count) as usize], index % count)
    }

    /// One lane, as a scalar.
    pub fn lane(&self, index: u32) -> Node<'g> {
        let (register, index) = self.locate(index);
        let lane = register.lane(index);
        if self.is_mask() { truncated(lane.resize(types::I8, Extension::Zero), 1) } else { lane }
    }

    /// The result of `operation` on each register.
    pub fn map(&self, operation: impl FnMut(Node<'g>) -> Node<'g>) -> Self {
        Self::new(self.shape, self.registers.iter().copied().map(operation))
    }

    /// The same registers, seen as lanes of another type.
    pub fn of(mut self, lane: Scalar) -> Self {
        self.shape.lane = lane;
        self
    }

    /// The lanes in registers of the type that [`register_type`] gives.
    pub fn canonical(self) -> Self {
        if self.is_mask() {
            self.resize(register_type(self.shape).lane_bits(), Extension::Sign)
        } else {
            self
        }
    }

    /// The one instruction with which SSE halves the lanes of two registers, if none of them saturates.
    fn narrowing(&self) -> Option<Opcode> {
        let opcode =
            |&register: &Node| if self.is_mask() { Some(Opcode::Snarrow) } else { exact_narrowing(register) };
        let first =
            opcode(&self.registers[0]).filter(|_| self.graph().is_x86() && self.ty().lane_bits() <= 32)?;
        self.registers.iter().all(|register| opcode(register) == Some(first)).then_some(first)
    }

    /// Packed integers or masks, truncated or extended to `width` bits. The shape stays as it is.
    pub fn resize(&self, width: u32, extension: Extension) -> Self {
        let (from, count) = (self.ty().lane_bits(), self.shape.count);
        let needed = count.div_ceil(128 / width) as usize;
        if width == from {
            self.clone()
        } else if self.is_constant() {
            let lane = |index: u32| {
                let (register, index) = self.locate(index.min(count - 1));
                register.lane(index).resize(int_of(width), extension).bits().unwrap_or(0)
            };
            let register =
                |at| self.graph().constant_lanes(ints_of(width), |index| lane(at * (128 / width) + index));
            Self::new(self.shape, (0..needed as u32).map(register))
        } else if width < from
            && let Some(opcode) = self.narrowing()
        {
            let narrowed = self.registers.chunks(2).map(|pair| pair[0].binary(opcode, pair[pair.len() - 1]));
            Self::new(self.shape, narrowed).resize(width, extension)
        } else if width < from {
            self.pick_parts(width, (0..count).map(|lane| Some(lane * from / width)))
        } else if width > 2 * from && extension == Extension::Zero && self.graph().is_x86() {
            let parts = (0..count * width / from)
                .map(|part| (part % (width / from) == 0).then_some(part * from / width));
            self.pick_parts(from, parts).map(|register| register.cast(ints_of(width)))
        } else {
            let halves = self
                .registers
                .iter()
                .flat_map(|register| [false, true].map(|upper| register.widen(extension, upper)));
            Self::new(self.shape, halves.take(count.div_ceil(64 / from) as usize)).resize(width, extension)
        }
    }
}

/// The lane width at which masks are best combined: that of the first one that is not a constant.
pub(super) fn common_width(masks: &[&Lanes]) -> u32 {
    masks.iter().find(|mask| !mask.is_constant()).unwrap_or(&masks[0]).ty().lane_bits()
}
