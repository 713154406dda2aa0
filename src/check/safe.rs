//! Inputs on which native code may run, as plain bytes.

use std::ops::Range;

use super::Reason;
use super::concrete::{Chooser, Run, Supply};
use super::input::{ALIGN, Byte, FILLER, GAP, Input};
use super::interpret::Stop;
use super::program::Program;
use super::sample::Sampler;
use super::testing::FUEL;
use crate::ir::{Align, DataLayout, Function, Scalar, Type};

/// How many inputs [`safe_input`] tries.
const ATTEMPTS: usize = 32;

/// The most alignment that a buffer is given.
const MAX_ALIGN: u64 = 1 << 12;

/// An input on which the interpreter has shown a run to be defined, in bounds and finite, whichever
/// way its choices fall. Whoever [places](Self::place) it keeps the buffers in their order.
#[derive(Clone, Debug)]
pub struct SafeInput {
    /// The arguments, packed.
    pub arguments: Vec<u8>,
    /// The memory that they reach.
    pub buffers: Vec<SafeBuffer>,
    /// Every pointer into a buffer.
    pub pointers: Vec<Pointer>,
}

/// One allocated object of a [`SafeInput`].
#[derive(Clone, Debug)]
pub struct SafeBuffer {
    /// What it holds.
    pub bytes: Vec<u8>,
    /// The alignment that its first byte needs.
    pub align: Align,
}

/// Eight bytes of a [`SafeInput`] that must hold an address.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// The buffer that holds them, or `None` for the arguments.
    pub holder: Option<usize>,
    /// Their offset there.
    pub at: usize,
    /// The buffer that they point into.
    pub buffer: usize,
    /// The offset that they point at.
    pub offset: usize,
}

/// A typical input that is safe for all `functions`, which must have one signature: no poison, no
/// overlap, floats between one and two, and counts of up to 64. The error says why there is none.
pub fn safe_input(functions: &[&Function]) -> Result<SafeInput, String> {
    let programs = Program::all(functions).map_err(|reason| reason.to_string())?;
    let (mut sampler, mut excuse) = (Sampler::new(&programs, 0), String::new());
    for _ in 0..ATTEMPTS {
        let (mut input, mut gap) = (sampler.tame(&programs), 0);
        // A buffer only grows by bytes that no earlier function has touched.
        let safe = programs.iter().try_for_each(|program| {
            let fuel = 4 * FUEL + 64 * program.lanes as u64;
            let run =
                Run::new(program, Supply::Growing(&mut input, &mut sampler), Chooser::Source(&[]), fuel);
            gap = if run.trace.needs_gaps { GAP } else { gap };
            is_safe(&run, &input)
        });
        match safe {
            Ok(()) => {
                let mut safe = SafeInput::new(functions[0], &input);
                safe.buffers
                    .iter_mut()
                    .for_each(|buffer| buffer.bytes.extend(std::iter::repeat_n(FILLER, gap)));
                return Ok(safe);
            }
            Err(reason) => excuse = reason,
        }
    }
    Err(excuse)
}

/// Whether native code would take the steps that `run` took, or else why not.
pub(super) fn is_safe(run: &Run, input: &Input) -> Result<(), String> {
    let overaligned = input.buffers.iter().any(|buffer| buffer.align.bytes() > MAX_ALIGN);
    Err(match (run.stop(), run.trace.unportable) {
        (Some(Stop::Undefined(fault)), _) => format!("no input was found that avoids {fault}"),
        (Some(Stop::Unmodelled(what)), _) => Reason::Unmodelled(what).to_string(),
        (Some(Stop::OutOfFuel), _) => Reason::Endless.to_string(),
        (None, Some(reason)) => reason.to_owned(),
        (None, None) if run.trace.steered => {
            "an address, a divisor or a branch depends on a free choice".to_owned()
        }
        (None, None) if overaligned => "it needs more alignment than a page has".to_owned(),
        (None, None) => return Ok(()),
    })
}

