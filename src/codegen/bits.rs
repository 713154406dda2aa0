//! Values as strings of bits: `bitcast`, and the types whose lanes share bytes in memory.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstructionData, Opcode, types};

use super::lanes::{Lanes, register_type, register_types, scalar_type, truncated};
use super::node::{Node, int_of, ints_of, vector_of};
use crate::ir::{Extension, Scalar, Shape};

/// A string of bits in scalar integers, from the lowest.
#[derive(Default)]
pub(super) struct Bits<'g> {
    /// Each zero-extended piece, with the position of its first bit.
    pieces: Vec<(u32, Node<'g>)>,
    length: u32,
}

impl<'g> Bits<'g> {
    pub fn of(lanes: &Lanes<'g>) -> Self {
        let mut bits = Self::default();
        let length = lanes.shape.bits();
        if !lanes.is_packed() {
            lanes.registers.iter().for_each(|lane| bits.push(lane.as_int(), lanes.shape.lane.bits()));
        } else if lanes.is_mask() {
            let is_long = lanes.registers.len() > 1 && lanes.ty().lane_bits() < 64;
            let mask = if is_long { &lanes.resize(8, Extension::Sign) } else { lanes };
            for register in &mask.registers {
                let signs = register.signs().convert(Opcode::VhighBits, types::I32);
                let count = register.ty.lane_count().min(length - bits.length);
                bits.push(
                    if count < register.ty.lane_count() { truncated(signs, count) } else { signs },
                    count,
                );
            }
        } else {
            let width = length.next_power_of_two().min(64);
            let per_register = 128 / width;
            for index in 0..length.div_ceil(width) {
                let word = lanes.registers[(index / per_register) as usize]
                    .cast(ints_of(width))
                    .lane(index % per_register);
                let count = width.min(length - bits.length);
                bits.push(truncated(word, count), count);
            }
        }
        bits
    }

    /// Appends `length` bits, above which `piece` is zero.
    pub fn push(&mut self, piece: Node<'g>, length: u32) {
        self.pieces.push((self.length, piece));
        self.length += length;
    }

    /// The `length` bits from `start`, zero-extended. Bits past the end are zero.
    pub fn slice(&self, start: u32, length: u32) -> Node<'g> {
        let ty = int_of(length);
        let first = self.pieces.partition_point(|piece| piece.0 <= start) - 1;
        let last = self.pieces.partition_point(|piece| piece.0 < start + length);
        let parts = self.pieces[first..last].iter().map(|&(at, piece)| {
            (piece >> start.saturating_sub(at)).resize(ty, Extension::Zero) << at.saturating_sub(start)
        });
        let joined = parts.reduce(|low, high| low | high).expect("a slice starts within the string");
        let end = self.pieces.get(last).map_or(self.length, |piece| piece.0);
        if end > start + length { truncated(joined, length) } else { joined }
    }

    /// The value of type `shape` that the string begins with.
    pub fn to_lanes(&self, shape: Shape) -> Lanes<'g> {
        let (ty, lane_bits) = (register_type(shape), shape.lane.bits());
        let register_bits = ty.lane_count() * lane_bits;
        let registers = (0..shape.bits()).step_by(register_bits as usize).map(|start| {
            let length = register_bits.min(shape.bits() - start);
            match shape.lane {
                lane if !ty.is_vector() => self.slice(start, length).cast(scalar_type(lane)),
                Scalar::BOOL => mask_from_bits(self.slice(start, length), ty.lane_bits()),
                _ if length <= 64 => low_lane(self.slice(start, length)).cast(ty),
                _ => low_lane(self.slice(start, 64)).with_lane(1, self.slice(start + 64, 64)).cast(ty),
            }
        });
        Lanes::new(shape, registers)
    }
}

/// A vector that begins with the bits of `scalar`.
pub(super) fn low_lane(scalar: Node) -> Node {
    // `scalar_to_vector` clears the other lanes, which for a float in a register costs more than a splat.
    let is_load = matches!(scalar.definition(), Some(InstructionData::Load { .. }));
    match scalar.extracted_from() {
        Some((vector, 0)) => vector,
        _ if scalar.bits().is_some() || scalar.ty == types::F64 || scalar.ty == types::F32 && !is_load => {
            scalar.splat()
        }
        _ if scalar.width() < 32 => {
            low_lane(scalar.resize(types::I32, Extension::Zero)).cast(ints_of(scalar.width()))
        }
        _ => scalar.convert(Opcode::ScalarToVector, vector_of(scalar.ty)),
    }
}

/// The mask with lanes of `width` bits that has one lane for each of the low bits of `bits`.
fn mask_from_bits(bits: Node, width: u32) -> Node {
    let graph = bits.graph;
    let spread = match width {
        8 => {
            let bytes = Lanes::scalar(Scalar::I32, low_lane(bits.resize(types::I32, Extension::Zero)));
            bytes.pick_parts(8, (0..16).map(|lane| Some(lane / 8))).registers[0]
        }
        _ => bits.resize(int_of(width), Extension::Zero).splat(),
    };
    let own_bit = graph.constant_lanes(spread.ty, |lane| 1 << (lane % width));
    (spread & own_bit).icmp(IntCC::Equal, own_bit)
}

impl<'g> Lanes<'g> {
    /// The same bits as lanes of another type.
    pub fn bitcast(&self, to: Shape) -> Self {
        let ty = register_type(to);
        let is_plain = self.is_packed() && !self.is_mask();
        let becomes_plain = ty.is_vector() && to.lane != Scalar::BOOL;
        let first = self.registers[0];
        match self.shape {
            from if from == to => self.clone(),
            _ if is_plain && becomes_plain => Self::new(
                to,
                self.registers.iter().zip(register_types(to)).map(|(register, ty)| register.cast(ty)),
            ),
            _ if is_plain && ty.is_float() => Self::new(to, [first.cast(vector_of(ty)).lane(0)]),
            _ if first.ty.is_float() && becomes_plain => Self::new(to, [low_lane(first).cast(ty)]),
            _ => Bits::of(self).to_lanes(to),
        }
    }
}
