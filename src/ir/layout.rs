//! How types lie in memory, and what address a `getelementptr` computes.

use std::fmt;

use smallvec::SmallVec;
use target_lexicon::{Architecture, Endianness};

use super::{Aggregate, Align, Function, Op, Scalar, Type, Value};

/// The parts of a module's `target datalayout` that bear on modelled types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// The width of a pointer, or of its offsets if they are narrower. Pointers are modelled only if it is 64.
    pub pointer_bits: u32,
    /// The stated alignments, as the specification's letter, a width and an alignment. Later ones win.
    alignments: Vec<(char, u64, Align)>,
}

impl Default for DataLayout {
    /// LLVM's default, in which `i64` has four-byte alignment.
    fn default() -> Self {
        let int = |bits, bytes| ('i', bits, Align::new(bytes).unwrap_or_default());
        Self {
            big_endian: false,
            pointer_bits: 64,
            alignments: vec![int(8, 1), int(16, 2), int(32, 4), int(64, 4)],
        }
    }
}

impl DataLayout {
    /// Reads a layout string. The error is the part of it that is malformed.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let mut layout = Self::default();
        for part in text.split('-') {
            let mut chars = part.chars();
            let letter = chars.next();
            let mut numbers = chars
                .as_str()
                .split(':')
                .map(|digits| if digits.is_empty() { Ok(0) } else { digits.parse::<u32>() });
            let mut number = || numbers.next().and_then(Result::ok).ok_or(part);
            let align = |bits: u32| Align::new(u64::from(bits / 8).max(1)).ok_or(part);
            match letter {
                Some(order @ ('e' | 'E')) => layout.big_endian = order == 'E',
                Some('p') if number() == Ok(0) => {
                    layout.pointer_bits = number()?;
                    layout.alignments.push(('p', 64, align(number()?)?));
                    // The preferred alignment comes before the width of an offset.
                    if let (64, Ok(offset_bits)) = (layout.pointer_bits, number().and_then(|_| number())) {
                        layout.pointer_bits = offset_bits;
                    }
                }
                Some(letter @ ('i' | 'f' | 'v' | 'a')) => {
                    layout.alignments.push((letter, number()?.into(), align(number()?)?))
                }
                _ => {}
            }
        }
        Ok(layout)
    }

    /// What LLVM takes for a module that names a target but no layout.
    pub(crate) fn for_triple(triple: &str) -> Self {
        let architecture = triple.split('-').next().and_then(|name| name.parse::<Architecture>().ok());
        let Some(architecture) = architecture else { return Self::default() };
        let order = if architecture.endianness() == Ok(Endianness::Big) { 'E' } else { 'e' };
        let bits = architecture
            .pointer_width()
            .map_or(64, |width| if triple.ends_with("x32") { 32 } else { width.bits() });
        // These hold where pointers have 64 bits. Elsewhere no access is modelled, so they do not matter.
        let wide = if architecture == Architecture::S390x { "v128:64" } else { "i128:128" };
        Self::parse(&format!("{order}-p:{bits}:{bits}-i64:64-{wide}")).expect("it is well formed")
    }

    /// The ABI alignment of `ty`, or `None` if a part of it is opaque.
    pub fn align(&self, ty: Type) -> Option<Align> {
        let stated = |letter, bits| {
            self.alignments.iter().rfind(|row| (row.0, row.1) == (letter, bits)).map(|row| row.2)
        };
        let natural = |letter, bits: u64| {
            stated(letter, bits).or_else(|| Align::new(bits.div_ceil(8).next_power_of_two()))
        };
        match ty {
            Type::Scalar(Scalar::Int(bits)) => {
                let widths = || self.alignments.iter().filter(|row| row.0 == 'i').map(|row| row.1);
                stated('i', widths().filter(|&width| width >= bits.into()).min().or_else(|| widths().max())?)
            }
            Type::Scalar(Scalar::Pointer(_)) => natural('p', 64),
            Type::Scalar(float) => natural('f', float.bits().into()),
            Type::Vector(lane, count) => natural('v', u64::from(lane.bits()) * u64::from(count)),
            Type::Aggregate(aggregate) => match aggregate.as_ref() {
                Aggregate::Array { element, .. } => self.align(*element),
                Aggregate::Struct { packed: true, .. } => Some(Align::BYTE),
                Aggregate::Struct { fields, .. } => {
                    let least = stated('a', 0).unwrap_or_default();
                    fields.iter().try_fold(least, |most, &field| Some(most.max(self.align(field)?)))
                }
            },
            Type::Void | Type::Opaque(_) => None,
        }
    }

    /// The number of bytes that a load or store of `ty` touches.
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        let Type::Aggregate(aggregate) = ty else {
            return ty
                .shape()
                .map(|shape| (u64::from(shape.lane.bits()) * u64::from(shape.count)).div_ceil(8));
        };
        match aggregate.as_ref() {
            Aggregate::Array { element, length } => self.stride(*element)?.checked_mul(*length),
            Aggregate::Struct { fields, .. } => {
                self.field_offset(ty, fields.len() as u32)?.checked_next_multiple_of(self.align(ty)?.bytes())
            }
        }
    }

    /// The number of bytes between two elements of an array of `ty`.
    pub fn stride(&self, ty: Type) -> Option<u64> {
        self.store_size(ty)?.checked_next_multiple_of(self.align(ty)?.bytes())
    }

    /// The byte offset of an aggregate's field, or for one past the last, where that field ends.
    pub fn field_offset(&self, ty: Type, index: u32) -> Option<u64> {
        let Type::Aggregate(aggregate) = ty else { return None };
        match aggregate.as_ref() {
            Aggregate::Array { element, .. } => self.stride(*element)?.checked_mul(index.into()),
            Aggregate::Struct { fields, packed, .. } => {
                let start = |offset: u64, field: Option<&Type>| match field {
                    Some(&field) if !packed => offset.checked_next_multiple_of(self.align(field)?.bytes()),
                    _ => Some(offset),
                };
                let mut earlier = fields.get(..index as usize)?.iter();
                let end = earlier
                    .try_fold(0, |end, field| start(end, Some(field))?.checked_add(self.stride(*field)?))?;
                start(end, fields.get(index as usize))
            }
        }
    }

    /// The scalars and vectors of a modelled type with their byte offsets. A vector's lanes are
    /// packed bit by bit.
    pub fn leaves(&self, ty: Type) -> Vec<(u64, Type)> {
        if ty.shape().is_some() {
            return vec![(0, ty)];
        }
        let fields = (0..).zip(ty.fields()).take_while(|_| ty.lane_count() != Some(0));
        let placed = fields.filter_map(|(index, field)| Some((self.field_offset(ty, index)?, field)));
        placed
            .flat_map(|(start, field)| {
                self.leaves(field).into_iter().map(move |(offset, leaf)| (start + offset, leaf))
            })
            .collect()
    }
}

