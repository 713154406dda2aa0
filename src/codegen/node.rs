//! A Cranelift value with operators, so that an instruction sequence reads like its formula.
//!
//! Each method works on scalars and on vectors alike. A condition is 0 or 1 in an `i8` for scalars,
//! and a lane of zeros or ones for vectors.

use std::ops;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstructionData, Opcode, Type, Value, types};
use smallvec::{SmallVec, smallvec};

use super::graph::{Graph, Role, ones};
use super::simplify;
use crate::ir::Extension;

/// A value in one register, or in two if it is an `i128`.
#[derive(Clone, Copy)]
pub(super) struct Node<'g> {
    pub graph: &'g Graph,
    pub value: Value,
    pub ty: Type,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// The 128-bit vector of such lanes.
pub(super) fn vector_of(lane: Type) -> Type {
    lane.by(128 / lane.bits()).expect("a lane has 8 to 64 bits")
}

/// The narrowest integer that holds `bits` bits.
pub(super) fn int_of(bits: u32) -> Type {
    Type::int(bits.next_power_of_two().max(8) as u16).expect("an integer has at most 128 bits")
}

/// The 128-bit vector of integers of `bits` bits.
pub(super) fn ints_of(bits: u32) -> Type {
    vector_of(int_of(bits))
}

/// What a node is.
impl<'g> Node<'g> {
    /// The width of a lane.
    pub fn width(self) -> u32 {
        self.ty.lane_bits()
    }

    /// All the bits of a constant.
    pub fn bits(self) -> Option<u128> {
        self.graph.bits(self.value)
    }

    /// The lanes of a constant.
    pub fn constant_lanes(self) -> Option<impl Iterator<Item = u128> + Clone> {
        let (bits, width) = (self.bits()?, self.width());
        Some((0..self.ty.lane_count()).map(move |index| bits >> (index * width) & ones(width)))
    }

    /// The bits in every lane of a constant.
    pub fn uniform(self) -> Option<u128> {
        let mut lanes = self.constant_lanes()?;
        lanes.next().filter(|&first| lanes.all(|lane| lane == first))
    }

    pub fn definition(self) -> Option<InstructionData> {
        self.graph.definition(self.value)
    }

    /// The operand, if this is the result of the unary `wanted`.
    pub fn operand_of(self, wanted: Opcode) -> Option<Self> {
        match self.definition()? {
            InstructionData::Unary { opcode, arg } if opcode == wanted => Some(self.graph.node(arg)),
            _ => None,
        }
    }

    /// The operands, if this is the result of the binary `wanted`.
    pub fn operands_of(self, wanted: Opcode) -> Option<[Self; 2]> {
        match self.definition()? {
            InstructionData::Binary { opcode, args } if opcode == wanted => {
                Some(args.map(|arg| self.graph.node(arg)))
            }
            _ => None,
        }
    }

    /// The node that this is a bitcast of, or itself.
    pub fn uncast(self) -> Self {
        match self.definition() {
            Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) => self.graph.node(arg),
            _ => self,
        }
    }

    /// The vector and the lane that this is extracted from.
    pub fn extracted_from(self) -> Option<(Self, u32)> {
        match self.definition()? {
            InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm } => {
                Some((self.graph.node(arg), imm.into()))
            }
            _ => None,
        }
    }
}

/// Single instructions.
impl<'g> Node<'g> {
    /// The constant of this type that has `lane` in every lane.
    pub fn like(self, lane: u128) -> Self {
        self.graph.constant_lanes(self.ty, |_| lane)
    }

    /// The constant of this type in which each lane has only its top bit set.
    pub fn sign_bit(self) -> Self {
        self.like(1 << (self.width() - 1))
    }

    /// The constant of this float type that has `number` in every lane.
    pub fn float(self, number: f64) -> Self {
        self.like(if self.width() == 32 { (number as f32).to_bits().into() } else { number.to_bits().into() })
    }

    pub fn unary(self, opcode: Opcode) -> Self {
        self.convert(opcode, self.ty)
    }

    /// A unary instruction whose controlling type is `ty`.
    pub fn convert(self, opcode: Opcode, ty: Type) -> Self {
        self.graph.pure(Role::Floating, InstructionData::Unary { opcode, arg: self.value }, ty)
    }

    pub fn binary(self, opcode: Opcode, other: Self) -> Self {
        simplify::binary(opcode, self, other).unwrap_or_else(|| self.verbatim(opcode, other))
    }