impl SafeInput {
    /// Writes the arguments and the buffers at these positions, and fills in the pointers.
    pub fn place(&self, memory: &mut [u8], arguments: usize, buffers: &[usize]) {
        let base = memory.as_mut_ptr().expose_provenance();
        let mut write = |at: usize, bytes: &[u8]| memory[at..][..bytes.len()].copy_from_slice(bytes);
        write(arguments, &self.arguments);
        for (&at, buffer) in buffers.iter().zip(&self.buffers) {
            write(at, &buffer.bytes);
        }
        for pointer in &self.pointers {
            let address = (base + buffers[pointer.buffer]).wrapping_add(pointer.offset);
            write(
                pointer.holder.map_or(arguments, |holder| buffers[holder]) + pointer.at,
                &address.to_le_bytes(),
            );
        }
    }

    /// The bytes of `input`. A poison lane holds bits that mean nothing.
    pub(super) fn new(function: &Function, input: &Input) -> Self {
        let packed = function.packed_arguments();
        let size = function.layout.store_size(packed).unwrap_or(0) as usize;
        let mut safe = Self { arguments: vec![FILLER; size], buffers: Vec::new(), pointers: Vec::new() };
        let pointer = |holder, at, (buffer, offset): (usize, i64)| Pointer {
            holder,
            at,
            buffer,
            offset: (offset - first_byte(input, buffer)) as usize,
        };
        for ((position, ty), &lane) in lane_positions(&function.layout, packed).zip(&input.arguments) {
            let pointee = input.pointee(lane).filter(|_| ty.is_pointer());
            safe.pointers.extend(pointee.map(|pointee| pointer(None, position / 8, pointee)));
            lane.bits().into_iter().for_each(|bits| write_bits(&mut safe.arguments, position, ty, bits));
        }
        for (index, buffer) in input.buffers.iter().enumerate() {
            let bytes = || (first_byte(input, index)..buffer.extent().end).map(|offset| buffer.get(offset));
            safe.pointers.extend(bytes().enumerate().filter_map(|(at, byte)| match byte {
                Byte::Address { buffer, index: 0 } => Some(pointer(Some(index), at, (buffer.into(), 0))),
                _ => None,
            }));
            let align = buffer.align.max(Align::new(ALIGN as u64).unwrap_or_default());
            safe.buffers.push(SafeBuffer { bytes: bytes().map(Byte::bits).collect(), align });
        }
        safe
    }
}

/// The offset, from the origin of a buffer, at which its [`SafeBuffer`] starts.
pub(super) fn first_byte(input: &Input, buffer: usize) -> i64 {
    let buffer = &input.buffers[buffer];
    buffer.start & -(buffer.align.bytes() as i64)
}

/// The offset in bits, and the type, of each lane of a value in memory.
pub(super) fn lane_positions(layout: &DataLayout, ty: Type) -> impl Iterator<Item = (usize, Scalar)> + use<> {
    let shapes =
        layout.leaves(ty).into_iter().filter_map(|(offset, leaf)| Some((offset as usize, leaf.shape()?)));
    shapes.flat_map(|(offset, shape)| {
        (0..shape.count).map(move |lane| (8 * offset + (lane * shape.lane.bits()) as usize, shape.lane))
    })
}

/// The bytes that hold a lane at `position`, and the bit of the first at which it starts.
fn span(position: usize, ty: Scalar) -> (Range<usize>, u32) {
    (position / 8..(position + ty.bits() as usize).div_ceil(8), position as u32 % 8)
}

fn write_bits(bytes: &mut [u8], position: usize, ty: Scalar, bits: u128) {
    let (span, shift) = span(position, ty);
    for (index, byte) in (0..).zip(&mut bytes[span]) {
        let part = |lane: u128| if index == 0 { lane << shift } else { lane >> (8 * index - shift) } as u8;
        *byte = *byte & !part(ty.ones()) | part(bits);
    }
}

pub(super) fn read_bits(bytes: &[u8], position: usize, ty: Scalar) -> u128 {
    let (span, shift) = span(position, ty);
    let part = |(index, &byte): (u32, &u8)| {
        if index == 0 { u128::from(byte >> shift) } else { u128::from(byte) << (8 * index - shift) }
    };
    (0..).zip(&bytes[span]).map(part).fold(0, |bits, part| bits | part) & ty.ones()
}
