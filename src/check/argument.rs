//! Arguments as a user reads and writes them.

use std::fmt;

use super::input::{Buffer, Input, Kind};
use super::program::{Program, lane_types};
use super::safe::lane_positions;
use crate::ir::{DataLayout, Function, Lane, Scalar, Type};
use crate::text;

/// A constant. Its `Display` is LLVM's, type first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Typed {
    /// Its type.
    pub ty: Type,
    /// Its lanes, with aggregates flattened.
    pub lanes: Vec<Lane>,
}

/// One argument of a call. Its `Display` is what [`Argument::parse`] reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// This constant.
    Value(Typed),
    /// A pointer this many bytes into a buffer of its own, with these contents: `[2 x i8] [i8 1, i8 2] + 1`.
    Buffer(Typed, u32),
    /// A pointer into the buffer of the earlier argument at this position, this many bytes from its start: `&0 + 4`.
    Shared(usize, u32),
    /// A pointer to as many zeros as the function reaches: `zeroinitializer`.
    Zeros,
}

impl Argument {
    /// Reads the argument for a parameter of type `ty`. The type of a value may be left out.
    pub fn parse(text: &str, ty: Type) -> Result<Self, String> {
        let message = |error: text::Error| error.message.into_string();
        let value = || {
            Ok(Self::Value(Typed { ty, lanes: text::parse_constant(text, ty).map_err(message)?.to_vec() }))
        };
        if !matches!(ty, Type::Scalar(Scalar::Pointer(_))) {
            return value();
        }
        let split =
            text.rsplit_once('+').and_then(|(base, offset)| Some((base, offset.trim().parse().ok()?)));
        let (base, offset) = split.unwrap_or((text, 0));
        if let Some(position) = base.trim().strip_prefix('&') {
            let position =
                position.parse().map_err(|_| "expected the position of an earlier argument after `&`")?;
            return Ok(Self::Shared(position, offset));
        }
        match text::parse_typed_constant(base) {
            _ if text.trim() == "zeroinitializer" => Ok(Self::Zeros),
            Ok((contents, lanes)) if contents != ty => Ok(Self::Buffer(Typed { ty: contents, lanes: lanes.to_vec() }, offset)),
            _ => value().map_err(|_: String| {
                "expected what the pointer points to, such as `[2 x float] [1.0, 2.0]` or `zeroinitializer`".into()
            }),
        }
    }

    /// The arguments of `input`. `contents` gives what a buffer holds.
    pub(super) fn all(program: &Program, input: &Input, contents: impl Fn(usize) -> Typed) -> Vec<Self> {
        let (mut lanes, mut owners) = (input.arguments.iter().copied(), vec![None; input.buffers.len()]);
        let argument = |(position, (ty, _)): (usize, (Type, _))| {
            let lanes: Vec<_> = lanes.by_ref().take(lane_types(ty).count()).collect();
            let is_pointer = matches!(ty, Type::Scalar(Scalar::Pointer(_)));
            let Some((buffer, offset)) =
                lanes.first().filter(|_| is_pointer).and_then(|&lane| input.pointee(lane))
            else {
                return Self::Value(Typed { ty, lanes });
            };
            let offset = (offset - input.buffers[buffer].start) as u32;
            match *owners[buffer].get_or_insert(position) {
                owner if owner == position => Self::Buffer(contents(buffer), offset),
                owner => Self::Shared(owner, offset),
            }
        };
        program.params().enumerate().map(argument).collect()
    }
}

impl Typed {
    /// A buffer of the input as an array, whose element at each offset `element` gives.
    pub(super) fn of_buffer(buffer: &Buffer, element: impl FnMut(i64) -> Lane) -> Self {
        let (ty, offsets) = buffer.elements();
        let lanes: Vec<_> = offsets.map(element).collect();
        Self { ty: Type::array(ty.into(), lanes.len() as u64), lanes }
    }

    /// A buffer of exactly this constant, unless its lanes are not whole bytes.
    pub(super) fn to_buffer(&self, layout: &DataLayout) -> Option<Buffer> {
        let mut buffer = Buffer::new(Kind::Fixed);
        buffer.cover(0..layout.store_size(self.ty)?.try_into().ok()?);
        buffer.note_access(self.ty);
        for ((position, ty), &lane) in lane_positions(layout, self.ty).zip(&self.lanes) {
            (position.is_multiple_of(8) && !ty.is_pointer())
                .then(|| buffer.set(position as i64 / 8, ty, lane))?;
        }
        Some(buffer)
    }
}

/// The name of each parameter, with its `%`.
pub(super) fn parameter_names(function: &Function) -> Vec<String> {
    let listing = text::Listing::new(function);
    function.params.iter().map(|&param| listing.operand(param).to_string()).collect()
}

impl fmt::Display for Typed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, text::print_constant(self.ty, &self.lanes))
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(value) | Self::Buffer(value, 0) => value.fmt(f),
            Self::Buffer(contents, offset) => write!(f, "{contents} + {offset}"),
            Self::Shared(position, 0) => write!(f, "&{position}"),
            Self::Shared(position, offset) => write!(f, "&{position} + {offset}"),
            Self::Zeros => f.write_str("zeroinitializer"),
        }
    }
}