impl fmt::Display for DataLayout {
    /// A layout string that [`Self::parse`] reads as this layout.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.big_endian { "E" } else { "e" })?;
        for &(letter, bits, align) in &self.alignments[Self::default().alignments.len()..] {
            match letter {
                'p' => write!(f, "-p:{}", self.pointer_bits)?,
                'a' => f.write_str("-a")?,
                _ => write!(f, "-{letter}{bits}")?,
            }
            write!(f, ":{}", align.bytes() * 8)?;
        }
        Ok(())
    }
}

/// What a `getelementptr` computes: a pointer, plus scaled indices, plus a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    /// The pointer.
    pub base: Value,
    /// Each variable index, to be sign-extended or truncated to 64 bits, with its stride in bytes.
    pub terms: SmallVec<[(Value, i64); 2]>,
    /// The sum of the constant steps, in bytes.
    pub offset: i64,
}

impl Function {
    /// The address that `gep` computes, or `None` if it is not a well-formed [`Op::Gep`].
    pub(crate) fn address(&self, gep: Value) -> Option<Address> {
        let (&Op::Gep(source), [base, indices @ ..]) = (&self[gep].op, &self[gep].args[..]) else {
            return None;
        };
        let mut address = Address { base: *base, terms: SmallVec::new(), offset: 0 };
        let mut within = None;
        for &index in indices {
            let Type::Scalar(Scalar::Int(bits)) = self[index].ty else { return None };
            let unused = 64u32.saturating_sub(bits.into());
            let constant = self.splat(index).map(|value| (value as i64) << unused >> unused);
            let element = match within {
                None => source,
                Some(Type::Vector(lane, _)) => lane.into(),
                Some(ty @ Type::Aggregate(aggregate)) => match aggregate.as_ref() {
                    Aggregate::Array { element, .. } => *element,
                    Aggregate::Struct { .. } => {
                        let field = u32::try_from(constant?).ok()?;
                        within = Some(ty.field(field)?);
                        address.offset =
                            address.offset.wrapping_add(self.layout.field_offset(ty, field)? as i64);
                        continue;
                    }
                },
                Some(_) => return None,
            };
            within = Some(element);
            let stride = self.layout.stride(element)? as i64;
            match constant {
                Some(steps) => address.offset = address.offset.wrapping_add(steps.wrapping_mul(stride)),
                None => address.terms.push((index, stride)),
            }
        }
        Some(address)
    }

    /// The struct in which a packed call receives the arguments.
    pub fn packed_arguments(&self) -> Type {
        Type::structure(self.params.iter().map(|&param| self[param].ty).collect::<Vec<_>>())
    }
}