    /// A binary instruction that is not simplified.
    pub fn verbatim(self, opcode: Opcode, other: Self) -> Self {
        self.graph.pure(
            Role::Floating,
            InstructionData::Binary { opcode, args: [self.value, other.value] },
            self.ty,
        )
    }

    pub fn ternary(self, opcode: Opcode, b: Self, c: Self) -> Self {
        self.graph.pure(
            Role::Floating,
            InstructionData::Ternary { opcode, args: [self.value, b.value, c.value] },
            c.ty,
        )
    }

    /// This instruction as a part of a pattern that Cranelift matches in its user.
    pub fn absorbed(self) -> Self {
        let data = self.definition().expect("only instructions are absorbed");
        let ty =
            self.graph.with_func(|func| func.dfg.ctrl_typevar(func.dfg.value_def(self.value).unwrap_inst()));
        self.graph.pure(Role::Absorbed, data, ty)
    }

    /// The same bits under another type.
    pub fn cast(self, to: Type) -> Self {
        if self.ty == to {
            return self;
        }
        let source = self.uncast();
        match source.bits() {
            _ if source.ty == to => source,
            Some(bits) if to != types::F16 => self.graph.constant(to, bits),
            _ if source.ty.is_vector() && to.is_vector() => {
                self.graph.bitcast(Role::Absorbed, source.value, to)
            }
            _ => self.graph.bitcast(Role::Floating, source.value, to),
        }
    }

    pub fn as_int(self) -> Self {
        self.cast(self.ty.as_int())
    }

    /// A scalar integer, truncated or extended.
    pub fn resize(self, to: Type, extension: Extension) -> Self {
        let extend = if extension == Extension::Sign { Opcode::Sextend } else { Opcode::Uextend };
        match self.bits() {
            _ if to == self.ty => self,
            Some(bits) if extension == Extension::Sign => {
                self.graph.constant(to, simplify::signed(bits, self.width()) as u128)
            }
            Some(bits) => self.graph.constant(to, bits),
            None if to.bits() > self.width() => self.convert(extend, to),
            None if self.ty == types::I128 => self.convert(Opcode::Ireduce, to),
            None => self.convert(Opcode::Ireduce, to).absorbed(),
        }
    }

    /// The `i128` that has this low half.
    pub fn concat(self, high: Self) -> Self {
        self.verbatim(Opcode::Iconcat, high)
    }

    /// The halves of an `i128`, or any other value as it is.
    pub fn words(self) -> SmallVec<[Self; 2]> {
        match self.operands_of(Opcode::Iconcat) {
            Some(halves) => halves.into(),
            None if self.ty == types::I128 => {
                [self, self >> 64].map(|half| half.resize(types::I64, Extension::Zero)).into()
            }
            None => smallvec![self],
        }
    }

    /// Each lane shifted by one constant, which is less than its width.
    pub fn shift(self, opcode: Opcode, amount: u32) -> Self {
        self.binary(opcode, self.graph.constant(types::I32, amount.into()))
    }

    pub fn sshr(self, amount: u32) -> Self {
        self.shift(Opcode::Sshr, amount)
    }

    /// The lower half of the lanes, or the upper one, at twice their width.
    pub fn widen(self, extension: Extension, upper: bool) -> Self {
        self.unary(match (extension, upper) {
            (Extension::Sign, false) => Opcode::SwidenLow,
            (Extension::Sign, true) => Opcode::SwidenHigh,
            (Extension::Zero, false) => Opcode::UwidenLow,
            (Extension::Zero, true) => Opcode::UwidenHigh,
        })
    }

    /// A vector with this scalar in every lane.
    pub fn splat(self) -> Self {
        let ty = vector_of(self.ty);
        self.bits()
            .map_or_else(|| self.convert(Opcode::Splat, ty), |bits| self.graph.constant_lanes(ty, |_| bits))
    }

    /// The scalar in a lane, if that takes no instruction to know.
    pub fn known_lane(self, index: u32) -> Option<Self> {
        if let Some(mut lanes) = self.constant_lanes() {
            return Some(self.graph.constant(self.ty.lane_type(), lanes.nth(index as usize)?));
        }
        match self.definition()? {
            InstructionData::Unary { opcode: Opcode::Splat, arg } => Some(self.graph.node(arg)),
            InstructionData::Unary { opcode: Opcode::ScalarToVector, arg } if index == 0 => {
                Some(self.graph.node(arg))
            }
            InstructionData::TernaryImm8 { args, imm, .. } if u32::from(imm) == index => {
                Some(self.graph.node(args[1]))
            }
            _ => None,
        }
    }

