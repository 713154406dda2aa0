//! Types. They are `Copy`, and interned for the life of the process, so that those of different
//! modules compare in constant time and threads need no shared context.

use std::fmt;

use internment::Intern;

/// An interned spelling.
pub type Symbol = symbol_table::GlobalSymbol;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an instruction without a result.
    Void,
    /// One lane.
    Scalar(Scalar),
    /// A fixed number of lanes.
    Vector(Scalar, u32),
    /// A struct or an array.
    Aggregate(Intern<Aggregate>),
    /// Any other type, by its spelling.
    Opaque(Symbol),
}

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer of 1 to 128 bits.
    Int(u8),
    /// IEEE binary16.
    Half,
    /// IEEE binary32.
    Float,
    /// IEEE binary64.
    Double,
    /// A 64-bit pointer in address space 0. A typed pointer keeps its spelling, such as `float*`.
    Pointer(Option<Symbol>),
}

/// A struct or an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// `[length x element]`.
    Array {
        /// The type of each element.
        element: Type,
        /// The number of elements.
        length: u64,
    },
    /// `{ fields }`.
    Struct {
        /// The spelling of a named struct, `%` included.
        name: Option<Symbol>,
        /// The type of each field.
        fields: Vec<Type>,
        /// Whether the fields lie without padding.
        packed: bool,
    },
}

/// A scalar or a vector, seen as its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of each lane.
    pub lane: Scalar,
    /// The number of lanes; 1 for a scalar.
    pub count: u32,
}

impl Shape {
    /// The width of all lanes together.
    pub fn bits(self) -> u32 {
        self.lane.bits().saturating_mul(self.count)
    }
}

impl Scalar {
    /// `i1`.
    pub const BOOL: Self = Self::Int(1);
    /// `i8`.
    pub const I8: Self = Self::Int(8);
    /// `i16`.
    pub const I16: Self = Self::Int(16);
    /// `i32`.
    pub const I32: Self = Self::Int(32);
    /// `i64`.
    pub const I64: Self = Self::Int(64);
    /// `ptr`.
    pub const PTR: Self = Self::Pointer(None);