    /// One lane of a vector, or a scalar itself.
    pub fn lane(self, index: u32) -> Self {
        if !self.ty.is_vector() {
            return self;
        }
        self.known_lane(index).unwrap_or_else(|| {
            let is_free = index == 0 && self.ty.lane_type().is_float();
            let data = InstructionData::BinaryImm8 {
                opcode: Opcode::Extractlane,
                arg: self.value,
                imm: index as u8,
            };
            self.graph.pure(if is_free { Role::Absorbed } else { Role::Floating }, data, self.ty)
        })
    }

    pub fn with_lane(self, index: u32, lane: Self) -> Self {
        if let (Some(mut lanes), Some(new)) = (self.constant_lanes(), lane.bits()) {
            return self
                .graph
                .constant_lanes(self.ty, |at| lanes.next().filter(|_| at != index).unwrap_or(new));
        }
        if index == 0 && self.bits() == Some(0) && lane.width() >= 32 {
            return lane.convert(Opcode::ScalarToVector, self.ty);
        }
        let data = InstructionData::TernaryImm8 {
            opcode: Opcode::Insertlane,
            args: [self.value, lane.value],
            imm: index as u8,
        };
        self.graph.pure(Role::Floating, data, self.ty)
    }

    pub fn icmp(self, cond: IntCC, other: Self) -> Self {
        simplify::compare(cond, self, other).unwrap_or_else(|| {
            let data =
                InstructionData::IntCompare { opcode: Opcode::Icmp, args: [self.value, other.value], cond };
            self.graph.pure(Role::Floating, data, self.ty)
        })
    }

    pub fn fcmp(self, cond: FloatCC, other: Self) -> Self {
        let data =
            InstructionData::FloatCompare { opcode: Opcode::Fcmp, args: [self.value, other.value], cond };
        self.graph.pure(Role::Floating, data, self.ty)
    }

    pub fn is_negative(self) -> Self {
        self.icmp(IntCC::SignedLessThan, self.like(0))
    }

    pub fn is_nan(self) -> Self {
        if self.graph.is_x86() {
            self.fcmp(FloatCC::Unordered, self)
        } else {
            self.fcmp(FloatCC::Equal, self).inverted()
        }
    }

    /// The opposite condition.
    pub fn inverted(self) -> Self {
        if self.ty.is_vector() { !self } else { self ^ self.like(1) }
    }

    /// `then` where this condition holds, and `otherwise` elsewhere.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        simplify::choice(self, then, otherwise).unwrap_or_else(|| match then.ty.is_vector() {
            false => self.ternary(Opcode::Select, then, otherwise),
            true if self.graph.is_x86() => {
                let ty = if then.width() < 32 { types::I8X16 } else { then.ty.as_int() };
                let signs = if then.width() == 16 { self } else { self.signs() };
                signs.cast(ty).ternary(Opcode::Blendv, then.cast(ty), otherwise.cast(ty)).cast(then.ty)
            }
            true => self.cast(then.ty).ternary(Opcode::Bitselect, then, otherwise),
        })
    }

    /// A vector whose lanes have the top bits of this condition's.
    pub fn signs(self) -> Self {
        match self.definition() {
            Some(InstructionData::IntCompare { cond: IntCC::SignedLessThan, args: [a, b], .. })
                if self.graph.bits(b) == Some(0) =>
            {
                self.graph.node(a)
            }
            _ => self,
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $int:ident $float:ident,)*) => {$(
        impl ops::$trait for Node<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(if self.ty.lane_type().is_float() { Opcode::$float } else { Opcode::$int }, other)
            }
        }
    )*};
}

operators! {
    Add add Iadd Fadd,
    Sub sub Isub Fsub,
    Mul mul Imul Fmul,
    BitAnd bitand Band Band,
    BitOr bitor Bor Bor,
    BitXor bitxor Bxor Bxor,
}

impl ops::Not for Node<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ self.like(u128::MAX)
    }
}

impl ops::Neg for Node<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}

impl ops::Shl<u32> for Node<'_> {
    type Output = Self;

    fn shl(self, amount: u32) -> Self {
        self.shift(Opcode::Ishl, amount)
    }
}

impl ops::Shr<u32> for Node<'_> {
    type Output = Self;

    fn shr(self, amount: u32) -> Self {
        self.shift(Opcode::Ushr, amount)
    }
}