    /// The width of the lane.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::Half => 16,
            Self::Float => 32,
            Self::Double | Self::Pointer(_) => 64,
        }
    }

    /// A lane with all its bits set.
    pub fn ones(self) -> u128 {
        !u128::MAX.unbounded_shl(self.bits())
    }

    /// Whether this is an integer.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    /// Whether this is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// Whether this is a pointer.
    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// The reader makes an opaque type of an integer of any other width, but a builder can name one.
    #[inline]
    fn is_modelled(self) -> bool {
        !matches!(self, Self::Int(0 | 129..))
    }

    /// The vector of `count` such lanes.
    pub fn by(self, count: u32) -> Type {
        Type::Vector(self, count)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Type {
    /// The most lanes that a modelled value has: four times a 1024-bit vector of `i1`.
    pub const MAX_LANES: u64 = 4096;

    /// The array `[length x element]`.
    pub fn array(element: Type, length: u64) -> Self {
        Self::Aggregate(Intern::new(Aggregate::Array { element, length }))
    }

    /// The struct `{ fields }`.
    pub fn structure(fields: impl Into<Vec<Type>>) -> Self {
        Self::Aggregate(Intern::new(Aggregate::Struct { name: None, fields: fields.into(), packed: false }))
    }

    /// The lanes of a scalar or a vector.
    #[inline]
    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::Scalar(lane) => Some(Shape { lane, count: 1 }),
            Self::Vector(lane, count) => Some(Shape { lane, count }),
            _ => None,
        }
    }

    /// The lane type of a scalar or a vector.
    #[inline]
    pub fn lane(self) -> Option<Scalar> {
        self.shape().map(|shape| shape.lane)
    }

    /// Whether this is a fixed vector.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// A vector of as many lanes as this one, or a scalar, of type `lane`.
    #[inline]
    pub fn with_lane(self, lane: Scalar) -> Self {
        match self {
            Self::Vector(_, count) => lane.by(count),
            _ => lane.into(),
        }
    }

    /// The type of an aggregate's field or element.
    pub fn field(self, index: u32) -> Option<Type> {
        let Self::Aggregate(aggregate) = self else { return None };
        match aggregate.as_ref() {
            Aggregate::Array { element, length } => (u64::from(index) < *length).then_some(*element),
            Aggregate::Struct { fields, .. } => fields.get(index as usize).copied(),
        }
    }

    /// The types of an aggregate's fields or elements.
    pub fn fields(self) -> impl Iterator<Item = Type> {
        (0..).map_while(move |index| self.field(index))
    }

    /// The type at `path` within an aggregate.
    pub fn at(self, path: &[u32]) -> Option<Type> {
        path.iter().try_fold(self, |ty, &index| ty.field(index))
    }

    /// The number of lanes when aggregates are flattened, or `None` if a part is opaque.
    pub fn lane_count(self) -> Option<u64> {
        match self {
            Self::Void => Some(0),
            Self::Scalar(lane) => lane.is_modelled().then_some(1),
            Self::Vector(lane, count) => (lane.is_modelled() && count > 0).then_some(count.into()),
            Self::Aggregate(aggregate) => match aggregate.as_ref() {
                Aggregate::Array { element, length } => element.lane_count()?.checked_mul(*length),
                Aggregate::Struct { fields, .. } => {
                    fields.iter().try_fold(0u64, |sum, field| sum.checked_add(field.lane_count()?))
                }
            },
            Self::Opaque(_) => None,
        }
    }

    /// Whether values of this type are modelled lane by lane.
    #[inline]
    pub fn is_modelled(self) -> bool {
        match self {
            Self::Scalar(lane) => lane.is_modelled(),
            Self::Vector(lane, count) => lane.is_modelled() && (1..=Self::MAX_LANES).contains(&count.into()),
            _ => self.lane_count().is_some_and(|count| count <= Self::MAX_LANES),
        }
    }

    /// Where the field at `path` lies among the flattened lanes.
    pub(crate) fn lanes_at(self, path: &[u32]) -> Option<std::ops::Range<usize>> {
        let (mut ty, mut start) = (self, 0);
        for &index in path {
            let Self::Aggregate(aggregate) = ty else { return None };
            ty = ty.field(index)?;
            start += match aggregate.as_ref() {
                Aggregate::Array { .. } => ty.lane_count()? * u64::from(index),
                Aggregate::Struct { fields, .. } => {
                    fields[..index as usize].iter().map(|field| field.lane_count()).sum::<Option<u64>>()?
                }
            };
        }
        Some(start as usize..(start + ty.lane_count()?) as usize)
    }

    /// Whether any scalar or vector within this type passes `test`. An array's element is asked once,
    /// so this is quick even for a type that is too large to be modelled.
    pub(crate) fn any_leaf(self, test: impl Fn(Type) -> bool + Copy) -> bool {
        match self {
            Self::Scalar(_) | Self::Vector(..) => test(self),
            Self::Aggregate(aggregate) => match aggregate.as_ref() {
                Aggregate::Array { element, length } => *length > 0 && element.any_leaf(test),
                Aggregate::Struct { fields, .. } => fields.iter().any(|field| field.any_leaf(test)),
            },
            Self::Void | Self::Opaque(_) => false,
        }
    }

    /// The scalars and vectors that make up a value of a modelled type, in order.
    pub fn leaves(self) -> Vec<Type> {
        match self {
            Self::Scalar(_) | Self::Vector(..) => vec![self],
            _ if self.lane_count() == Some(0) => Vec::new(),
            _ => self.fields().flat_map(Self::leaves).collect(),
        }
    }

    /// The type of each flattened lane of a modelled type.
    pub fn lanes(self) -> impl Iterator<Item = Scalar> {
        let shapes = self.leaves().into_iter().filter_map(Self::shape);
        shapes.flat_map(|shape| std::iter::repeat_n(shape.lane, shape.count as usize))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => f.write_str("half"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Pointer(typed) => f.write_str(typed.map_or("ptr", |spelling| spelling.as_str())),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(lane, count) => write!(f, "<{count} x {lane}>"),
            Self::Opaque(spelling) => spelling.fmt(f),
            Self::Aggregate(aggregate) => match aggregate.as_ref() {
                Aggregate::Array { element, length } => write!(f, "[{length} x {element}]"),
                Aggregate::Struct { name: Some(name), .. } => name.fmt(f),
                Aggregate::Struct { name: None, fields, packed } => {
                    f.write_str(if *packed { "<{" } else { "{" })?;
                    for (index, field) in fields.iter().enumerate() {
                        write!(f, " {field}{}", if index + 1 < fields.len() { "," } else { " " })?;
                    }
                    f.write_str(if *packed { "}>" } else { "}" })
                }
            },
        }
    }
}
